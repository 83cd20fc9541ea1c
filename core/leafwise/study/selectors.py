"""Feature selection by filter, wrapper and tree, as scikit-learn transformers."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import GroupKFold
from sklearn.utils.validation import check_is_fitted

from leafwise.arrays import Floats, Ints, Mask
from leafwise.errors import InputError
from leafwise.study.classifiers import NeighboursClassifier
from leafwise.study.estimator import TableEstimator
from leafwise.study.selection import filters
from leafwise.study.selection.best_first import PATIENCE, Subset, best_first_search
from leafwise.study.selection.discretisation import Discretised
from leafwise.study.trees.c45 import CONFIDENCE, MIN_LEAF, build_tree
from leafwise.study.trees.rules import by_score, extract_rules, importance


class Selector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    """Fitted, it has the chosen columns in `selected_`, best or earliest first."""

    selected_: Ints

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


def _top(scores: Floats, k: int | None) -> Ints:
    if k is not None and k < 1:
        raise InputError(f"k must be at least 1, not {k}.")
    return by_score(scores)[: np.count_nonzero(scores > 1e-10) if k is None else k]


class CFSSelector(Selector):
    """Correlation-based feature selection with best-first search, on MDL intervals."""

    def __init__(
        self,
        *,
        locally_predictive: bool = True,
        patience: int = PATIENCE,
        levels: Sequence[int] | None = None,
    ) -> None:
        self.locally_predictive, self.patience, self.levels = locally_predictive, patience, levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = Discretised(*self._training(X, y), self.levels_)
        self.selected_ = filters.cfs(
            table, locally_predictive=self.locally_predictive, patience=self.patience
        )
        return self


class RankingSelector(Selector):
    """The best `k` features by "infogain" or "correlation"; by default, all that score above 0."""

    def __init__(
        self, *, by: str = "infogain", k: int | None = None, levels: Sequence[int] | None = None
    ) -> None:
        self.by, self.k, self.levels = by, k, levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training(X, y)
        if self.by == "infogain":
            self.scores_ = filters.information_gain(Discretised(values, labels, self.levels_))
        elif self.by == "correlation":
            self.scores_ = filters.correlation(values, labels, self.levels_)
        else:
            raise InputError(f"Rank by 'infogain' or 'correlation', not {self.by!r}.")
        self.selected_ = _top(self.scores_, self.k)
        return self


class TreeSelector(Selector):
    """The best `k` features by the paper's Eq. 4; by default, all that some rule uses."""

    def __init__(
        self,
        *,
        k: int | None = None,
        confidence: float | None = CONFIDENCE,
        min_leaf: int = MIN_LEAF,
        levels: Sequence[int] | None = None,
    ) -> None:
        self.k, self.confidence, self.min_leaf, self.levels = k, confidence, min_leaf, levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training(X, y)
        tree = build_tree(
            values, labels, self.levels_, confidence=self.confidence, min_leaf=self.min_leaf
        )
        self.scores_ = importance(extract_rules(tree), values.shape[1])
        self.selected_ = _top(self.scores_, self.k)
        return self


class WrapperSelector(Selector):
    """Best-first search for the features on which a classifier cross-validates best.

    The classifier is 1-NN unless `estimator` gives another. With `feature_classes`, a label for
    each column, whole classes join the subset. To bound the cost, the search sees a sample of
    `max_rows` rows and, of single features, the `pool` with most information gain.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        feature_classes: Sequence[Hashable] | None = None,
        folds: int = 5,
        patience: int = PATIENCE,
        max_rows: int | None = 2000,
        pool: int | None = 50,
        random_state: int | None = 0,
        levels: Sequence[int] | None = None,
    ) -> None:
        self.estimator, self.feature_classes, self.folds = estimator, feature_classes, folds
        self.patience, self.max_rows, self.pool = patience, max_rows, pool
        self.random_state, self.levels = random_state, levels

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with the same entry in `groups` stay in one fold."""
        values, labels = self._training(X, y)
        units = self._units(values, labels)
        rows = np.random.default_rng(self.random_state).permutation(len(values))[: self.max_rows]
        together = rows if groups is None else np.asarray(groups)[rows]
        if (distinct := len(np.unique(together))) < 2:
            raise InputError("The wrapper cannot cross-validate 1 sample or group; it needs two.")
        splitter = GroupKFold(
            min(self.folds, distinct), shuffle=True, random_state=self.random_state
        )
        folds = [(rows[a], rows[b]) for a, b in splitter.split(rows, groups=together)]

        @cache
        def accuracy(subset: frozenset[int]) -> float:
            columns = np.sort(np.concatenate([units[unit] for unit in subset]))
            model = NeighboursClassifier() if self.estimator is None else clone(self.estimator)
            if isinstance(model, TableEstimator):
                model.levels = [self.levels_[column] for column in columns]
            right = 0
            for train, test in folds:
                model.fit(values[np.ix_(train, columns)], labels[train])
                right += np.sum(model.predict(values[np.ix_(test, columns)]) == labels[test])
            return right / len(rows)

        def extend(subset: Subset) -> Floats:
            return np.array([accuracy(frozenset((*subset, unit))) for unit in range(len(units))])

        best = best_first_search(extend, self.patience)
        self.selected_ = np.concatenate([units[unit] for unit in best])
        self.accuracy_ = float(accuracy(frozenset(best)))
        return self

    def _units(self, values: Floats, labels: Ints) -> list[Ints]:
        """The sets of columns that join the subset together."""
        features = values.shape[1]
        if (owners := self.feature_classes) is not None:
            if len(owners) != features:
                raise InputError(f"feature_classes has {len(owners)} entries; X, {features}.")
            return [np.flatnonzero([o == owner for o in owners]) for owner in dict.fromkeys(owners)]
        columns = np.arange(features)
        if self.pool is not None and features > self.pool:
            gains = filters.information_gain(Discretised(values, labels, self.levels_))
            columns = np.sort(_top(gains, self.pool))
        return list(columns[:, None])
