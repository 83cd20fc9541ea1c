"""What the classifiers and selectors share: checking their input as scikit-learn expects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator of tables in which NaN is a missing value.

    `levels` gives each column's number of nominal values, coded from 0, or 0 for a numeric column.
    Left as None, it makes every column numeric.
    """

    levels: Sequence[int] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        values, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_: NDArray[Any]
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.levels_ = [0] * values.shape[1] if self.levels is None else list(self.levels)
        if len(self.levels_) != values.shape[1]:
            raise InputError(f"levels has {len(self.levels_)} entries; X, {values.shape[1]}.")
        for column in np.flatnonzero(self.levels_):
            codes = values[:, column]
            if not np.isin(codes[~np.isnan(codes)], range(self.levels_[column])).all():
                last = self.levels_[column] - 1
                raise InputError(f"Nominal column {column} must hold whole numbers, 0 to {last}.")
        return values, labels

    def _unseen(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values: Floats = validate_data(
            self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        return values
