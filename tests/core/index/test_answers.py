import io
from dataclasses import replace

import numpy as np
import pytest

from leafwise.errors import InputError
from leafwise.index.fitted import Index, fit_index
from leafwise.models.catalogue import SMALL
from leafwise.models.descriptor import OUTLINE, Kind
from tests.support.descriptors import described, generated, library

NONE = np.empty(0, np.int64)
SPECIES = np.repeat(np.arange(15) * 7 + 3, 6)  # ids with gaps


@pytest.fixture(scope="module")
def references():
    """The library, and then four leaves of species 500."""
    return library(species := [*SPECIES, *[500] * 4], generated(species, noise=0.8))


@pytest.fixture(scope="module")
def index(references):
    return fit_index(references.take(references.species != 500))


def leaf_of(species, seed=9, **options):
    return generated([species], seed, **options)[0]


def between(first, second):
    return ((leaf_of(first).astype(float) + leaf_of(second, 8)) / 2).astype(np.float16)


def ask(index, *queries, top_k=5, flaws=(), genus_of=None, **options):
    photos = [described(query, flaws) for query in queries]
    return index.answer(photos, top_k, genus_of=genus_of or {}, **options)


def scores(answer):
    return {candidate.species: candidate.score for candidate in answer.candidates}


def test_a_clear_match_is_confident_and_names_its_nearest_specimens(index, references):
    answer = ask(index, references.matrix[8])
    best = answer.candidates[0]
    assert (answer.verdict, best.species, best.similar[0]) == ("confident", 10, 8)
    assert sorted(best.similar) == list(range(6, 12))


def test_scores_are_probabilities_and_do_not_depend_on_top_k(index):
    every = ask(index, between(3, 10), top_k=1000).candidates
    assert len(every) == 15 and all(len(candidate.similar) == 6 for candidate in every)
    assert sum(candidate.score for candidate in every) == pytest.approx(1)
    assert ask(index, between(3, 10), top_k=2).candidates == every[:2]


def test_two_likely_species_of_one_genus_give_the_genus():
    index = fit_index(library(SPECIES, generated(np.where(SPECIES == 10, 3, SPECIES).tolist())))
    answer = ask(index, leaf_of(3), genus_of={3: "Acer", 10: "Acer", 17: "Tilia"})
    assert (answer.verdict, answer.genus) == ("uncertain", "Acer") and "Acer" in answer.reason
    assert ask(index, leaf_of(3), genus_of={3: "Acer", 10: "Tilia"}).genus is None


def test_a_species_outside_the_library_is_unknown_but_has_results(index):
    answer = ask(index, leaf_of(999))
    assert answer.verdict == "unknown_species" and len(answer.candidates) == 5


def test_a_flawed_photo_is_not_confident_and_says_why(index):
    answer = ask(index, leaf_of(3), flaws=("blurred",))
    assert answer.verdict == "uncertain" and "blurred" in answer.reason


def test_several_photos_settle_what_one_leaves_open(index):
    assert ask(index, between(3, 10)).candidates[0].score < 0.88
    best = ask(index, between(3, 10), between(10, 17), between(24, 10)).candidates[0]
    assert best.species == 10 and best.score > 0.95


def test_a_region_raises_its_species_and_hides_none(index, references):
    query = between(3, 10)
    plain = scores(ask(index, query, top_k=99))
    listed = scores(ask(index, query, top_k=99, local_species={3, 12345}))
    assert listed[3] > plain[3] and listed.keys() == plain.keys() and min(listed.values()) > 0
    assert ask(index, leaf_of(17), local_species={3}).candidates[0].species == 17

    own = replace(references.take([0]), local=np.array([True]))
    assert scores(ask(index.updated(own, NONE), query))[3] == pytest.approx(listed[3], abs=0.01)


def test_a_new_species_is_found_without_a_refit_and_leaves_no_trace(index, references):
    added = references.take(references.species == 500)
    before = ask(index, leaf_of(500))
    grown = index.updated(added, NONE)
    assert ask(grown, leaf_of(500)).candidates[0].species == 500
    assert ask(index, leaf_of(500)) == before
    assert ask(grown.updated(added.take(NONE), added.specimens), leaf_of(500)) == before


def test_relabelling_moves_a_specimen(index, references):
    moved = replace(references.take([0]), species=np.array([77]))
    answer = ask(index.updated(moved, np.array([0, 31337])), references.matrix[0], top_k=99)
    similar = {candidate.species: candidate.similar for candidate in answer.candidates}
    assert similar[77] == [0] and 0 not in similar[3]


def test_a_stored_index_answers_alike_and_erased_rows_can_be_removed(index, references):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **index.to_arrays())
    file.seek(0)
    with np.load(file) as stored:
        arrays = dict(stored)
    padded = np.pad(references.matrix, ((0, 0), (0, 2)))[:, :-2]
    query, gone = between(3, 10), np.arange(2, 8)
    assert ask(Index.from_arrays(arrays, SMALL, padded), query) == ask(index, query)

    padded[gone] = 0
    nothing = references.take(NONE)
    erased = Index.from_arrays(arrays, SMALL, padded).updated(replace(nothing, matrix=padded), gone)
    assert ask(erased, query) == ask(index.updated(nothing, gone), query)


def test_ids_and_order_do_not_change_the_scores(index, references):
    shuffled = index.references.take(np.random.default_rng(0).permutation(len(SPECIES)))
    renumbered = replace(shuffled, species=900 - shuffled.species, specimens=shuffled.specimens + 5)
    theirs = scores(ask(fit_index(renumbered), between(3, 10)))
    ours = scores(ask(index, between(3, 10)))
    assert {900 - one: score for one, score in theirs.items()} == pytest.approx(ours, abs=2e-3)


def test_an_empty_library_says_so_and_can_grow_and_empty_again(references):
    empty = fit_index(references.take(NONE))
    assert "no leaves" in ask(empty, leaf_of(3)).reason
    grown = empty.updated(references, NONE)
    assert ask(grown, leaf_of(500)).candidates[0].species == 500
    assert not ask(
        grown.updated(references.take(NONE), references.specimens), leaf_of(3)
    ).candidates


@pytest.mark.parametrize("species", [[4], [4, 4, 4], [4, 5], [4, 5, 6, 7, 8]])
def test_tiny_libraries_tell_their_own_from_strangers(species):
    index = fit_index(library(species))
    own = ask(index, leaf_of(4, noise=0.3))
    assert own.candidates[0].species == 4 and own.verdict != "unknown_species"
    assert ask(index, leaf_of(999)).verdict == "unknown_species"


def test_identical_leaves_under_two_names_tie():
    index = fit_index(library([1, 2], generated([7]).repeat(2, axis=0)))
    assert scores(ask(index, leaf_of(7))) == pytest.approx({1: 0.5, 2: 0.5})


def test_two_leaves_compete_fairly_with_a_thousand():
    species = [1] * 1000 + [2] * 2 + [3] * 10
    index = fit_index(library(species, generated(species, noise=1.5)))
    for one in (1, 2):
        queries = generated([one] * 10, seed=9, noise=1.5)
        assert [ask(index, query).candidates[0].species for query in queries] == [one] * 10


def test_leaves_that_are_silhouettes_or_not_yet_embedded_are_found_among_photos(index, references):
    extra = [generated([600] * 3, kind=Kind.SILHOUETTE), generated([700] * 3, embedded=False)]
    species = [*references.species, *[600] * 3, *[700] * 3]
    mixed = library(species, np.vstack([references.matrix, *extra]))
    for each in (fit_index(mixed), index.updated(mixed.take(mixed.species >= 500), NONE)):
        for one in (3, 600, 700):
            answer = ask(each, leaf_of(one))
            assert answer.candidates[0].species == one and answer.candidates[0].similar
            assert not answer.outline_only


def test_outline_columns_that_are_left_out_have_no_effect(references):
    index = fit_index(references, outline_columns=range(10))
    query = between(3, 10)
    altered = query.copy()
    altered[OUTLINE.start + 10 : OUTLINE.stop] = 1
    assert ask(index, altered) == ask(index, query)
    altered[OUTLINE] = 1
    assert ask(index, altered) != ask(index, query)


def test_bad_arguments_are_named(index, references):
    with pytest.raises(InputError, match="top_k"):
        ask(index, leaf_of(3), top_k=0)
    with pytest.raises(InputError, match="0 to 169"):
        fit_index(references, outline_columns=[170])
    with pytest.raises(InputError, match="another model"):
        fit_index(replace(references, matrix=references.matrix[:, :-1]))
