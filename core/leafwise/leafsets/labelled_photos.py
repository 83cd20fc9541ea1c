"""The labelled photos of one or more leaf sets, with species merged by name."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafwise.arrays import Ints
from leafwise.errors import InputError
from leafwise.leafsets import Entry, Skipped, open_leaf_set
from leafwise.leafsets.files import readable_name
from leafwise.leafsets.manifests.provenance import PROVENANCE
from leafwise.leafsets.tables.columns import header_key
from leafwise.names import parse_name
from leafwise.photos.limits import DEFAULT_LIMITS, Limits
from leafwise.photos.organs import may_be_leaf

PLANT_COLUMN = "plant_id"
RANKS = ("species", "genus")


@dataclass(frozen=True)
class LabelledPhoto:
    file: str  # as shown to the user: the set, then the path within it
    path: Path
    species: str
    leaf_set: int
    digest: str  # of the file's content; empty if it cannot be read
    group: Hashable = None  # None: a group of its own
    organ: str = "auto"

    @property
    def key(self) -> str:
        """Equal for photos that are described alike; empty if the file cannot be read."""
        return self.digest if may_be_leaf(self.organ) or not self.digest else f"{self.digest} scene"


class LabelledPhotos:
    """Photos, and parallel arrays that number their species, groups and leaf sets from 0."""

    def __init__(
        self,
        photos: Sequence[LabelledPhoto],
        set_names: Sequence[str],
        skipped: Sequence[Skipped] = (),
    ) -> None:
        self.photos, self.set_names, self.skipped = list(photos), list(set_names), list(skipped)
        parsed = {label: parse_name(label) for label in dict.fromkeys(p.species for p in photos)}
        first_spellings = {name.key: name for name in reversed(parsed.values())}
        numbers = {key: number for number, key in enumerate(sorted(first_spellings))}
        names = [first_spellings[key] for key in numbers]

        self.species_names = [name.scientific for name in names]
        self.genus_names = [name.genus for name in names]  # one for each species
        self.species: Ints = np.array([numbers[parsed[p.species].key] for p in photos], np.intp)
        self.sets: Ints = np.array([photo.leaf_set for photo in photos], np.intp)
        self.groups = number(row if p.group is None else (p.group,) for row, p in enumerate(photos))

    def rows_of(self, sets: Iterable[int]) -> Ints:
        return np.flatnonzero(np.isin(self.sets, list(sets)))

    def taxa(self, rank: str) -> tuple[Ints, list[str]]:
        """The taxon of each species at this rank, and the name of each taxon."""
        if rank not in RANKS:
            raise InputError(f"The rank is species or genus, not {rank!r}.", "invalid_rank")
        if rank == "species":
            return np.arange(len(self.species_names)), self.species_names
        taxa = number(genus.casefold() for genus in self.genus_names)
        return taxa, [self.genus_names[first] for first in np.unique(taxa, return_index=True)[1]]


def number(labels: Iterable[Hashable]) -> Ints:
    """Equal numbers for equal labels, counting from 0 in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)


@contextmanager
def open_labelled(
    paths: Sequence[Path], group: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Iterator[LabelledPhotos]:
    """Open the leaf sets. `group` names the manifest column that keeps photos together."""
    photos: list[LabelledPhoto] = []
    skipped: list[Skipped] = []
    columns: set[str] = set()
    names = _short_names(paths)
    with ExitStack() as stack:
        for index, (path, name) in enumerate(zip(paths, names, strict=True)):
            leaf_set = stack.enter_context(open_leaf_set(path, limits))
            if not leaf_set.entries:
                why = "".join(f" {one.file}: {one.reason}" for one in leaf_set.skipped[:1])
                raise InputError(f"{path} holds no labelled photos.{why}", "empty_leaf_set")
            skipped += [Skipped(f"{name}/{one.file}", one.reason) for one in leaf_set.skipped]
            for entry in leaf_set.entries:
                columns.update(entry.provenance)
                file, digest = f"{name}/{entry.file}", _digest(entry.path)
                organ = entry.provenance.get("organ", "auto")
                together = _group_of(entry, group or PLANT_COLUMN)
                photos.append(
                    LabelledPhoto(file, entry.path, entry.species, index, digest, together, organ)
                )
        if group and all(photo.group is None for photo in photos):
            known = f"The columns are {', '.join(sorted(columns))}." if columns else ""
            raise InputError(
                f"No photo has a value in a column {group!r}. "
                + (known or "Groups come from a manifest that lists the photos."),
                "unknown_column",
            )
        yield LabelledPhotos(photos, names, skipped)


def _short_names(paths: Sequence[Path]) -> list[str]:
    names = [path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    return [readable_name(name) for name in names]


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""  # decoding fails too, and says why


def _group_of(entry: Entry, column: str) -> Hashable:
    cells = {header_key(header): cell.strip() for header, cell in entry.provenance.items()}
    wanted = header_key(column)
    if wanted not in cells:  # a manifest's "Tree" is read as plant_id, its "Site" as locality
        keys = (key for key, spellings in PROVENANCE.items() if wanted in spellings.split())
        wanted = header_key(next(keys, column))
    if not (value := cells.get(wanted)):
        return None
    # People number their plants afresh for each species, so a plant's group includes its species.
    # A site or a day is one group across species.
    return (parse_name(entry.species).key, value) if wanted == header_key(PLANT_COLUMN) else value
