"""The four classifiers that the 2017 paper compares, as scikit-learn estimators."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from leafwise.arrays import Floats, Ints
from leafwise.study.estimator import TableEstimator
from leafwise.study.trees.c45 import CONFIDENCE, MIN_LEAF, build_tree
from leafwise.study.trees.rules import extract_rules, importance

# No single feature may rule a class out altogether.
LEAST_LIKELIHOOD = 1e-75
BATCH = 200


class Classifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._probabilities(self._unseen(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[best]
        return predicted

    def _probabilities(self, values: Floats) -> Floats:
        raise NotImplementedError


class C45Classifier(Classifier):
    """C4.5, release 8. `confidence=None` leaves the tree unpruned.

    Fitted, it has `tree_`, `rules_`, and in `feature_importances_` the paper's Eq. 4.
    """

    def __init__(
        self,
        *,
        confidence: float | None = CONFIDENCE,
        min_leaf: int = MIN_LEAF,
        levels: Sequence[int] | None = None,
    ) -> None:
        self.confidence, self.min_leaf, self.levels = confidence, min_leaf, levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training(X, y)
        self.tree_ = build_tree(
            values, labels, self.levels_, confidence=self.confidence, min_leaf=self.min_leaf
        )
        self.rules_ = extract_rules(self.tree_)
        if self.classes_.dtype.kind in "iu":
            # A rule names its class by the table's own code, which skips a class with no rows.
            codes = self.classes_.tolist()
            self.rules_ = [replace(rule, label=codes[rule.label]) for rule in self.rules_]
        self.feature_importances_ = importance(self.rules_, values.shape[1])
        return self

    def _probabilities(self, values: Floats) -> Floats:
        return self.tree_.probabilities(values)


class NaiveBayesClassifier(Classifier):
    """Naive Bayes for numbers of limited precision, nominal values and missing values.

    A number stands for an interval as wide as the mean gap between its feature's values. So,
    unlike in `GaussianNB`, a feature that is constant within a class does not swamp the others.
    """

    def __init__(self, *, levels: Sequence[int] | None = None) -> None:
        self.levels = levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training(X, y)
        self.log_prior_ = np.log(np.bincount(labels) + 1.0)
        self.nominal_: dict[int, Floats] = {}
        self.numeric_: dict[int, tuple[float, Floats, Floats]] = {}
        for column, levels in enumerate(self.levels_):
            known = ~np.isnan(values[:, column])
            numbers, of = values[known, column], labels[known]
            if levels:
                counts = np.ones((levels, len(self.classes_)))
                np.add.at(counts, (numbers.astype(int), of), 1)
                self.nominal_[column] = counts / counts.sum(axis=0)
            elif len(distinct := np.unique(numbers)) > 1:
                step = float(distinct[-1] - distinct[0]) / (len(distinct) - 1)
                self.numeric_[column] = (step, *self._normals(np.rint(numbers / step), of))
        return self

    def _normals(self, steps: Floats, labels: Ints) -> tuple[Floats, Floats]:
        classes = len(self.classes_)
        sizes = np.bincount(labels, minlength=classes)
        means = np.bincount(labels, steps, classes) / np.maximum(sizes, 1)
        squares = np.bincount(labels, (steps - means[labels]) ** 2, classes)
        deviations = np.sqrt(squares / np.maximum(sizes, 1))
        # A class with no known value borrows the whole table's distribution.
        means[sizes == 0], deviations[sizes == 0] = steps.mean(), steps.std()
        return means, np.maximum(deviations, 1 / 6)  # three deviations fill half a step

    def _probabilities(self, values: Floats) -> Floats:
        scores = np.tile(self.log_prior_, (len(values), 1))
        for column, shares in self.nominal_.items():
            known = np.isin(values[:, column], range(len(shares)))
            scores[known] += np.log(shares)[values[known, column].astype(int)]
        for column, (step, means, deviations) in self.numeric_.items():
            known = ~np.isnan(values[:, column])
            steps, places = np.unique(np.rint(values[known, column] / step), return_inverse=True)
            away = np.abs(steps[:, None] - means)
            mass = ndtr((0.5 - away) / deviations) - ndtr((-0.5 - away) / deviations)
            scores[known] += np.log(np.maximum(mass, LEAST_LIKELIHOOD))[places]
        probabilities: Floats = softmax(scores, axis=1)
        return probabilities


class _Coordinates:
    """Rows as points: numbers scaled, a missing one at the mean, an axis for a nominal value."""

    def __init__(self, values: Floats, levels: Sequence[int], *, by_range: bool) -> None:
        self.nominal = [(column, count) for column, count in enumerate(levels) if count]
        self.numeric = np.flatnonzero(np.equal(levels, 0))
        numbers = values[:, self.numeric]
        known = ~np.isnan(numbers)
        self.centre = np.nansum(numbers, axis=0) / np.maximum(known.sum(axis=0), 1)
        numbers = np.where(known, numbers, self.centre)
        ranges = np.ptp(numbers, axis=0)
        varies = ranges > 1e-12 * np.abs(self.centre)
        self.scale = np.where(varies, ranges if by_range else numbers.std(axis=0), np.inf)

    def __call__(self, values: Floats) -> Floats:
        numbers = np.nan_to_num((values[:, self.numeric] - self.centre) / self.scale)
        # Two nominal values lie as far apart as the ends of a number's range.
        axes = [(values[:, [c]] == np.arange(n)) * math.sqrt(0.5) for c, n in self.nominal]
        return np.hstack([numbers, *axes])


class NeighboursClassifier(Classifier):
    """The k nearest neighbours, with each feature scaled by its range in the training set."""

    def __init__(self, *, k: int = 1, levels: Sequence[int] | None = None) -> None:
        self.k, self.levels = k, levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training(X, y)
        self.coordinates_ = _Coordinates(values, self.levels_, by_range=True)
        self.model_ = KNeighborsClassifier(self.k, algorithm="brute")
        self.model_.fit(self.coordinates_(values), labels)
        return self

    def _probabilities(self, values: Floats) -> Floats:
        probabilities: Floats = self.model_.predict_proba(self.coordinates_(values))
        return probabilities


class PerceptronClassifier(Classifier):
    """A perceptron with one hidden layer, on standardised features, trained for about `updates`."""

    def __init__(
        self,
        *,
        hidden: int = 64,
        updates: int = 1500,
        random_state: int | None = 0,
        levels: Sequence[int] | None = None,
    ) -> None:
        self.hidden, self.updates, self.random_state = hidden, updates, random_state
        self.levels = levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training(X, y)
        self.coordinates_ = _Coordinates(values, self.levels_, by_range=False)
        self.model_ = MLPClassifier(
            (self.hidden,),
            learning_rate_init=0.01,
            alpha=0.01,
            max_iter=min(200, max(10, self.updates // math.ceil(len(values) / BATCH))),
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model_.fit(self.coordinates_(values).astype(np.float32), labels)
        return self

    def _probabilities(self, values: Floats) -> Floats:
        if len(self.classes_) == 1:
            return np.ones((len(values), 1))
        probabilities: Floats = self.model_.predict_proba(self.coordinates_(values))
        return probabilities


LEARNERS: dict[str, type[Classifier]] = {
    "nb": NaiveBayesClassifier,
    "mlp": PerceptronClassifier,
    "knn": NeighboursClassifier,
    "c45": C45Classifier,
}
