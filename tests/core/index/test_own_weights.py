"""A model that ships with no weights: the prior, and the fit to a library's own plants."""

from dataclasses import replace

import numpy as np
import pytest

from leafwise.index.fitted import Index, fit_index
from leafwise.index.own_weights import shortfall, with_own_weights
from leafwise.index.ranking import Opinion
from leafwise.models.catalogue import SMALL
from leafwise.models.descriptor import Kind
from tests.support.descriptors import described, generated, library

NEW = replace(SMALL, id="new", version="new@2")
OWN, STRANGERS = list(range(12)), list(range(100, 130))
GENERA = {species: f"Genus{species}" for species in OWN}


def fitted(plants, kind=Kind.UNTRACED, model=NEW, **columns):
    species = OWN * plants
    references = library(species, generated(species, noise=2, kind=kind), **columns)
    return with_own_weights(fit_index(replace(references, model=model)), GENERA)


def answers(index, species, kind=Kind.UNTRACED):
    photos = generated(species, seed=1, noise=2, kind=kind)
    return [index.answer([described(each)], 1, genus_of=GENERA) for each in photos]


def confident(*arguments):
    return np.mean([each.verdict == "confident" for each in answers(*arguments)])


@pytest.fixture(scope="module")
def index():
    return fitted(10)


def test_a_small_library_ranks_but_is_sure_of_nothing_and_says_so():
    index = fitted(4)
    found = answers(index, OWN)

    assert [each.candidates[0].species for each in found] == OWN
    assert {(it.verdict, it.reason_code, it.genus) for it in found} == {
        ("uncertain", "no_clear_match", None)
    }
    assert "outdoors" in shortfall(index)


def test_with_enough_plants_it_is_confident_of_its_own_species_and_not_of_strangers(index):
    assert confident(index, OWN * 3) > 0.8
    assert confident(index, STRANGERS * 2) < 0.15
    assert "outdoors" not in shortfall(index) and "on paper" in shortfall(index)
    assert confident(index, OWN, Kind.PHOTO) == 0


def test_photos_of_one_plant_count_once():
    assert fitted(10, groups=np.arange(120) % 48).own_weights == {}


def test_leaves_on_paper_count_only_across_leaf_sets():
    assert fitted(10, Kind.PHOTO).own_weights == {}
    two_sets = fitted(10, Kind.PHOTO, collections=np.arange(120) // 60)
    assert confident(two_sets, OWN * 3, Kind.PHOTO) > 0.8


def test_the_weights_are_stored_with_the_index_and_outlast_its_changes(index):
    arrays, references = index.to_arrays(), index.references
    opened = Index.from_arrays(arrays, NEW, references.matrix)
    changed = opened.updated(references.take(references.rows < 0), np.array([0]))
    assert changed.refitted(changed.references).own_weights == index.own_weights != {}

    del arrays["weights"]  # as release 0.3 wrote it
    assert confident(Index.from_arrays(arrays, NEW, references.matrix), OWN) == 0


def test_a_shipped_model_keeps_its_weights():
    index = fitted(10, model=SMALL)
    assert "weights" not in index.to_arrays() and shortfall(index) is None


@pytest.mark.parametrize("count", [1, 2, 50])
def test_the_scale_and_offset_of_the_names_make_no_difference(count):
    def standardised(fit):
        return Opinion("names", np.arange(count), {"names.fit": fit}).standardised().measures

    fit = np.random.default_rng(0).normal(size=count)
    found = standardised(fit)["names.fit"]
    assert standardised(300 * fit - 40)["names.fit"] == pytest.approx(found, abs=1e-4)
    assert (found.argsort() == fit.argsort()).all() and np.exp(found).mean() == pytest.approx(1)
