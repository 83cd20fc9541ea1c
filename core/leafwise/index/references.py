"""The labelled leaves that an index is fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leafwise.arrays import Ints, Mask
from leafwise.models.layout import Vectors
from leafwise.models.model import Model

COLUMNS = ("rows", "specimens", "species", "groups", "collections", "local")
_ROWS_AT_ONCE = 1024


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

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Ints | Mask) -> "References":
        return replace(self, **{name: getattr(self, name)[chosen] for name in COLUMNS})

    def joined(self, later: "References") -> "References":
        """Both, on the matrix of `later`."""
        first, second = self.compact(), later.compact()
        pairs = {name: (getattr(first, name), getattr(second, name)) for name in COLUMNS}
        columns: dict[str, Any] = {name: np.concatenate(pair) for name, pair in pairs.items()}
        return replace(later, **columns)

    def compact(self) -> "References":
        """The same values in the narrowest types, since a worker holds many indexes."""
        columns: dict[str, Any] = {name: _narrow(getattr(self, name)) for name in COLUMNS[:-1]}
        return replace(self, **columns, local=np.asarray(self.local, bool))

    def read(self, columns: slice) -> Vectors:
        return np.asarray(self.matrix[self.rows, columns])

    def chunks(self, columns: slice) -> Iterator[tuple[slice, Vectors]]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            yield part, np.asarray(self.matrix[self.rows[part], columns])


def _narrow(values: Ints) -> Ints:
    values = np.asarray(values)
    largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    kind = np.int16 if largest < 2**14 else np.int32 if largest < 2**30 else np.int64
    return values.astype(kind, copy=False)
