import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from leafwise import study
from leafwise.study import (
    C45Classifier,
    CFSSelector,
    NaiveBayesClassifier,
    NeighboursClassifier,
    PerceptronClassifier,
    RankingSelector,
    TreeSelector,
    WrapperSelector,
)
from leafwise.study.selection.best_first import best_first_search
from leafwise.study.selection.discretisation import cut_points

CLASSIFIERS = [
    C45Classifier(),
    NaiveBayesClassifier(),
    NeighboursClassifier(),
    PerceptronClassifier(updates=30),
]
SELECTORS = [
    CFSSelector(),
    RankingSelector(),
    RankingSelector(by="correlation", k=2),
    TreeSelector(),
    WrapperSelector(folds=2, patience=1, pool=2),
]


@pytest.fixture
def planted():
    """Columns 1 and 4 decide the class, column 5 repeats column 1, and the rest are noise."""
    values = np.random.default_rng(0).normal(size=(400, 6))
    values[:, 5] = values[:, 1]
    return values, (values[:, 1] > 0) + 2 * (values[:, 4] > 0)


@pytest.mark.filterwarnings("ignore:No features were selected")  # some checks fit on noise
@pytest.mark.parametrize("estimator", CLASSIFIERS + SELECTORS, ids=repr)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_every_public_name_exists():
    assert [getattr(study, name).__name__ for name in study.__all__] == study.__all__


@pytest.mark.parametrize(
    "selector",
    [
        CFSSelector(),
        TreeSelector(),
        WrapperSelector(patience=1),
        WrapperSelector(DecisionTreeClassifier(), patience=1),
    ],
    ids=repr,
)
def test_a_subset_leaves_out_noise_and_copies(selector, planted):
    pipeline = make_pipeline(selector, C45Classifier()).fit(*planted)
    assert selector.get_support(indices=True).tolist() in ([1, 4], [4, 5])
    assert pipeline.score(*planted) == 1


@pytest.mark.parametrize("by", ["infogain", "correlation"])
def test_a_ranking_keeps_copies(by, planted):
    assert set(RankingSelector(by=by, k=3).fit(*planted).selected_) == {1, 4, 5}


def test_rankings_score_a_worked_example():
    values, labels = (
        np.array([[0, 1], [0, 2], [0, 3], [1, 4], [1, 5], [1, 6]] * 3),
        [0, 0, 0, 1, 1, 1] * 3,
    )
    gains = RankingSelector(levels=[2, 0]).fit(values, labels).scores_
    assert gains == pytest.approx([1, 1])
    correlations = RankingSelector(by="correlation", levels=[2, 0]).fit(values, labels).scores_
    assert correlations == pytest.approx([1, np.corrcoef(values[:, 1], labels)[0, 1]])


def test_the_wrapper_adds_whole_classes(planted):
    selector = WrapperSelector(feature_classes=list("abcdbd")).fit(*planted)
    assert selector.selected_.tolist() == [1, 4]


def test_the_wrapper_keeps_a_group_in_one_fold():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 4)
    labels = groups % 2
    # Column 0 knows each leaf again, but says nothing of a new one.
    values = np.column_stack([random.random(60)[groups], labels + random.normal(0, 0.4, 240)])
    assert 0 in WrapperSelector().fit(values, labels).selected_[:1]
    assert 1 in WrapperSelector().fit(values, labels, groups).selected_[:1]


def test_best_first_search_looks_past_a_dip():
    merits = {(0,): 5, (1,): 4, (1, 2): 3, (1, 2, 3): 9}

    def extend(subset):
        return np.array([merits.get(tuple(sorted({*subset, c})), 0) for c in range(4)], float)

    assert best_first_search(extend) == (1, 2, 3)
    assert best_first_search(extend, patience=1) == (0,)


def test_mdl_cuts_between_classes_and_not_through_noise():
    numbers = np.append(np.arange(60.0), np.nan)
    assert cut_points(numbers, np.append(np.repeat([0, 1, 2], 20), 0)) == [19.5, 39.5]
    assert cut_points(numbers, np.arange(61) % 2) == []


@pytest.mark.parametrize(
    "kind", [C45Classifier, NaiveBayesClassifier, NeighboursClassifier, PerceptronClassifier]
)
def test_classifiers_learn_nominal_values_among_missing_ones(kind):
    random = np.random.default_rng(0)
    values = np.column_stack([random.integers(0, 4, 200), random.random(200), np.full(200, np.nan)])
    labels = values[:, 0] % 2
    values[::10, :2] = np.nan
    model = kind(levels=[4, 0, 0]).fit(values, labels)
    assert model.predict([[code, np.nan, 1] for code in range(4)]).tolist() == [0, 1, 0, 1]
