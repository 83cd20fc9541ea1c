"""Fields and base classes that many schemas share."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)

from leafwise_db import paging, versions

MAX_ID = 10**18 - 1
_MAX_TOP_K = 1_000_000
_MAX_PAGE = 1000


def example(value: object, description: str | None = None) -> Any:
    """A required field."""
    return Field(examples=[value], description=description)


Id = Annotated[int, Field(ge=1, le=MAX_ID)]
Text = Annotated[str, Field(max_length=1000)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Language = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,3}$")]
Latitude = Annotated[float, Field(ge=-90, le=90, examples=[49.79])]
Longitude = Annotated[float, Field(ge=-180, le=180, examples=[9.95])]
TopK = Annotated[int, Field(ge=1), AfterValidator(lambda k: min(k, _MAX_TOP_K))]
RegionSlug = Annotated[
    str, Field(max_length=63, description="A region's slug, or `global`.", examples=["global"])
]
# It takes a name or an id. The OpenAPI document offers only the name, with a field for ids beside
# it, since client generators make an empty class of "a number or text".
SpeciesReference = Annotated[
    Annotated[Id, Field(strict=True)] | Name,
    WithJsonSchema(
        TypeAdapter(Name).json_schema()
        | {"description": "A scientific name or a synonym.", "examples": ["Acer rubrum"]}
    ),
]
SpeciesId = Annotated[
    Id | None, Field(exclude=True, description="A species' id, in place of its name.")
]

# These types are used only in replies.
Status = Literal["queued", "running", "done", "failed"]
Serial = Annotated[int, example(7)]
Count = Annotated[int, example(24)]
Share = Annotated[float, example(0.82)]
Moment = Annotated[datetime, example("2026-05-17T09:30:00Z")]
Token = Annotated[str, example("6f1c0e0a8f5d4b6e9a7c3d2b1e0f9a8c")]
Version = Annotated[
    str, example("3f9a1c0e7b5d4c28", "Send it as `seen`, and a decision overturns no later one.")
]
SeenVersion = Annotated[str, Field(pattern=versions.PATTERN)]
Credit = Annotated[str, example("Example Herbarium")]
Licence = Annotated[str, example("CC BY 4.0")]
RegionOrGlobal = Annotated[str | None, example("bavaria", "Null for the global library.")]
Link = Annotated[
    str,
    example(
        "http://127.0.0.1:8000/api/v1/pictures/specimens/7/photo"
        "?expires=1779015600&signature=0b5e7c1d9a3f4e62b8d0c7a1f5e39d24"
    ),
]


class Body(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False)

    @classmethod
    def unknown(cls, sent: Mapping[str, object]) -> Iterator[str]:
        """The names of what was sent and is not read."""
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return (name for name in sent if name not in known)


class RowReply(BaseModel):
    @classmethod
    def from_row(cls, row: object, **given: object) -> Self:
        """Each field that is not given is read from the row's attribute of the same name."""
        copied = {name: getattr(row, name) for name in cls.model_fields.keys() - given.keys()}
        return cls(**copied, **given)


class Fields(Body):
    """A form or a query string, where an empty value means none."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value != ""}


def name_or_id(field: str, name: int | str | None, species_id: int | None) -> int | str | None:
    """What `field` or its twin `field_id` gives."""
    if species_id is not None and name not in (None, species_id):
        raise ValueError(f"give '{field}' or '{field}_id', not both")
    return species_id or name


class MayNameSpecies(Body):
    # Once it is checked, `species` holds whichever of the two was sent.
    species: SpeciesReference | None = None
    species_id: SpeciesId = None

    @model_validator(mode="after")
    def _take_either(self) -> Self:
        if self.species_id is not None:
            self.species = name_or_id("species", self.species, self.species_id)
        return self


class NamesSpecies(MayNameSpecies):
    if TYPE_CHECKING:
        species: int | str

    @model_validator(mode="after")
    def _require_either(self) -> Self:
        if not self.species:
            raise ValueError("give a name as 'species', or an id as 'species_id'")
        return self


class Wait(Fields):
    wait: float = Field(0, ge=0, description="Seconds to wait for the end; capped at 25.")


class Paging(Fields):
    cursor: Text | None = Field(None, description="`next_cursor` of the page before.")
    limit: int = Field(100, ge=1, description=f"Items a page; capped at {_MAX_PAGE:,}.")

    @property
    def window(self) -> paging.Window:
        return paging.Window(self.cursor, min(self.limit, _MAX_PAGE))


class RegionPaging(Paging):
    region: RegionSlug | None = None


Item = TypeVar("Item")
Row = TypeVar("Row")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Null on the last page.")

    @classmethod
    def of(cls, page: paging.Page[Row], item: Callable[[Row], Item]) -> Self:
        return cls(items=[item(row) for row in page.rows], next_cursor=page.next_cursor)


class Failure(BaseModel):
    code: str = example("blurred")
    detail: str = example("The photo is blurred.")


WHICH_PHOTO = "If one of several photos is the cause: which, counted from 0."


class Accepted(BaseModel):
    id: Token
    status: Status


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = example("about:blank")
    title: str = example("Not Found", "The name of the HTTP status.")
    status: int = example(404)
    code: str = example("unknown_region", "For programs. It never changes.")
    detail: str = example("There is no region 'atlantis'.", "For people: the cause, and the fix.")
    request_id: str | None = example("9f2c41d07be35a68", "Finds the request in the logs.")
    photo: int | None = Field(None, description=WHICH_PHOTO, examples=[None])
