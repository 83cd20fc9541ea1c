"""Entropy in bits, arranged so that a cut's cost does not grow with the number of classes."""

import numpy as np

from leafwise.arrays import Floats, Ints

_TINY = np.finfo(float).tiny


def xlogx(x: Floats | Ints | float) -> Floats:
    """x · log2(x), with 0 · log 0 taken as 0."""
    product: Floats = np.multiply(x, np.log2(np.maximum(x, _TINY)))
    return product


def information(counts: Floats | Ints) -> Floats:
    """The entropy of the counts along the last axis, times their sum."""
    bits: Floats = xlogx(counts.sum(axis=-1)) - xlogx(counts).sum(axis=-1)
    return bits


def cut_information(labels: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """For a cut after each case: the weight to its left, and the information left in both sides.

    Each row of `labels` holds the same cases in another order. `weights` has that shape too, or
    is a single row of equal weights. The cut after the last case gives the uncut information.
    """
    # Moving a case across the cut changes only its own class's x·log(x) term on each side.
    by_class = np.argsort(labels, axis=1, kind="stable")
    sizes = np.bincount(labels[0])
    ends = np.cumsum(sizes)
    rows = np.arange(len(labels))[:, None]
    own = weights if len(weights) == 1 and len(labels) > 1 else weights[rows, by_class]
    running = np.zeros((len(own), own.shape[1] + 1))
    np.cumsum(own, axis=1, out=running[:, 1:])
    left = running[:, 1:] - running[:, np.repeat(ends - sizes, sizes)]
    right = running[:, np.repeat(ends, sizes)] - running[:, 1:]
    steps = np.empty(labels.shape)
    steps[rows, by_class] = xlogx(left) - xlogx(left - own) + xlogx(right) - xlogx(right + own)
    uncut = xlogx(running[:, ends] - running[:, ends - sizes]).sum(axis=1, keepdims=True)
    below = np.cumsum(weights, axis=1)
    sides = xlogx(below) + xlogx(below[:, -1:] - below)
    return below, (sides - uncut) - np.cumsum(steps, axis=1)
