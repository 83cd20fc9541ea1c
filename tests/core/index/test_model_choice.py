"""Comparing models, whose descriptors differ here only in their noise."""

from dataclasses import replace

import numpy as np
import pytest

from leafwise.errors import InputError
from leafwise.index import model_choice
from leafwise.index.model_choice import Described, Score, Scores
from leafwise.models.descriptor import Kind
from tests.support.descriptors import generated, library

SPECIES = list(range(10)) * 6


def photos(species, noise, seed=0, **columns):
    return library(species, generated(species, seed, noise, Kind.UNTRACED), **columns)


def by_model(noise, seed=0, observed=0):
    seen = photos(SPECIES[:observed], noise, seed + 100, groups=-1 - np.arange(observed))
    return Described(photos(SPECIES, noise, seed), seen)


def test_a_move_is_recommended_only_for_a_gain_beyond_the_noise():
    models = {"own": by_model(6), "alike": by_model(6, seed=1), "better": by_model(1)}
    found = model_choice.compare(models, "own", {})

    assert found["better"].plants.top1 == 1 and found["own"].plants.gain == 0
    assert found["better"].plants.gain == pytest.approx(1 - found["own"].plants.top1)
    assert found["own"].observations is None
    assert model_choice.recommended(found, "own") == "better"
    del found["better"]
    assert model_choice.recommended(found, "own") == "own"


def test_a_loss_on_observations_stops_a_move():
    flattered = Described(by_model(1).library, by_model(50, observed=60).observed)
    found = model_choice.compare({"own": by_model(5, observed=60), "other": flattered}, "own", {})

    assert (found["other"].plants.verdict, found["other"].observations.verdict) == (1, -1)
    assert model_choice.recommended(found, "own") == "own"


@pytest.mark.parametrize(("gain", "error"), [(0.05, 0.03), (0.015, 0.001)])
def test_a_doubtful_or_slight_gain_is_no_reason(gain, error):
    found = {"other": Scores(Score(500, 0.7, 0.9, 0.02, gain, error), None)}
    assert model_choice.recommended(found, "own") == "own"


def test_no_photo_is_named_from_another_of_its_plant():
    """Each plant has two equal photos, and its label says nothing of them."""
    plants = np.arange(120) // 2
    twins = library(plants % 10, generated(plants.tolist(), kind=Kind.UNTRACED), groups=plants)
    seen = replace(twins.take(slice(None, None, 2)), specimens=np.arange(60))

    (scores,) = model_choice.compare({"own": Described(twins, seen)}, "own", {}).values()

    assert scores.plants.top1 < 0.3 and scores.observations.top1 < 0.3


def test_a_photo_that_one_model_lacks_is_left_out_for_all():
    whole = by_model(1)
    fewer = whole._replace(library=whole.library.take(np.arange(59, 4, -1)))
    found = model_choice.compare({"own": whole, "other": fewer}, "own", {})
    assert found["own"].plants == found["other"].plants and found["own"].plants.n == 55


def test_a_sample_has_fewer_species_and_not_thinner_ones():
    chosen = model_choice.sample(photos(list(range(60)) * 10, 1), 300)
    assert np.unique(chosen.species, return_counts=True)[1].tolist() == [10] * 30
    with pytest.raises(InputError, match="Too few photos"):
        model_choice.sample(photos(list(range(60)), 1), 300)
