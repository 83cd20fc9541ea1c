"""Samples and grouped folds of a library.

The leaves' own values order them, so that no fit depends on ids or on the order of import.
"""

import numpy as np

from leafwise.arrays import Ints
from leafwise.computing.splits import lined_up
from leafwise.index.references import References
from leafwise.models.descriptor import OUTLINE

FOLDS = 3


def even_sample(references: References, most: int) -> Ints:
    """Where at most `most` leaves are, taken from each species of each collection in turn."""
    keys = _keys(references)
    cells = references.cells()
    order = np.lexsort((keys, cells))
    turns = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.lexsort((keys[order], turns))[:most]]


def grouped_folds(references: References, count: int = FOLDS) -> Ints:
    """Each leaf's fold, or −1 if its species has no leaf in another.

    The groups of each species and collection are dealt out in turn.
    """
    species, keys = references.species, _keys(references)
    if len(np.unique(species)) < 2:  # one candidate is always right
        return np.full(len(references), -1)
    cells = references.cells()
    heads, places = lined_up(cells, references.groups, keys)
    starts = np.searchsorted(cells[heads], cells[heads])
    folds = (np.arange(len(heads)) - starts + keys[heads][starts] % count)[places] % count
    testable = np.zeros(len(references), bool)
    for fold in range(count):
        testable |= (folds == fold) & np.isin(species, species[folds != fold])
    return np.where(testable, folds, -1)


def species_sample(references: References, most: int) -> References:
    """All the leaves of at most `most` species."""
    if len(np.unique(references.species)) <= most:
        return references
    by_key = references.species[np.argsort(_keys(references))]
    species, first = np.unique(by_key, return_index=True)
    return references.take(np.isin(references.species, species[np.argsort(first)[:most]]))


def _keys(references: References) -> Ints:
    """A pseudo-random number for each leaf: SplitMix64 of its first four features."""
    size = references.model.layout.scene.stop
    values = np.array(references.read(slice(OUTLINE.start, OUTLINE.start + 4)), order="C")
    untraced = np.flatnonzero(~values.any(axis=1))
    values[untraced] = references.take(untraced).read(slice(size - 4, size))
    mixed = values.view(np.uint64)[:, 0] + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1), np.int64)
