"""What an index is fitted to: a library's labelled photos, and the names of its species."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import Vectors

COLUMNS = ("rows", "specimens", "species", "groups", "collections", "local")


@dataclass(frozen=True, eq=False)
class Names:
    """Parallel arrays, an entry for each species that answers by name."""

    species: Ints
    vectors: Vectors
    backdrop: (
        Mask  # it is the starter's alone: the library has no photo of it, and does not list it
    )

    @classmethod
    def none(cls) -> "Names":
        return cls(np.empty(0, np.int64), np.empty((0, 0), np.float16), np.empty(0, bool))

    def take(self, chosen: Ints | Mask) -> "Names":
        return Names(self.species[chosen], self.vectors[chosen], self.backdrop[chosen])


@dataclass(frozen=True)
class References:
    """Parallel arrays, an entry for each specimen, and the matrix that `rows` point into."""

    model: Model  # that made the descriptors
    matrix: Vectors  # may be a memory map that holds other rows too
    rows: Ints
    specimens: Ints
    species: Ints
    groups: Ints  # equal for shots of one leaf or plant
    collections: Ints  # equal within a leaf set
    local: Mask  # the specimen belongs to the region
    names: Names = field(default_factory=Names.none)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Ints | Mask) -> "References":
        return replace(self, **{name: getattr(self, name)[chosen] for name in COLUMNS})

    def joined(self, later: "References") -> "References":
        """Both, on the matrix of `later` and with the names of the first."""
        first, second = self.compact(), later.compact()
        pairs = {name: (getattr(first, name), getattr(second, name)) for name in COLUMNS}
        columns: dict[str, Any] = {name: np.concatenate(pair) for name, pair in pairs.items()}
        return replace(later, **columns, names=self.names)

    def compact(self) -> "References":
        """The same values in the narrowest types, since a worker holds many indexes."""
        columns: dict[str, Any] = {name: _narrow(getattr(self, name)) for name in COLUMNS[:-1]}
        return replace(self, **columns, local=np.asarray(self.local, bool))

    def read(self, columns: slice) -> Vectors:
        return np.asarray(self.matrix[self.rows, columns])

    def without_backdrop(self) -> "References":
        return replace(self, names=self.names.take(~self.names.backdrop))

    def cells(self) -> Ints:
        """Numbers from 0 that are equal for the photos of one species in one collection."""
        known, collections = np.unique(self.collections, return_inverse=True)
        keys = self.species.astype(np.int64) * len(known) + collections
        return np.unique(keys, return_inverse=True)[1]

    def weights(self) -> Floats:
        """Each photo's weight in its species' mean.

        Three leaves from a second collection say more about a stranger's photo than thirty more
        from the first, so a species' collections weigh nearly alike.
        """
        cells = self.cells()
        return np.asarray(1 / (np.bincount(cells)[cells] + 0.5), np.float32)


def _narrow(values: Ints) -> Ints:
    values = np.asarray(values)
    largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    kind = np.int16 if largest < 2**14 else np.int32 if largest < 2**30 else np.int64
    return values.astype(kind, copy=False)
