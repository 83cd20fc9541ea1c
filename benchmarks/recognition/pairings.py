"""Libraries, and the photos that each is asked about. Both the fit and the figures use these."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from benchmarks.recognition.sets import FIELD, KEW, LAB, REGIONAL, WILD, WILD_LEAVES, sets
from leafwise.computing.splits import folds, random_keys
from leafwise.index import fitting
from leafwise.index.fitted import fit_index
from leafwise.index.weights import kind_of
from leafwise.models.descriptor import EMBEDDED, Description


def _wild_folds():
    wild = sets().library(WILD)
    for train, test in folds(wild.species, wild.groups, 5, 1):
        yield wild.take(train), wild.rows[test]


def _photographed(library):
    return sets().named(library, library.species)


def _thirds(library):
    return np.unique(library.species, return_inverse=True)[1] % 3


def at_most(library, count):
    """Which photos remain if each species keeps this many, at random."""
    order = np.lexsort((random_keys(library.groups, 1), library.species))
    turns = np.arange(len(order)) - np.searchsorted(library.species[order], library.species[order])
    return turns[np.argsort(order)] < count


def _among(rows, species):
    return rows[np.isin(sets().species(rows), species)]


def across(test, *train):
    library = sets().library(*train)
    yield library, _among(sets().rows(test), library.species)


def names_alone(test, listed):
    library = sets().library(listed)
    yield library.take(library.rows < 0), _among(sets().rows(test), library.species)


def wild(photos=None):
    for library, tests in _wild_folds():
        yield library.take(at_most(library, photos or len(library))), tests


def few_photos(test, *train, photos, of_a_third=False):
    ((library, tests),) = across(test, *train)
    yield library.take(at_most(library, photos) | (of_a_third & (_thirds(library) > 0))), tests


def partly_regional():
    """A third of the species have regional leaves beside the lab's."""
    ((library, tests),) = across(FIELD, LAB, REGIONAL)
    yield library.take(np.isin(library.rows, sets().rows(LAB)) | (_thirds(library) == 0)), tests


def by_name(pairing, photographed):
    """Only one species in so many keeps its photos. At 1.5, a third loses them."""
    for turn, (library, tests) in enumerate(pairing):
        places = np.unique(library.species, return_inverse=True)[1] + turn
        yield library.take(places % photographed < 1), tests


def missing(pairing):
    """Each third of the species in turn is left out, names and all."""
    for library, tests in pairing:
        for third in range(3):
            listed = np.union1d(library.species, library.names.species)
            listed = np.delete(listed, np.s_[third::3])
            yield sets().named(library.take(np.isin(library.species, listed)), listed), tests


def few_species(pairing):
    """Libraries of one to twelve of the species, asked about those and half as many strangers."""
    for turn, (library, tests) in enumerate(pairing):
        random = np.random.default_rng(turn)
        species = random.permutation(np.unique(sets().species(tests)))
        ends = np.cumsum(np.resize([1, 1, 2, 2, 3, 5, 12], len(species)))
        for own in np.split(species, ends[ends < len(species)]):
            known, asked = library.take(np.isin(library.species, own)), _among(tests, own)
            strangers = random.choice(np.setdiff1d(tests, asked), len(asked) // 2)
            yield _photographed(known), np.concatenate([asked, strangers])


def half_as(name):
    """Field photos of the species that this set shares. Half are held as it has them."""
    paper, other = sets().library(LAB, REGIONAL), sets().library(name)
    shared = np.intersect1d(paper.species, other.species)
    for half in (shared[::2], shared[1::2]) * 2:
        library = other.take(np.isin(other.species, half))
        library = library.joined(paper.take(~np.isin(paper.species, half)))
        yield library, _among(sets().rows(FIELD), shared)


def _halves_of_shared():
    shared = np.intersect1d(sets().library(WILD).species, sets().library(LAB).species)
    return shared[::2], shared[1::2]


def only_outdoors():
    """Field photos of species whose leaves on paper are left out."""
    paper, outdoors = sets().library(LAB, REGIONAL), sets().library(WILD)
    for half in _halves_of_shared():
        library = outdoors.joined(paper.take(~np.isin(paper.species, half)))
        yield _photographed(library), _among(sets().rows(FIELD), half)


def only_on_paper(test=WILD_LEAVES):
    """Photos outdoors of species whose photos outdoors are left out."""
    paper, outdoors = sets().library(LAB, REGIONAL), sets().library(WILD)
    for half in _halves_of_shared():
        library = paper.joined(outdoors.take(~np.isin(outdoors.species, half)))
        yield _photographed(library), _among(sets().rows(test), half)


def wild_beside_paper():
    paper = sets().library(LAB, REGIONAL)
    for library, tests in _wild_folds():
        yield _photographed(paper.joined(library)), tests


def as_silhouettes():
    """Field photos of species that are held only as silhouettes, among others on paper."""
    kew, paper = sets().library(KEW), sets().library(LAB, REGIONAL)
    library = kew.joined(paper.take(~np.isin(paper.species, kew.species)))
    yield _photographed(library), _among(sets().rows(FIELD), library.species)


def as_outlines():
    """A third of the species were described while the networks' weights were missing."""
    ((library, tests),) = across(FIELD, LAB, REGIONAL)
    matrix = library.matrix.copy()
    matrix[library.rows[_thirds(library) == 0], EMBEDDED] = 0
    yield replace(library, matrix=matrix), tests


def kew():
    """Every fourth silhouette against the rest."""
    library = sets().library(KEW)
    asked = np.arange(len(library)) % 4 == 0
    yield library.take(~asked), library.rows[asked]


@dataclass(frozen=True)
class Case(fitting.Case):
    is_odd: bool
    photo: Description

    @property
    def kind(self):
        return kind_of(self.photo.vector)


def cases(pairing, *, choose=lambda rows: rows, embedded=True):
    for library, rows in pairing:
        index, rows = fit_index(library), choose(rows)
        if library.model.names:
            index = index.with_names(sets().with_starter(library.names))
        photos, prior = sets().described.queries(rows, screened=False), index.prior()
        for truth, is_odd, photo in zip(
            sets().species(rows), sets().is_odd(rows), photos, strict=True
        ):
            vector = photo.vector.copy()
            vector[EMBEDDED], vector[library.model.layout.names] = (
                embedded,
                embedded * vector[library.model.layout.names],
            )
            if (ranking := index.rank(vector)).opinions:
                seen = replace(photo, vector=vector)
                yield Case(int(truth), ranking, prior, sets().genus_of, bool(is_odd), seen)


_HEADLINE = {
    "wild-trees from its names alone": partial(names_alone, WILD, WILD),
    "wild-trees, one photo a species": partial(wild, 1),
    "wild-trees, five folds": wild,
    "wild-trees → field": partial(across, FIELD, WILD),
    "lab + regional → wild-leaves": partial(across, WILD_LEAVES, LAB, REGIONAL),
    "field, known only outdoors": only_outdoors,
    "wild-leaves, known only on paper": only_on_paper,
    "lab → field": partial(across, FIELD, LAB),
    "lab + regional → field": partial(across, FIELD, LAB, REGIONAL),
}


@cache
def headline():
    """The cases of the main pairings, by title."""
    return {title: found for title, make in _HEADLINE.items() if (found := list(cases(make())))}
