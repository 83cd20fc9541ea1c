"""A metric fitted to a library: what varies within a species counts for little."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from leafwise.arrays import Floats, Ints
from leafwise.index.halves import widen
from leafwise.models.channels import Channel
from leafwise.models.layout import Vectors

PRIOR_LEAVES = 8  # how many leaves the assumed spreads are worth
PRIOR_WITHIN = 0.4  # the assumed share of a feature's variance that lies within species
_SPARE_LEAVES = 192
_SPARE_WEIGHT = 0.2


@dataclass(frozen=True)
class Metric:
    """An affine map to a few coordinates, with about unit spread within a species."""

    projection: Vectors
    offset: Floats
    missing: int  # how many coordinates fewer than the channel's rank

    def place(self, features: Floats) -> tuple[Floats, Floats]:
        """Each row's direction, and the length that it was divided by."""
        points = features @ widen(self.projection) - self.offset
        # A small library spans few directions. Counting the missing ones at their expected
        # length keeps its cosines from all being near 1 or −1.
        lengths = np.sqrt((points**2).sum(axis=1) + self.missing + 1e-6)
        return points / lengths[:, None], lengths


def fit_metric(
    channel: Channel,
    features: Floats,
    species: Ints,
    weights: Floats,
    resolutions: Floats,
    emphasis: Floats,
) -> Metric:
    """Regularised linear discriminants of the weighted rows.

    `emphasis` scales the standardised features; zero drops one.
    """
    count, tuned = len(features), channel.tuned
    weights = (weights / weights.sum()).astype(np.float32)
    centre = weights @ features
    standard = features - centre
    variance = count * (weights @ standard**2) + PRIOR_LEAVES * channel.prior_spread(centre) ** 2
    scale = (emphasis / np.sqrt(variance / (count + PRIOR_LEAVES))).astype(np.float32)
    standard *= scale

    labels = np.unique(species, return_inverse=True)[1]
    means = group_means(standard, labels, weights)
    # With few species, single leaves fill the other directions: new species will need them.
    spare = standard[: _SPARE_LEAVES if len(means) < tuned.rank else 0]
    targets = np.vstack([means, _SPARE_WEIGHT * spare])

    residuals = standard
    residuals -= means[labels]
    drift = tuned.resolution_range * _resolution_drift(residuals, labels, weights, resolutions)
    residuals *= np.sqrt(count * weights)[:, None]
    freedom = count - len(means) + PRIOR_LEAVES
    within = np.vdot(residuals, residuals) + PRIOR_LEAVES * PRIOR_WITHIN * (emphasis**2).sum()
    ridge = tuned.shrinkage * within / freedom / np.count_nonzero(emphasis)
    residuals *= ((1 - tuned.shrinkage) / freedom) ** 0.5
    solved = _solve_scatter(np.vstack([residuals, drift]), float(ridge), targets.T)

    strengths, mixes = np.linalg.eigh((targets @ solved).astype(np.float64))
    kept = np.flatnonzero(strengths > 1e-5 * max(strengths[-1], 10.0))[-tuned.rank :]
    strengths, mixes = strengths[kept], mixes[:, kept]
    stretch = (strengths / (np.median(strengths) if len(kept) else 1)) ** tuned.strong_directions
    directions = solved @ (mixes * stretch / np.sqrt(strengths)).astype(np.float32)
    projection = (scale[:, None] * directions).astype(np.float16)
    return Metric(projection, centre @ widen(projection), tuned.rank - len(kept))


def group_means(rows: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean row of each label, for labels from 0 without gaps."""
    shares = (weights / np.bincount(labels, weights)[labels]).astype(np.float32)
    return np.asarray(sparse.csr_array((shares, (labels, np.arange(len(labels))))) @ rows)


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
