import json

import numpy as np
import pytest

from leafwise.errors import InputError
from leafwise.features import OUTLINE_CLASSES, feature_names, outline_features
from leafwise.study import library_report, study_library, tell_apart

NAMES = ["shape.sound", "shape.local", *(f"noise.n{i}" for i in range(14))]
OUTLINE = feature_names(OUTLINE_CLASSES)


@pytest.fixture
def leaves():
    """One feature tells species apart everywhere; another does so in the lab alone."""
    labels, in_lab = np.arange(400) % 5, np.arange(400) < 200
    values = np.random.default_rng(0).normal(0, 0.1, (400, 16))
    values[:, 0] += labels
    values[:, 1] += labels * in_lab
    collections = np.where(in_lab, "lab", "field").tolist()
    return values, NAMES, [f"s{label}" for label in labels], collections, np.arange(400)


def test_a_study_names_what_matters_and_what_fits_one_collection(leaves):
    report = json.loads(json.dumps(study_library(*leaves), allow_nan=False))
    assert report["features"][0]["name"] == "shape.sound"
    assert report["selected"] == ["shape.sound"]
    assert report["unused"] == NAMES[1:]
    shape, noise = report["classes"]
    assert (shape["name"], shape["used"], noise["importance"]) == ("shape", 1, 0)
    assert shape["accuracy"] > 0.95 > 0.4 > noise["accuracy"]
    bound = [(entry["name"], entry["collection"]) for entry in report["collection_bound"]]
    assert bound == [("shape.local", "lab")]


def test_collections_without_shared_species_are_not_compared(leaves):
    values, names, species, _, groups = leaves
    report = study_library(values, names, species, species, groups)
    assert report["collections_compared"] == report["collection_bound"] == []


def test_a_large_library_is_sampled(leaves, monkeypatch):
    monkeypatch.setattr(library_report, "MOST_LEAVES", 100)
    report = study_library(*leaves)
    assert (report["n"], report["sampled"], report["rules"]) == (400, 100, 5)


def test_a_tiny_library_keeps_every_feature(leaves):
    assert sorted(
        study_library(*(part if part is NAMES else part[:6] for part in leaves))["selected"]
    ) == sorted(NAMES)


@pytest.mark.parametrize("rows", [0, 3])
def test_a_study_needs_two_species(rows):
    with pytest.raises(InputError, match="two species"):
        study_library(np.zeros((rows, 16)), NAMES, ["s"] * rows, ["c"] * rows, np.arange(rows))


def ellipses(width, teeth, seed):
    random = np.random.default_rng(seed)
    y, x = np.mgrid[-110:110, -110:110]
    rows = []
    for _ in range(12):
        across = y / (width * random.uniform(0.93, 1.07))
        margin = 100 + teeth * np.sin(40 * np.arctan2(across, x))
        rows.append(outline_features(np.hypot(x, across) < margin))
    return np.array(rows)


def contrast(first, second):
    return tell_apart(first, second, np.arange(len(first)), np.arange(len(second)))


def test_the_words_describe_the_first_species():
    narrow, broad = ellipses(0.4, 0, 0), ellipses(0.8, 0, 1)
    assert contrast(narrow, broad).text == "narrower"
    assert contrast(broad, narrow).text == "broader"
    assert contrast(narrow, broad).accuracy == 1


def noise(n, seed):
    values = np.random.default_rng(seed).random((n, 170))
    values[:, OUTLINE.index("contour.hull_area_ratio")] = 0.95
    return values


def test_two_conditions_make_one_phrase():
    first, second = noise(120, 0), noise(120, 1)
    width, margin = (OUTLINE.index(f"contour.{n}_ratio") for n in ("aspect", "hull_perimeter"))
    first[:, margin] += 1
    kinds = np.arange(120) // 2 % 4
    second[kinds > 0, width] += 1
    second[kinds == 1, margin] += 1
    found = contrast(first, second)
    assert found.text == "narrower, with a more toothed margin"
    assert [trait.code for trait in found.traits] == ["narrower", "more_toothed_margin"]


def test_alike_species_get_no_contrast():
    found = [contrast(noise(16, seed), noise(16, 500 + seed)) for seed in range(200)]
    assert sum(one is not None for one in found) <= 2


def test_a_rule_that_fails_on_other_leaves_is_not_told():
    first, second = noise(40, 0), noise(40, 1)
    first[1::2, 0] += 5  # only the half that the rule is fitted on
    assert contrast(first, second) is None
    first[::2, 0] += 5
    assert contrast(first, second).text == "broader"


def test_many_shots_of_a_few_leaves_prove_nothing():
    first, second = noise(40, 0) + 5, noise(40, 1)
    assert tell_apart(first, second, np.arange(40) // 10, np.arange(40) // 10) is None
