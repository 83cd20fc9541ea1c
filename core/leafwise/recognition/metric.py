"""A metric fitted to a library: what varies within a species counts for little."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from leafwise.arrays import Floats, Ints
from leafwise.recognition.vectors import Vectors, widen

RANK = 128
SHRINKAGE = 0.3
PRIOR_LEAVES = 8  # how many leaves the assumed spreads are worth
PRIOR_WITHIN = 0.4  # the assumed share of a feature's variance that lies within species
_EXTRA_DIRECTIONS = 192


@dataclass(frozen=True)
class Metric:
    """An affine map to at most RANK coordinates, with unit spread within a species."""

    projection: Vectors
    offset: Floats

    def place(self, features: Floats) -> tuple[Floats, Floats]:
        """Each row's direction, and the length that it was divided by."""
        points = features @ widen(self.projection) - self.offset
        # A small library spans few directions. Counting the missing ones at their expected
        # length keeps its cosines from all being near 1 or −1.
        lengths = np.sqrt((points**2).sum(axis=1) + (RANK - len(self.offset)) + 1e-6)
        return points / lengths[:, None], lengths


def fit_metric(
    features: Floats, species: Ints, weights: Floats, prior_spread: Floats, emphasis: Floats
) -> Metric:
    """Regularised linear discriminants of the weighted rows.

    `prior_spread` stands in for each feature's deviation while there are few rows, and `emphasis`
    scales the standardised features; zero drops one.
    """
    count = len(features)
    weights = (weights / weights.sum()).astype(np.float32)
    centre = weights @ features
    standard = features - centre
    variance = count * (weights @ standard**2) + PRIOR_LEAVES * prior_spread**2
    scale = (emphasis / np.sqrt(variance / (count + PRIOR_LEAVES))).astype(np.float32)
    standard *= scale

    labels = np.unique(species, return_inverse=True)[1]
    means = group_means(standard, labels, weights)
    residuals = (standard - means[labels]) * np.sqrt(weights)[:, None]
    freedom = count - len(means)
    within = count * float((residuals**2).sum()) + PRIOR_LEAVES * PRIOR_WITHIN * (emphasis**2).sum()
    ridge = SHRINKAGE * within / (freedom + PRIOR_LEAVES) / np.count_nonzero(emphasis)
    residuals *= np.sqrt((1 - SHRINKAGE) * count / (freedom + PRIOR_LEAVES))

    # With few species, single leaves fill the other directions: new species will need them.
    targets = means
    if len(means) < RANK:
        chosen = np.unique(np.linspace(0, count - 1, _EXTRA_DIRECTIONS).astype(int))
        targets = np.vstack([means, 0.2 * standard[chosen]])
    solved = _solve_scatter(residuals, float(ridge), targets.T)
    strengths, mixes = np.linalg.eigh((targets @ solved).astype(np.float64))
    kept = np.flatnonzero(strengths > 1e-4 * max(strengths[-1], 1.0))[-RANK:]
    directions = solved @ (mixes[:, kept] / np.sqrt(strengths[kept]))
    projection = (scale[:, None] * directions).astype(np.float16)
    return Metric(projection, centre @ widen(projection))


def group_means(rows: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean row of each label, for labels from 0 without gaps."""
    from scipy.sparse import csr_array

    shares = (weights / np.bincount(labels, weights)[labels]).astype(np.float32)
    return np.asarray(csr_array((shares, (labels, np.arange(len(labels))))) @ rows)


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
