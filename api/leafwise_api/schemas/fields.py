"""Fields and base classes that many schemas share."""

from typing import Annotated, Any, Generic, TypeVar

from apiflask.fields import UploadFile
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from leafwise_db.paging import Window

MAX_ID = 10**18 - 1

Id = Annotated[int, Field(ge=1, le=MAX_ID, examples=[1])]
Text = Annotated[str, Field(max_length=1000)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Language = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,3}$")]
Latitude = Annotated[float, Field(ge=-90, le=90, examples=[49.79])]
Longitude = Annotated[float, Field(ge=-180, le=180, examples=[9.95])]
RegionSlug = Annotated[
    str, Field(max_length=63, description="A region's slug, or `global`.", examples=["bavaria"])
]
SpeciesReference = Annotated[
    Id | Name,
    Field(description="A species' id, scientific name or synonym.", examples=["Acer rubrum"]),
]
# Text in place of a file counts as no file, so that the error says how to send one.
Files = Annotated[list[UploadFile], BeforeValidator(lambda v: v if isinstance(v, list) else [])]


class Body(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False)


class Fields(Body):
    """A form or a query string, where an empty value means none."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value != ""}


class Wait(Fields):
    wait: float = Field(0, ge=0, description="Seconds to wait for the end; capped at 25.")


class Paging(Fields):
    cursor: Text | None = Field(None, description="`next_cursor` of the page before.")
    limit: int = Field(100, ge=1, description="Items a page; capped at 1,000.")

    @property
    def window(self) -> Window:
        return Window(self.cursor, min(self.limit, 1000))


class RegionPaging(Paging):
    region: RegionSlug | None = None


Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Null on the last page.")


class Failure(BaseModel):
    code: str = Field(examples=["truncated_photo"])
    detail: str


class Accepted(BaseModel):
    id: str = Field(examples=["6f1c0e0a8f5d4b6e9a7c3d2b1e0f9a8c"])
    status: str = Field(examples=["queued"])
