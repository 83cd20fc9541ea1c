"""The choice of a node's test: Quinlan (1993), chapters 2 and 3, and Quinlan (1996)."""

from collections.abc import Sequence

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.study.trees.entropy import cut_information, information, xlogx
from leafwise.study.trees.tree import TIE, Cases

# Each side of a numeric cut needs a tenth of the cases per class, but never more than 25.
SIDE_SHARE, SIDE_CAP = 0.1, 25
# A nominal feature with this many values per case is left out of the average gain.
MANY_VALUES = 0.3
GAIN_SLACK = 1e-3
# C4.5 never cuts between values this close. The share keeps features of a tiny scale usable.
RESOLUTION, RESOLUTION_SHARE = 1e-5, 1e-3
# Cells searched at once: enough to hide NumPy's overhead, few enough to stay in the CPU's cache.
BLOCK = 1 << 16


class SplitSearch:
    """Finds the best test for any subset of one table's rows."""

    def __init__(
        self, values: Floats, labels: Ints, classes: int, levels: Sequence[int], min_leaf: float
    ) -> None:
        self.values, self.classes, self.min_leaf = values, classes, min_leaf
        self.levels = np.asarray(levels, dtype=int)
        # NumPy sorts integers of one or two bytes in linear time, so sort ranks, not values.
        self.labels = labels.astype(np.min_scalar_type(classes))
        self.numeric = np.flatnonzero(self.levels == 0)
        self.nominal = np.flatnonzero(self.levels)
        self.ranks, self.reach = _ranks(values, self.numeric)
        self.unknown = self.reach.shape[1] - 1
        self.incomplete = self.ranks.max(initial=0) == self.unknown
        self.crowded = (self.reach != np.arange(self.unknown + 1)).any()
        many = self.levels >= MANY_VALUES * len(values)
        self.averaged = ~many | many.all()

    def best(self, cases: Cases) -> tuple[int, float | None] | None:
        """The feature and threshold with the best gain ratio among those of average gain."""
        gains, split_bits = np.full(len(self.levels), -1.0), np.ones(len(self.levels))
        edges = np.zeros((len(self.levels), 2), dtype=int)
        step = max(1, BLOCK // len(cases.rows))
        for start in range(0, len(self.numeric), step):
            block = slice(start, start + step)
            columns = self.numeric[block]
            gains[columns], split_bits[columns], edges[columns] = self._cuts(block, cases)
        for column in self.nominal.tolist():
            gains[column], split_bits[column] = self._branches(column, cases)
        possible = gains >= 0
        counted = gains[possible & self.averaged]
        if not len(counted):
            return None
        eligible = possible & (gains >= counted.mean() - GAIN_SLACK)
        ratios = np.where(eligible, gains / np.maximum(split_bits, TIE), 0)
        if ratios.max() <= TIE:
            return None
        feature = int(np.argmax(ratios >= ratios.max() - TIE))
        return feature, None if self.levels[feature] else self._threshold(feature, edges[feature])

    def _cuts(self, block: slice, cases: Cases) -> tuple[Floats, Floats, Ints]:
        """Each feature's best cut: its gain (or -1), its split information, the rows beside it."""
        ranks = self.ranks[block].take(cases.rows, axis=1)
        order = np.argsort(ranks, axis=1, kind="stable")
        each = np.arange(len(ranks))
        ranks = ranks[each[:, None], order]
        reach = self.reach[block][each[:, None], ranks] if self.crowded else ranks
        distinct = ranks[:, 1:] > reach[:, :-1]
        total = cases.weights.sum()
        if self.incomplete:
            present = ranks != self.unknown
            weights = cases.weights[order] * present
            distinct &= present[:, 1:]
        else:
            weights = cases.weights[None, :]
        below, left_over = cut_information(self.labels[cases.rows][order], weights)
        known = below[:, -1:]
        side = np.maximum(np.minimum(SIDE_SHARE * known / self.classes, SIDE_CAP), self.min_leaf)
        allowed = distinct & (np.minimum(below, known - below)[:, :-1] >= side - TIE)
        remaining = np.where(allowed, left_over[:, :-1], np.inf)
        least = remaining.min(axis=1)
        cut = np.argmax(remaining <= least[:, None] + TIE, axis=1)
        # Release 8 charges a numeric test the bits that name its cut among those tried.
        penalty = np.log2(np.maximum(allowed.sum(axis=1), 1))
        gains = (left_over[:, -1] - least - penalty) / total
        left = below[each % len(below), cut]
        split_bits = xlogx(total) - xlogx(left) - xlogx(known[:, 0] - left)
        split_bits = (split_bits - xlogx(total - known[:, 0])) / total
        edges = cases.rows[order[each[:, None], cut[:, None] + (0, 1)]]
        return np.where(gains > TIE, gains, -1), split_bits, edges

    def _branches(self, column: int, cases: Cases) -> tuple[float, float]:
        """The gain (or -1) and split information of a nominal feature."""
        levels = self.levels[column]
        codes = np.nan_to_num(self.values[cases.rows, column], nan=levels).astype(int)
        cells = codes * self.classes + self.labels[cases.rows]
        table = np.bincount(cells, cases.weights, (levels + 1) * self.classes)
        table = table.reshape(levels + 1, self.classes)
        sizes, known = table.sum(axis=1), table[:-1]
        if np.count_nonzero(sizes[:-1] >= self.min_leaf - TIE) < 2:
            return -1, 1
        gain = information(known.sum(axis=0)) - information(known).sum()
        return max(float(gain / sizes.sum()), 0), float(information(sizes) / sizes.sum())

    def _threshold(self, feature: int, edge: Ints) -> float:
        """The largest value in the whole table that does not pass the middle of the cut."""
        column = self.values[:, feature]
        low, high = column[edge]
        middle = low + (high / 2 - low / 2) * (1 + TIE)
        return float(column[column <= middle].max() if middle < high else low)


def _ranks(values: Floats, columns: Ints) -> tuple[Ints, Ints]:
    """Each column's ranks, and for each rank the highest one too close to be cut from it.

    The last rank of the second array stands for an unknown value.
    """
    kind = np.min_scalar_type(len(values))
    ranks = np.zeros((len(columns), len(values)), dtype=kind)
    reach = np.tile(np.arange(len(values) + 1, dtype=kind), (len(columns), 1))
    unknown = 0
    for row, column in enumerate(columns):
        numbers = np.ascontiguousarray(values[:, column])
        known = ~np.isnan(numbers)
        distinct, ranks[row, known] = np.unique(numbers[known], return_inverse=True)
        ranks[row, ~known] = len(values)
        if len(distinct):
            resolution = min(RESOLUTION, RESOLUTION_SHARE * (distinct[-1] - distinct[0]))
            reach[row, : len(distinct)] = distinct.searchsorted(distinct + resolution, "right") - 1
        unknown = max(unknown, len(distinct))
    kind = np.min_scalar_type(unknown)
    return np.minimum(ranks, unknown).astype(kind), reach[:, : unknown + 1].astype(kind)
