"""A user's pointer to the leaf: a rectangle and strokes, in fractions of the upright photo."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from leafwise.errors import InputError

MAX_STROKES = 100
MAX_POINTS = 10_000
_MAX_CHARACTERS = 1_000_000
_SMALLEST_SIDE = 0.005
_ROUNDING = 0.002  # a client that rounds x and w separately may overshoot the edge by this much
_EXAMPLE = '{"rect": [0.2, 0.1, 0.6, 0.8], "leaf": [[[0.5, 0.4], [0.5, 0.6]]]}'
_STROKES = "a list of strokes, each a list of [x, y] in finite numbers"
_WANTED = {
    "photo": "a whole number, counted from 0",
    "rect": "four finite numbers: x, y, width and height",
    "leaf": _STROKES,
    "background": _STROKES,
}

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Stroke = list[tuple[Number, Number]]


class Hint(BaseModel):
    """Where the leaf is. A stroke is a line through its points; one point is a tap."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    photo: int = Field(0, ge=0, strict=True, description="Which photo, counted from 0.")
    rect: tuple[Number, Number, Number, Number] | None = Field(
        None, description="[x, y, width, height] around the leaf, in fractions of the photo."
    )
    leaf: list[Stroke] = Field([], description="Strokes on the leaf, each a list of [x, y].")
    background: list[Stroke] = Field([], description="Strokes on what is not the leaf.")

    @field_validator("leaf", "background", mode="before")
    @classmethod
    def _null_is_no_stroke(cls, strokes: object) -> object:
        return [] if strokes is None else strokes

    @model_validator(mode="after")
    def _lies_on_the_photo(self) -> Self:
        strokes = [*self.leaf, *self.background]
        if self.rect is None and not strokes:
            raise ValueError("it is empty; give a rectangle or a stroke")
        if not all(strokes):
            raise ValueError("a stroke is empty; give each at least one point")
        if len(strokes) > MAX_STROKES or sum(map(len, strokes)) > MAX_POINTS:
            raise ValueError(f"it has more than {MAX_STROKES} strokes or {MAX_POINTS:,} points")
        if self.rect is not None:
            x, y, width, height = self.rect
            if min(width, height) < _SMALLEST_SIDE:
                raise ValueError(
                    f"the rectangle is empty; its sides must be at least {_SMALLEST_SIDE}"
                )
            if not _inside(x, y, x + width, y + height):
                raise ValueError("the rectangle reaches outside the photo")
        for stroke in strokes:
            for x, y in stroke:
                if not _inside(x, y):
                    raise ValueError(f"the point [{x:g}, {y:g}] is outside the photo")
        return self


def _inside(*fractions: float) -> bool:
    return all(-_ROUNDING <= fraction <= 1 + _ROUNDING for fraction in fractions)


def parse_hint(value: str | Mapping[str, object], photos: int = 1) -> Hint:
    """Read a hint from JSON text or a parsed document, for a request with this many photos."""
    if isinstance(value, str) and len(value) > _MAX_CHARACTERS:
        raise _invalid(f"it is longer than {_MAX_CHARACTERS:,} characters")
    if isinstance(value, str) and not value.strip():
        raise _invalid("it is empty; give a rectangle or a stroke")
    try:
        if isinstance(value, str):
            hint = Hint.model_validate_json(value.lstrip("\ufeff"))
        else:
            hint = Hint.model_validate(value)
    except ValidationError as error:
        raise _invalid(_cause(error.errors()[0])) from None
    if hint.photo >= photos:
        raise _invalid(f"photo must be below {photos}, since photos are counted from 0")
    return hint


def _cause(fault: ErrorDetails) -> str:
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if not fault["loc"]:
        return "it is not a JSON object"
    member, place = str(fault["loc"][0]), fault["loc"][1:]
    if member not in _WANTED:
        return f"it has no member {member[:60]!r}; its members are {', '.join(_WANTED)}"
    where = f", which {member}[{place[0]}] is not" if place and member != "rect" else ""
    return f"{member} must be {_WANTED[member]}{where}"


def _invalid(cause: str) -> InputError:
    return InputError(
        f"The hint cannot be used: {cause}. A hint is JSON in fractions of the photo, from 0 to 1, "
        f"such as {_EXAMPLE}.",
        "invalid_hint",
    )
