"""The mean leaf of each species, kept apart by collection.

A cell is the leaves of one species in one collection. Three leaves from a second collection say
more about a stranger's photo than thirty more from the first, so cells weigh nearly alike.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from leafwise.arrays import Floats, Ints
from leafwise.index.halves import widen
from leafwise.models.layout import Vectors

NEIGHBOURS = 3  # the species that a species' crowding is measured on
_MOST_COMPARED = 1024  # in a larger library, they are sought among a sample of this many
_PROBES = 64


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
        species = np.unique(cells[:, 0])
        grown = Prototypes(cells, counts, stored, species, *np.zeros((2, len(species)), np.float32))
        if len(species) <= _MOST_COMPARED:
            directions, norms = grown._directions(np.arange(len(species)))
            crowding = _crowding(directions, directions)
            return replace(grown, norms=norms, crowding=crowding - crowding.mean())
        return grown._measured_after(self, changed)

    def _measured_after(self, before: "Prototypes", changed: Ints) -> "Prototypes":
        """Only the `changed` species are measured, so that the cost does not grow with the rest."""
        is_new, was_kept = np.isin(self.species, changed), ~np.isin(before.species, changed)
        norms, crowding = self.norms.copy(), self.crowding.copy()
        norms[~is_new], crowding[~is_new] = before.norms[was_kept], before.crowding[was_kept]
        new, kept = np.flatnonzero(is_new), np.flatnonzero(~is_new)
        sample = np.linspace(0, len(self.species) - 1, _MOST_COMPARED).astype(np.intp)
        compared = self._directions(sample)[0]
        for part in np.array_split(new, len(new) // _MOST_COMPARED + 1) if len(new) else ():
            directions, norms[part] = self._directions(part)
            crowding[part] = _crowding(directions, compared)
        if len(kept):  # a few of them show what the fit took off
            probes = kept[:: len(kept) // _PROBES + 1]
            mean = (_crowding(self._directions(probes)[0], compared) - crowding[probes]).mean()
        else:
            mean = crowding.mean()
        crowding[new] -= mean
        return replace(self, norms=norms, crowding=crowding)

    def _directions(self, places: Ints) -> tuple[Floats, Floats]:
        """Those of the species at these sorted places, and the lengths that were divided out."""
        own = np.isin(self.cells[:, 0], self.species[places])
        starts = np.searchsorted(self.cells[own, 0], self.species[places])
        weighted = widen(self.means[own]) * cell_weight(self.counts[own])[:, None]
        sums = np.add.reduceat(weighted, starts)
        norms = np.linalg.norm(sums, axis=1) + 1e-9
        return sums / norms[:, None], norms

    @cached_property
    def starts(self) -> Ints:
        """Each species' first cell."""
        return np.searchsorted(self.cells[:, 0], self.species)

    @cached_property
    def scarcity(self) -> Floats:
        """One over each species' count of leaves, less the library's median."""
        scarcity = 1 / np.add.reduceat(self.counts, self.starts).astype(np.float32)
        return np.asarray(scarcity - np.median(scarcity))

    @cached_property
    def scarcity_among_peers(self) -> Floats:
        """The same against its own collection, in which no likeness of camera makes up for it."""
        collections, cell_of = np.unique(self.cells[:, 1], return_inverse=True)
        usual = ndimage.median(1 / self.counts, cell_of, np.arange(len(collections)))
        least = np.minimum.reduceat(np.asarray(usual)[cell_of], self.starts)
        scarcity = 1 / np.add.reduceat(self.counts, self.starts) - least
        return np.asarray(scarcity.clip(0), np.float32)

    @cached_property
    def breadth(self) -> float:
        return breadth(self.cells)

    def cosines(self, directions: Floats) -> Floats:
        """From each direction to each species' mean."""
        products = directions @ widen(self.means).T * cell_weight(self.counts)
        return np.asarray(np.add.reduceat(products, self.starts, axis=1) / self.norms)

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


def _crowding(directions: Floats, compared: Floats) -> Floats:
    # Among a few species, the nearest ones are simply all the others.
    if len(compared) < 10 * NEIGHBOURS:
        return np.zeros(len(directions), np.float32)
    cosines = directions @ compared.T
    cosines[cosines > 1 - 1e-5] = -1  # the species itself
    return np.asarray(np.partition(cosines, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].mean(axis=1))
