"""What is said of a register's file, and what is read from it."""

import importlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal, NamedTuple

from leafwise.errors import InputError, UnavailableError
from leafwise.leafsets.tables.choices import Columns

# The columns of an export, before those that were kept from an imported file.
EXPORTED: dict[str, type] = {
    "tree_id": str,
    "scientific_name": str,
    "common_name": str,
    "latitude": float,
    "longitude": float,
    "girth_cm": float,
    "height_m": float,
    "condition": str,
    "planted": bool,
    "state": str,
    "last_visit": str,
    "photo_check": str,
    "answer_name": str,
    "answer_score": float,
    "region": str,
    "sensitive": bool,
    "last_change": int,
}
MAX_GIRTH_CM, MAX_HEIGHT_M, MAX_TEXT = 6000, 150, 100


@dataclass(frozen=True)
class Answers:
    """What the user says where the file does not."""

    columns: Columns = ()
    crs: str | None = None
    layer: str | None = None
    accept: Collection[str] = ()


@dataclass(frozen=True)
class Question:
    option: Literal["column", "crs", "layer"]
    message: str
    # By the option's value, what it means. Several columns have ";" between them.
    choices: dict[str, str]

    def __str__(self) -> str:
        lines = [
            "  " + " ".join(f"--{self.option} {_quoted(part)}" for part in value.split(";")) + label
            for value, meaning in self.choices.items()
            for label in [f"  ({meaning})" if meaning else ""]
        ]
        return "\n".join([f"{self.message} Say which with --{self.option}.", *lines])


def _quoted(text: str) -> str:
    return text if text.translate(dict.fromkeys(b"=:.-")).isidentifier() else f'"{text}"'


class UnclearError(InputError):
    """The file can mean several things."""

    code = "unclear_register"

    def __init__(self, questions: Iterable[Question], columns: Iterable[tuple[str, str]] = ()):
        self.questions = list(questions)
        self.columns = list(columns)  # each heading, and what it has been taken for so far
        super().__init__("\n".join(map(str, self.questions)))


class TreeName(NamedTuple):
    written: str  # empty if the tree has none
    scientific: str = ""  # with its cultivar
    doubt: str = ""  # why there is no scientific name


class Row(NamedTuple):
    """A tree as the file has it. `facts` lacks those that it does not give."""

    line: int
    tree_id: str
    facts: dict[str, Any]
    kept: dict[str, str | None]  # by heading, the other cells; None removes what was kept
    name: TreeName | None  # None if the file says nothing of its species
    is_vacant: bool
    # Only an export has these.
    region: str
    is_sensitive: bool
    last_change: int | None  # the latest confirmed visit or correction that the row has seen


class Remark(NamedTuple):
    line: int
    tree_id: str | None
    reason: str


def gis(module: str) -> ModuleType:
    """pyogrio or pyproj. They are large, so only a file that needs one loads it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UnavailableError(
            "This needs Leafwise's gis extra. Install it, or use CSV or GeoJSON in degrees.",
            "no_gis",
        ) from error
