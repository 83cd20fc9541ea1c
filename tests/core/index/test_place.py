"""A region's counts by species and month."""

import numpy as np
import pytest

from leafwise.index.fitted import fit_index
from leafwise.index.place import Place
from leafwise.models.descriptor import Kind
from tests.support.descriptors import described, generated, library


def outdoors(*species, seed=5):
    return generated(list(species), seed, kind=Kind.UNTRACED)


@pytest.fixture(scope="module")
def index():
    """Species 1 and 2 look the same."""
    matrix = outdoors(*np.repeat([1, 1, *range(3, 13)], 6).tolist(), seed=0)
    matrix[6:12] = matrix[:6]
    return fit_index(library(np.repeat(range(1, 13), 6), matrix))


def ask(index, looks_like, sightings, month=None):
    photos = [described(outdoors(looks_like)[0])]
    return index.answer(photos, 12, genus_of={}, place=Place.of(sightings), month=month)


def first(*arguments):
    return ask(*arguments).candidates[0].species


def test_the_commoner_of_two_alike_comes_first_but_counts_make_nothing_confident(index):
    assert first(index, 1, [(1, None, 30), (2, None, 20)]) == 1
    assert first(index, 1, [(1, None, 30), (2, None, 20), (2, 5, 20)]) == 2
    assert ask(index, 1, [(2, None, 10**9)]).verdict == "uncertain"


def test_the_month_decides_between_two_that_are_as_common(index):
    sightings = [(1, 12, 200), (2, 6, 200)]
    assert [first(index, 1, sightings, month) for month in (11, 12, 1)] == [1] * 3
    assert [first(index, 1, sightings, month) for month in (5, 6, 7)] == [2] * 3


def test_a_clear_photo_of_a_species_that_nobody_has_seen_still_wins(index):
    answer = ask(index, 7, [(one, None, 10**6 / one) for one in range(1, 7)])
    assert (answer.verdict, answer.candidates[0].species) == ("confident", 7)


@pytest.mark.parametrize("sightings", [[], [(999, 3, 50)], [(1, 3, 0)]])
def test_counts_that_say_nothing_of_the_library_change_nothing(index, sightings):
    plain = index.answer([described(outdoors(1)[0])], 12, genus_of={})
    assert ask(index, 1, sightings, 9) == plain
