"""What reading a leaf set gives."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """One labelled photo. `file` is its path within the set; `species` is the name as given."""

    file: str
    path: Path
    species: str
    provenance: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True)
class LeafSet:
    entries: list[Entry]
    skipped: list[Skipped]
    credit: str = ""
    licence: str = ""
    name: str = ""  # known only for an exported set
    notes: list[str] = field(default_factory=list)  # what the reader chose or assumed
    region: str = ""  # the slug of the region that an exported set came from
