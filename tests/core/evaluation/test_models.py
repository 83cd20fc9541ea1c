import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

from leafwise import feature_names, paper_model, search_svm
from leafwise.errors import InputError
from leafwise.evaluation import NearestLeaf

rng = np.random.default_rng(0)
VALUES = rng.standard_cauchy((90, 12)) * np.logspace(-6, 3, 12)
LABELS = rng.choice(list("abcdefg"), 90)


@pytest.fixture
def few_rows_at_once():
    with config_context(working_memory=0.004):
        yield


def test_nearest_leaf_is_a_scikit_learn_estimator():
    results = check_estimator(NearestLeaf(), on_skip=None, on_fail=None)
    assert len(results) > 30
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []


def test_species_are_ranked_by_their_nearest_scaled_leaf(few_rows_at_once):
    plain = make_pipeline(MinMaxScaler(), KNeighborsClassifier(60)).fit(VALUES[:60], LABELS[:60])
    order = plain[1].kneighbors(plain[0].transform(VALUES[60:]), return_distance=False)
    expected = [list(dict.fromkeys(LABELS[row])) for row in order]
    model = NearestLeaf().fit(VALUES[:60], LABELS[:60])
    assert model.rank(VALUES[60:], 3).tolist() == [row[:3] for row in expected]
    assert model.rank(VALUES[60:], 99).tolist() == expected
    assert model.predict(VALUES[60:]).tolist() == [row[0] for row in expected]


def test_a_feature_that_is_constant_in_training_is_ignored():
    model = NearestLeaf().fit([[0, 5], [2, 5]], ["a", "b"])
    assert model.distances([[0.5, 1e9]]).tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize("shots", [1, 4])
def test_leave_one_out_equals_a_fresh_fit_without_the_group(few_rows_at_once, shots):
    groups = np.arange(90) // shots
    values = np.c_[VALUES, np.arange(90) == 7]  # constant once leaf 7 is left out
    parts = list(NearestLeaf().fit(values, LABELS).search_left_out(groups))
    assert len(parts) > 1
    distances, nearest = (np.concatenate(part) for part in zip(*parts, strict=True))
    for row in range(90):
        others = np.flatnonzero(groups != groups[row])
        [(expected, place)] = (
            NearestLeaf().fit(values[others], LABELS[others]).search(values[[row]])
        )
        np.testing.assert_allclose(distances[row], expected[0], rtol=1e-6)
        assert nearest[row] == others[place[0]]


def only_colour_tells(count=30):
    species = np.arange(count) % 3
    values = np.zeros((count, 363))
    values[:, feature_names().index("colour.red_mean")] = species
    return values, species


@pytest.mark.parametrize(
    ("name", "accuracy"), [("reul2016", 1 / 3), ("reul2016-full", 1), ("reul2016-svm", 1)]
)
def test_the_final_system_alone_is_blind_to_colour(name, accuracy):
    values, species = only_colour_tells()
    assert clone(paper_model(name)).fit(values, species).score(values, species) == accuracy


def test_the_grid_search_beats_the_published_kernel_where_that_is_too_narrow():
    species = np.repeat([0, 1, 2], [30, 12, 6] * np.array(2))
    values = rng.uniform(size=(len(species), 363)) + 0.5 * rng.uniform(size=(3, 363))[species]
    search = search_svm(values[::2], species[::2])
    published = paper_model("reul2016-svm").fit(values[::2], species[::2])
    assert (published[-1].gamma, published[-1].C) == (0.335, 20)
    assert search.best_params_["classify__gamma"] < 0.335
    assert search.score(values[1::2], species[1::2]) > published.score(values[1::2], species[1::2])


def test_a_grid_search_needs_leaves_to_hold_out():
    values, species = only_colour_tells()
    with pytest.raises(InputError, match="at least two separate leaves"):
        search_svm(values, species % 2, groups=species)
