"""The data sets, described once, and asking an index about their photos."""

from functools import cache

import numpy as np

from benchmarks.described_sets import describe
from leafwise.computing.splits import folds
from leafwise.index.fitted import fit_index

LAB, REGIONAL, KEW, FIELD = "leafsnap-lab", "leafsnap-regional", "kew-silhouettes", "leafsnap-field"
WILD, WILD_LEAVES = "wild-trees", "wild-leaves"


@cache
def sets():
    return describe(LAB, REGIONAL, KEW, FIELD, WILD, WILD_LEAVES)


@cache
def index_of(*names):
    return fit_index(sets().references(*names))


def photos_of(name, rows=None):
    """Each photo's species and description; None where no leaf was found."""
    library, rows = sets().library, sets().rows(name) if rows is None else rows
    return [(library.photos.species[row], library.descriptions.get(row)) for row in rows]


def wild_folds(seed=1):
    """Five times, a library of wild-trees and the photos that it lacks."""
    wild = sets().references(WILD)
    for train, test in folds(wild.species, wild.groups, 5, seed):
        yield wild.take(train), photos_of(WILD, wild.rows[test])


def is_odd(name, species):
    return np.isin(species, np.unique(sets().library.photos.species[sets().rows(name)])[::2])


def hits(index, photos):
    """For (species, description, ...) tuples, which of the first five answers is right."""
    found = np.zeros((len(photos), 5), bool)
    for row, (species, *shots) in enumerate(photos):
        answer = index.answer([shot for shot in shots if shot], 5, genus_of={})
        found[row, : len(answer.candidates)] = [one.species == species for one in answer.candidates]
    return found


def rates(*found):
    found = np.vstack(found)
    return f"{found[:, 0].mean():.3f} / {found.any(axis=1).mean():.3f} (n={len(found)})"
