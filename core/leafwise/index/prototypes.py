"""The mean leaf of each species, kept apart by collection.

A cell is the leaves of one species in one collection. Three leaves from a second collection say
more about a stranger's photo than thirty more from the first, so cells weigh nearly alike.
"""

from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.models.vectors import Vectors, widen

NEIGHBOURS = 3  # the species that a species' crowding is measured on


@dataclass(frozen=True)
class Prototypes:
    cells: Ints  # rows of species and collection, sorted
    counts: Ints
    means: Vectors  # of each cell's directions
    species: Ints  # sorted
    norms: Floats  # of each species' weighted sum of means
    crowding: Floats  # how near its nearest species are, less the library's mean

    @classmethod
    def none(cls, rank: int) -> "Prototypes":
        ids, numbers = np.empty(0, np.int64), np.empty(0, np.float32)
        return cls(ids.reshape(0, 2), ids, np.empty((0, rank), np.float16), ids, numbers, numbers)

    def replacing(self, changed: Ints, cells: Ints, counts: Ints, means: Floats) -> "Prototypes":
        """With new cells in place of all those of the `changed` species."""
        same = ~np.isin(self.cells[:, 0], changed)
        cells = np.concatenate([self.cells[same], cells])
        if not len(cells):
            return self.none(means.shape[1])
        order = np.lexsort(cells.T[::-1])
        cells, counts = cells[order], np.concatenate([self.counts[same], counts])[order]
        stored = np.concatenate([self.means[same], means.astype(np.float16)])[order]
        species, starts = np.unique(cells[:, 0], return_index=True)
        sums = np.add.reduceat(widen(stored) * cell_weight(counts)[:, None], starts)
        norms = np.linalg.norm(sums, axis=1) + 1e-9
        return Prototypes(cells, counts, stored, species, norms, _crowding(sums / norms[:, None]))

    def cosines(self, directions: Floats) -> Floats:
        """From each direction to each species' mean."""
        products = directions @ widen(self.means).T * cell_weight(self.counts)
        starts = np.searchsorted(self.cells[:, 0], self.species)
        return np.asarray(np.add.reduceat(products, starts, axis=1) / self.norms)

    def of(self, species: int) -> slice:
        """Where a species' cells are."""
        return slice(*np.searchsorted(self.cells[:, 0], [species, species + 1]))


def cells_of(species: Ints, collections: Ints) -> tuple[Ints, Ints, Ints]:
    """The sorted cells, the cell of each leaf, and each cell's count."""
    known, ranks = np.unique(collections, return_inverse=True)
    keys = species.astype(np.int64) * len(known) + ranks
    _, first, cell_of, counts = np.unique(keys, True, True, True)
    return np.column_stack([species[first], collections[first]]).astype(np.int64), cell_of, counts


def breadth(cells: Ints) -> float:
    """The share of species that have leaves in more than one collection."""
    return float((np.unique(cells[:, 0], return_counts=True)[1] > 1).mean())


def cell_weight(counts: Ints) -> Floats:
    return (counts / (counts + 0.5)).astype(np.float32)


def _crowding(directions: Floats) -> Floats:
    # Among a few species, the nearest ones are simply all the others.
    if len(directions) < 10 * NEIGHBOURS:
        return np.zeros(len(directions), np.float32)
    nearest = np.partition(directions @ directions.T, -NEIGHBOURS - 1, axis=1)[:, -NEIGHBOURS - 1 :]
    crowding = nearest.sum(axis=1) / NEIGHBOURS
    return np.asarray(crowding - crowding.mean())
