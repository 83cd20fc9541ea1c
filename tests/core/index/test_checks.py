from dataclasses import replace

import numpy as np
import pytest

from leafwise.index.checks import compare_libraries, score_library
from leafwise.index.references import Names
from leafwise.models.catalogue import DEFAULT
from leafwise.models.descriptor import HEADER, Kind
from leafwise.models.starter import shipped
from tests.support.descriptors import LAYOUT, generated, library

SPECIES = np.repeat(np.arange(8), 6).tolist()


def with_more(labels, truths, collection=1):
    """The library before and after gaining leaves of species `truths` under `labels`."""
    matrix = generated([*SPECIES, *truths], noise=2)
    new = library([*SPECIES, *labels], matrix, collections=[0] * 48 + [collection] * len(labels))
    return new.take(np.arange(48)), new


def test_scores_name_the_pairs_that_are_confused():
    twins = [0 if one == 1 else one for one in SPECIES]
    score = score_library(library(SPECIES, generated(twins)))
    assert (score.n, score.top5, score.by_species[5]) == (48, 1, (6, 6))
    assert {pair[:2] for pair in score.confused} == {(0, 1), (1, 0)}
    assert score.top1 == 1 - sum(pair[2] for pair in score.confused) / 48


def test_shots_of_one_leaf_are_never_on_both_sides():
    shots = generated(range(24)).repeat(2, axis=0)  # no two leaves are alike
    assert score_library(library(SPECIES, shots)).top1 > 0.7
    assert score_library(library(SPECIES, shots, groups=np.arange(48) // 2)).top1 < 0.4


def test_a_library_with_nothing_to_hold_out_has_no_score():
    assert score_library(library(range(30))) is None
    assert score_library(library([1] * 30)) is None
    assert score_library(library([])) is None


def test_good_leaves_are_not_held_back():
    comparison = compare_libraries(*with_more(SPECIES, SPECIES))
    assert comparison.scored and not comparison.worse and comparison.n == 48


def test_mislabelled_leaves_are_held_back_with_the_figures():
    comparison = compare_libraries(*with_more([(one + 1) % 8 for one in SPECIES] * 2, SPECIES * 2))
    assert comparison.worse and comparison.old - comparison.new > 2 * comparison.standard_error
    assert f"{comparison.new:.1%}" in comparison.reason


def test_a_new_look_alike_species_does_not_count_against_the_library():
    comparison = compare_libraries(*with_more([100 + one for one in SPECIES], SPECIES))
    assert comparison.scored and not comparison.worse


def test_too_few_shared_leaves_are_marked_as_not_scored():
    old, new = with_more(SPECIES, SPECIES)
    comparison = compare_libraries(old.take(np.arange(12)), new)
    assert not comparison.scored and not comparison.worse and "too few" in comparison.reason


def test_a_worse_extractor_is_noticed_on_the_same_specimens():
    old = library(SPECIES)
    new = replace(old, matrix=generated(SPECIES, noise=30))
    assert compare_libraries(old, new).worse
    assert not compare_libraries(new, old).worse


def test_a_mislabelled_set_that_looks_unlike_the_rest_is_held_back_too():
    labels = np.random.default_rng(0).permutation(SPECIES * 4).tolist()
    old, new = with_more(labels, SPECIES * 4)
    new.matrix[48:, LAYOUT.cut_out.start :] += 1  # another camera
    assert compare_libraries(old, new).worse


def test_wrong_labels_are_held_back_even_where_the_old_leaves_do_not_suffer():
    labels = [(one + 3) % 8 for one in SPECIES]
    matrix = np.vstack([generated(SPECIES, noise=0.2), generated(SPECIES, 1, noise=3)])
    new = library(SPECIES + labels, matrix, collections=[0] * 48 + [1] * 48)
    comparison = compare_libraries(new.take(np.arange(48)), new)
    assert comparison.worse and comparison.new == comparison.old
    assert "contradicts" in comparison.reason


def test_photos_outdoors_that_leaves_on_paper_cannot_vouch_for_are_let_in():
    bark = generated([100 + one for one in SPECIES], kind=Kind.UNTRACED)
    new = library(
        SPECIES * 2, np.vstack([generated(SPECIES), bark]), collections=[0] * 48 + [1] * 48
    )
    comparison = compare_libraries(new.take(np.arange(48)), new)
    assert not comparison.worse and "labels were not checked" in comparison.reason


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_a_set_of_any_size_is_checked(size):
    truths = (list(range(8)) * 2)[:size]
    sound = compare_libraries(*with_more(truths, truths))
    assert not sound.worse and (sound.labels.checked, sound.labels.contradicted) == (size, 0)

    libraries = with_more([(one + 1) % 8 for one in truths], truths)
    rotated = compare_libraries(*libraries)
    assert f"contradicts {size} of them" in rotated.reason and rotated.worse == (size > 2)
    assert not compare_libraries(*libraries, reviewed=True).worse


def test_names_judge_the_labels_of_a_first_set():
    vectors, layout = shipped(DEFAULT.names).species[:50], DEFAULT.layout
    matrix = np.random.default_rng(0).normal(size=(12, layout.size)).astype(np.float16)
    matrix[:, HEADER], matrix[:, layout.names] = (Kind.UNTRACED, 1, 0), vectors[:12]
    names = Names(np.arange(50), vectors, np.arange(50) >= 12)

    def first_import(labels):
        new = replace(library(labels, matrix), model=DEFAULT, names=names)
        return compare_libraries(new.take(np.arange(0)), new)

    sound, rotated = first_import(np.arange(12)), first_import(np.roll(np.arange(12), 5))
    assert (sound.scored, sound.worse, sound.labels.checked) == (False, False, 12)
    assert rotated.worse and "no earlier library" in rotated.reason
