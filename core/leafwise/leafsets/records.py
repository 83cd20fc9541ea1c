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
class Row:
    """What a manifest or a Darwin Core Archive says of one photo."""

    place: str  # "list.csv, line 3"
    file: str  # a path or a URL, as written
    species: str
    provenance: dict[str, str]
    fault: str = ""  # why the row cannot be used, if it cannot
    base: str = ""  # the manifest's folder, from which a path counts
    headers: frozenset[str] = frozenset()  # the keys of the manifest's headers


@dataclass(frozen=True)
class Skipped:
    """A file or a row that was not used."""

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
