"""Libraries of plants outdoors, alone and beside leaves on paper."""

import numpy as np
import pytest

from leafwise.index.checks import score_library
from leafwise.index.fitted import fit_index
from leafwise.models.descriptor import Kind
from tests.support.descriptors import described, generated, library

NONE = np.empty(0, np.int64)
ORGANS = (0, 1000, 2000)  # added to a species' id, for a point of its own that no other resembles


def outdoors(points, seed=0):
    return generated(list(points), seed, kind=Kind.UNTRACED)


def ask(index, *vectors, top_k=5):
    return index.answer([described(vector) for vector in vectors], top_k, genus_of={})


def best(index, *vectors):
    return ask(index, *vectors).candidates[0]


@pytest.fixture(scope="module")
def wild():
    """Twelve species, each with six photos of one organ and one of each of two others."""
    points = [one + organ for one in range(12) for organ in (*[ORGANS[0]] * 4, *ORGANS, 0)]
    return library(np.array(points) % 1000, outdoors(points))


@pytest.fixture(scope="module")
def mixed():
    """Species 0 to 11 outdoors, and 8 to 19 on paper."""
    plants, leaves = np.repeat(range(12), 5).tolist(), np.repeat(range(8, 20), 5).tolist()
    matrix = np.vstack([outdoors(plants), generated(leaves, 1)])
    return library(plants + leaves, matrix, collections=[0] * 60 + [1] * 60)


def test_a_species_is_found_by_its_rarest_organ_which_is_what_is_shown(wild):
    index = fit_index(wild)
    for species in range(12):
        found = best(index, outdoors([species + 2000], 5)[0])
        assert (found.species, found.similar[0]) == (species, 8 * species + 6)


def test_organs_of_one_plant_settle_what_each_leaves_open(wild):
    def halfway(first, second):
        return outdoors([first, second], 5).mean(axis=0)

    index, flower, bark = fit_index(wild), halfway(1003, 1004), halfway(2005, 2003)
    together = best(index, flower, bark)
    assert ask(index, flower).candidates[1].score > 2 * ask(index, flower, bark).candidates[1].score
    assert together.species == 3 and together.score > max(
        best(index, flower).score, best(index, bark).score
    )


def test_a_missing_species_is_not_confident_and_a_known_one_is(wild):
    index = fit_index(wild)
    assert ask(index, outdoors([3], 5)[0]).verdict == "confident"
    assert ask(index, outdoors([77], 5)[0]).verdict != "confident"
    assert score_library(wild).top1 > 0.7


def test_a_photo_is_shown_references_of_its_own_kind_first(mixed):
    both = fit_index(mixed)
    for side, kind in enumerate((Kind.UNTRACED, Kind.PHOTO)):
        alone = fit_index(mixed.take(mixed.collections == side))
        query = generated([9], 5, kind=kind)[0]
        assert best(both, query).species == 9
        assert best(both, query).similar[:5] == best(alone, query).similar


def test_a_species_known_from_one_kind_of_photo_wins_against_those_of_the_other(mixed):
    index = fit_index(mixed)
    assert [best(index, generated([one], 5)[0]).species for one in range(8)] == list(range(8))
    assert [best(index, outdoors([one], 5)[0]).species for one in (15, 19)] == [15, 19]


def test_a_stray_outline_among_plants_outdoors_does_not_catch_leaves(wild):
    matrix = np.vstack([wild.matrix, generated([500])])
    index = fit_index(library([*wild.species, 4], matrix))
    assert [best(index, generated([one], 5)[0]).species for one in (2, 7)] == [2, 7]


def test_a_first_photo_outdoors_answers_before_any_refit(mixed):
    leaves = fit_index(mixed.take(mixed.collections == 1))
    grown = leaves.updated(mixed.take(mixed.species == 2), NONE)
    assert best(grown, outdoors([2], 5)[0]).species == 2
    plants = fit_index(mixed.take(mixed.collections == 0))
    grown = plants.updated(mixed.take(mixed.species == 17), NONE)
    assert best(grown, generated([17], 5)[0]).species == 17


def test_an_untraced_photo_is_told_when_the_library_has_only_silhouettes():
    index = fit_index(library([1, 2], generated([1, 2], kind=Kind.SILHOUETTE)))
    answer = ask(index, outdoors([1])[0])
    assert not index.knows_scenes and not answer.candidates and "outlines" in answer.reason


def test_among_many_species_a_leaf_joins_without_measuring_the_rest_again():
    references = library(range(1100))
    whole, one = fit_index(references), references.take(references.species == 30)
    without = whole.updated(one.take(NONE), one.specimens)
    again = without.updated(one, NONE)

    assert best(without, generated([30], 5)[0]).species != 30
    assert best(again, generated([30], 5)[0]).species == 30
    first, last = (index.to_arrays()["leaves.crowding"] for index in (whole, again))
    assert (np.delete(last, 30) == np.delete(first, 30)).all()
    assert last[30] == pytest.approx(first[30], abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_any_mixture_of_kinds_can_be_fitted_and_scored(seed):
    random = np.random.default_rng(seed)
    species = np.repeat(range(20), 3).tolist()
    kinds = random.choice([Kind.UNTRACED, Kind.UNTRACED, Kind.OFF_PAPER, Kind.PHOTO], len(species))
    rows = [generated([one], at, kind=kinds[at]) for at, one in enumerate(species)]
    references = library(species, np.vstack(rows))
    assert best(fit_index(references), rows[0][0]).species == 0
    assert score_library(references).top5 > 0.5


def test_a_silhouette_is_named_by_its_outline_in_a_library_of_photos():
    asked = described(generated([2], kind=Kind.SILHOUETTE)[0])
    answer = fit_index(library([1, 1, 2, 2, 3, 3])).answer([asked], 1, genus_of={})
    assert (answer.candidates[0].species, answer.verdict) == (2, "uncertain")
