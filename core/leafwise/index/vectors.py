"""Arithmetic on descriptors, which are stored as float16."""

from typing import Any

import cv2
import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from leafwise.arrays import Floats, Ints
from leafwise.models.descriptor import Vectors

_ROWS_AT_ONCE = 256  # which stay in the processor's cache


def widen(vectors: Vectors) -> Floats:
    """Rows as float32. OpenCV converts with the processor's instructions, and NumPy does not."""
    if vectors.size < 1024:  # OpenCV would take a tiny array for a scalar
        return vectors.astype(np.float32)
    return np.asarray(cv2.add(vectors, np.zeros(4), dtype=cv2.CV_32F), np.float32)


def unit(rows: Floats, padding: float = 1e-18) -> Floats:
    """Each row over its length. `padding` is added to the square of that."""
    return np.asarray(rows / np.sqrt(np.einsum("...j,...j", rows, rows) + padding)[..., None])


def group_means(rows: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean row of each label, for labels from 0 without gaps."""
    shares = (weights / np.bincount(labels, weights)[labels]).astype(np.float32)
    return np.asarray(sparse.csr_array((shares, (labels, np.arange(len(labels))))) @ rows)


class Arithmetic:
    """What scorers compute with, beside `+`, `-`, `*` and `@`.

    A pack runs the same scorers with a subclass, whose values are the nodes of an ONNX graph.
    """

    def matrix(self, rows: Vectors) -> Any:
        return widen(rows)

    def products(self, rows: Vectors, vector: Any) -> Any:
        """Of each row with the vector, without a float32 copy of them all."""
        starts = range(0, max(len(rows), 1), _ROWS_AT_ONCE)
        return np.concatenate([widen(rows[at : at + _ROWS_AT_ONCE]) @ vector for at in starts])

    def unit(self, rows: Any, padding: float = 1e-18) -> Any:
        return unit(rows, padding)

    def exp(self, values: Any) -> Any:
        return np.exp(values)

    def top(self, values: Any, count: int) -> Any:
        """The places of the largest."""
        return np.argpartition(values, -count)[-count:]

    def solve(self, gram: Any, ridge: float, targets: Any) -> Any:
        """(gram + ridge · I)⁻¹ · targets."""
        gram[np.diag_indices_from(gram)] += ridge
        return lapack.sposv(gram.T, targets, overwrite_a=True)[1]

    def totals(self, values: Any, places: Any, count: int) -> Any:
        """Of the values at each of `count` places."""
        return np.bincount(places, values, count)

    def largest(self, values: Any, places: Any, count: int) -> Any:
        """Of the values at each place, and at least 0."""
        found = np.zeros(count, np.float32)
        np.maximum.at(found, places, values)
        return found


NUMPY = Arithmetic()
