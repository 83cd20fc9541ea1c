"""The paper's classifier: species ranked by their nearest leaf (Reul et al. 2016, §6.3, §8.3.1)."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from leafwise.arrays import Floats, Ints

_MOST_MEGABYTES = 64  # of distances at once, unless scikit-learn's `working_memory` is lower
_CONSTANT = 1e-12  # a narrower range is rounding error


class NearestLeaf(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """1-NN by Euclidean distance, each feature scaled to [0, 1] by its range in training.

    A feature that is constant in training is ignored, as in Weka.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        # Sorted by species, so that one pass finds the nearest leaf of each.
        self.order_ = np.argsort(codes, kind="stable")
        self.starts_ = np.searchsorted(codes[self.order_], np.arange(len(self.classes_)))
        self.low_ = values.min(axis=0)
        self.scale_ = _reciprocal(np.ptp(values, axis=0))
        self.leaves_ = (values[self.order_] - self.low_) * self.scale_
        return self

    def distances(self, X: ArrayLike) -> Floats:
        """The distance from each row to the nearest leaf of each of `classes_`."""
        return np.concatenate([distances for distances, _ in self.search(X)])

    def rank(self, X: ArrayLike, top: int = 5) -> NDArray[Any]:
        """The `top` nearest distinct species of each row; fewer if fewer are known."""
        return np.asarray(self.classes_[self.distances(X).argsort(axis=1, kind="stable")[:, :top]])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        nearest = self.distances(X).argmin(axis=1)
        return np.asarray(self.classes_[nearest])

    def decision_function(self, X: ArrayLike) -> Floats:
        """Negated distances; with two classes, scikit-learn's single column."""
        scores = -self.distances(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def search(self, X: ArrayLike) -> Iterator[tuple[Floats, Ints]]:
        """For some rows at a time: the distances by species, and the nearest training row."""
        check_is_fitted(self)
        queries = (validate_data(self, X, dtype=np.float64, reset=False) - self.low_) * self.scale_
        norms = np.einsum("ij,ij->i", self.leaves_, self.leaves_)
        for part in self._parts(len(queries)):
            yield self._by_species(self._squared(queries[part], norms))

    def search_left_out(self, groups: Ints) -> Iterator[tuple[Floats, Ints]]:
        """`search` for each training row, exactly as if the fit had never seen its group."""
        leaves, groups = self.leaves_, np.asarray(groups)[self.order_]
        norms = np.einsum("ij,ij->i", leaves, leaves)
        weights = self._weights_without_extremes(groups)
        squares = leaves**2
        places = np.argsort(self.order_)
        for part in self._parts(len(leaves)):
            queries, own = leaves[places[part]], groups[places[part]]
            squared = self._squared(queries, norms)
            if rescaled := [row for row, group in enumerate(own) if group in weights]:
                weight = np.array([weights[own[row]] for row in rescaled])
                weighted = weight * queries[rescaled]
                squared[rescaled] = (
                    weight @ squares.T
                    - 2 * weighted @ leaves.T
                    + (weighted * queries[rescaled]).sum(axis=1, keepdims=True)
                )
            squared[own[:, None] == groups] = np.inf
            yield self._by_species(squared)

    def _weights_without_extremes(self, groups: Ints) -> dict[int, Floats]:
        """Only a group that holds a feature's least or greatest value changes the scaling."""
        weights: dict[int, Floats] = {}
        for feature, column in enumerate(self.leaves_.T):
            for group in {groups[column.argmin()], groups[column.argmax()]}:
                rest = column[groups != group]
                span = np.ptp(rest) if rest.size else 0.0
                if span < np.ptp(column):
                    weight = weights.setdefault(group, np.ones(self.n_features_in_))
                    weight[feature] = _reciprocal(np.array(span)) ** 2
        return weights

    def _parts(self, count: int) -> Iterator[slice]:
        megabytes = min(_MOST_MEGABYTES, get_config()["working_memory"])
        step = max(1, int(megabytes * 1e6 / 8 / len(self.leaves_)))
        return (slice(start, start + step) for start in range(0, count, step))

    def _squared(self, queries: Floats, norms: Floats) -> Floats:
        squared: Floats = (-2 * queries) @ self.leaves_.T
        squared += norms
        squared += (queries**2).sum(axis=1, keepdims=True)
        return squared

    def _by_species(self, squared: Floats) -> tuple[Floats, Ints]:
        nearest = np.minimum.reduceat(squared, self.starts_, axis=1)
        return np.sqrt(np.maximum(nearest, 0)), self.order_[squared.argmin(axis=1)]


def _reciprocal(spans: Floats) -> Floats:
    return np.asarray(1 / np.where(spans > _CONSTANT, spans, np.inf))
