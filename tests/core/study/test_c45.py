import pickle

import numpy as np
import pytest
from scipy.stats import entropy

from leafwise.errors import InputError
from leafwise.study import C45Classifier
from leafwise.study.trees.entropy import cut_information
from leafwise.study.trees.pruning import expected_errors


def tree_of(values, labels, **options):
    return C45Classifier(**options).fit(values, labels).tree_


@pytest.mark.parametrize("weighted", [False, True])
def test_the_information_at_each_cut_is_that_of_its_two_sides(weighted):
    random = np.random.default_rng(0)
    order = np.array([random.permutation(30) for _ in range(3)])
    labels = random.choice([0, 2, 3], 30)[order]
    weights = random.random(30)[order] if weighted else np.ones((3, 30))
    _, found = cut_information(labels, weights if weighted else weights[:1])
    for row, cut in np.ndindex(3, 29):
        sides = [
            np.bincount(labels[row, part], weights[row, part])
            for part in (slice(cut + 1), slice(cut + 1, None))
        ]
        assert found[row, cut] == pytest.approx(sum(s.sum() * entropy(s, base=2) for s in sides))


@pytest.mark.parametrize(("cases", "rate"), [(1, 0.75), (6, 0.206), (9, 0.143)])
def test_a_faultless_leaf_is_expected_to_err_at_the_binomial_limit(cases, rate):
    assert expected_errors(cases, 0, 0.25) / cases == pytest.approx(rate, abs=5e-4)
    assert (1 - rate) ** cases == pytest.approx(0.25, abs=2e-3)


def test_a_threshold_is_a_value_in_the_data():
    values = np.array([[1.0], [2], [3], [10], [11], [12]])
    assert tree_of(values, np.repeat([0, 1], 3)).nodes[0].threshold == 3


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_a_features_scale_does_not_matter(scale):
    values = np.arange(20.0)[:, None] * scale
    assert tree_of(values, np.repeat([0, 1], 10)).nodes[0].threshold == values[9, 0]


def test_the_penalty_on_numeric_cuts_keeps_noise_out():
    random = np.random.default_rng(1)
    tree = tree_of(random.random((400, 3)), random.integers(0, 2, 400), confidence=None)
    assert tree.size == 1


def test_pruning_removes_branches_that_fit_noise():
    random = np.random.default_rng(0)
    values = random.integers(0, 2, (300, 6)).astype(float)
    labels = (values[:, 0] != (random.random(300) < 0.15)).astype(int)
    values[:, 1:] = random.integers(0, 4, (300, 5))
    levels = [2] + [4] * 5
    assert tree_of(values, labels, levels=levels, confidence=None).size > 20
    assert tree_of(values, labels, levels=levels).size == 3


def test_a_missing_or_unseen_value_goes_down_every_branch():
    model = C45Classifier(levels=[2]).fit(
        [[0]] * 6 + [[1]] * 2 + [[np.nan]] * 4, list("aaaaaabbaaab")
    )
    # The four unknown cases are shared 3:1, like the known ones.
    assert [leaf.counts.tolist() for leaf in model.tree_.nodes[1:]] == [[8.25, 0.75], [0.75, 2.25]]
    assert model.predict_proba([[np.nan], [7]]) == pytest.approx(np.array([[0.75, 0.25]] * 2))


def test_a_column_with_no_known_value_is_passed_over():
    values = np.column_stack([np.full(12, np.nan), np.arange(12)])
    assert tree_of(values, np.repeat([0, 1], 6)).nodes[0].feature == 1


def test_a_tree_over_a_hundred_deep_is_built_and_pickled():
    values = np.repeat(np.eye(130), 2, axis=0)
    labels = np.repeat(np.arange(130), 2)
    tree = pickle.loads(pickle.dumps(tree_of(values, labels)))
    assert max(len(path) for _, path in tree.paths()) == 129
    assert (tree.probabilities(values).argmax(axis=1) == labels).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"confidence": 0.9}, "confidence"),
        ({"min_leaf": 0}, "at least 1"),
        ({"levels": [0, 0]}, "levels has 2"),
        ({"levels": [2]}, "0 to 1"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        C45Classifier(**options).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
