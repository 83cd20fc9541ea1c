"""A metric fitted to a library: what varies within a species counts for little."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from leafwise.arrays import Floats, Ints
from leafwise.index.vectors import NUMPY, Arithmetic, group_means, widen
from leafwise.models.descriptor import Vectors

PRIOR_LEAVES = 8  # how many leaves the assumed spreads are worth
PRIOR_WITHIN = 0.4  # the assumed share of a feature's variance that lies within species
RANK = 160  # the most directions that a metric keeps
_SPARE_LEAVES = 192
_SPARE_WEIGHT = 0.2
_RESOLUTION_RANGE = 1.5  # how far the logarithm of a stranger's resolution may stray


@dataclass(frozen=True)
class Metric:
    """An affine map to a few coordinates, with about unit spread within a species."""

    projection: Vectors
    offset: Floats

    @property
    def missing(self) -> float:
        """The squared length that a point would have in the directions that the metric lacks.

        A small library spans few directions. Counting the others keeps its cosines from all being
        near 1 or −1.
        """
        return RANK - len(self.offset) + 1e-6

    def place(self, features: Any, by: Arithmetic = NUMPY) -> Any:
        """The direction of each row, or of one."""
        return by.unit(features @ by.matrix(self.projection) - self.offset, self.missing)


def fit_metric(
    features: Floats,
    labels: Ints,
    weights: Floats,
    resolutions: Floats,
    spread: Floats,
    emphasis: Floats,
    shrinkage: float,
) -> Metric:
    """Regularised linear discriminants of the weighted rows, whose labels run from 0.

    `spread` is each feature's assumed deviation. `emphasis` scales the standardised features, and
    zero drops one. `shrinkage` takes the covariance within species towards a sphere.
    """
    count = len(features)
    weights = (weights / weights.sum()).astype(np.float32)
    centre = weights @ features
    standard = features - centre
    variance = count * (weights @ standard**2) + PRIOR_LEAVES * spread**2
    scale = (emphasis / np.sqrt(variance / (count + PRIOR_LEAVES))).astype(np.float32)
    standard *= scale

    means = group_means(standard, labels, weights)
    # With few species, single leaves fill the other directions: new species will need them.
    spare = standard[: _SPARE_LEAVES if len(means) < RANK else 0]
    targets = np.vstack([means, _SPARE_WEIGHT * spare])

    residuals = standard
    residuals -= means[labels]
    drift = _RESOLUTION_RANGE * _resolution_drift(residuals, labels, weights, resolutions)
    residuals *= np.sqrt(count * weights)[:, None]
    freedom = count - len(means) + PRIOR_LEAVES
    within = np.vdot(residuals, residuals) + PRIOR_LEAVES * PRIOR_WITHIN * (emphasis**2).sum()
    ridge = shrinkage * within / freedom / np.count_nonzero(emphasis)
    residuals *= ((1 - shrinkage) / freedom) ** 0.5
    solved = _solve_scatter(np.vstack([residuals, drift]), float(ridge), targets.T)

    strengths, mixes = np.linalg.eigh((targets @ solved).astype(np.float64))
    kept = np.flatnonzero(strengths > 1e-5 * max(strengths[-1], 10.0))[-RANK:]
    directions = solved @ (mixes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32)
    # A single photo gives no direction, and an empty matrix is no operand in a pack's graph.
    directions = directions if len(kept) else np.zeros((len(scale), 1), np.float32)
    projection = (scale[:, None] * directions).astype(np.float16)
    return Metric(projection, centre @ widen(projection))


def _resolution_drift(
    residuals: Floats, labels: Ints, weights: Floats, resolutions: Floats
) -> Floats:
    """How the features move when a leaf is seen larger, per unit of its resolution's logarithm.

    A collection shot from one distance shows its small-leaved species blurred, and a photo taken
    closer would otherwise be matched to the large-leaved ones.
    """
    change = resolutions - group_means(resolutions[:, None], labels, weights)[labels, 0]
    slope = (weights * change) @ residuals / (weights @ change**2 + 0.01 + 1 / len(change))
    return np.asarray(slope, np.float32)


def _solve_scatter(residuals: Floats, ridge: float, targets: Floats) -> Floats:
    """(RᵀR + ridge · I)⁻¹ · targets, through whichever of RᵀR and RRᵀ is smaller."""
    few = len(residuals) < residuals.shape[1]
    scatter = residuals @ residuals.T if few else residuals.T @ residuals
    scatter[np.diag_indices_from(scatter)] += ridge
    factor = linalg.cho_factor(scatter.T, overwrite_a=True, check_finite=False)
    if not few:
        return np.asarray(linalg.cho_solve(factor, targets, check_finite=False))
    explained = residuals.T @ linalg.cho_solve(factor, residuals @ targets, check_finite=False)
    return np.asarray((targets - explained) / ridge)
