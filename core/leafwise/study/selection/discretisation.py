"""Numbers into intervals, by the MDL criterion of Fayyad and Irani (1993)."""

import math
from collections.abc import Sequence

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.study.trees.entropy import cut_information, information, xlogx
from leafwise.study.trees.tree import TIE


def cut_points(numbers: Floats, labels: Ints) -> list[float]:
    """The cuts that each save more bits than they cost, in rising order."""
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    numbers, labels = numbers[order], labels[order].astype(np.min_scalar_type(labels.max()))
    cuts = []
    stack = [(0, len(numbers))]
    while stack:
        start, end = stack.pop()
        gaps = np.flatnonzero(np.diff(numbers[start:end]))
        if not len(gaps):
            continue
        _, (remaining,) = cut_information(labels[None, start:end], np.ones((1, end - start)))
        best = gaps[np.argmax(remaining[gaps] <= remaining[gaps].min() + TIE)]
        cut = start + int(best) + 1
        cost = math.log2(len(gaps)) + _description(labels[start:end], cut - start)
        if remaining[-1] - remaining[best] > max(cost, TIE):
            cuts.append(float(numbers[cut - 1] / 2 + numbers[cut] / 2))
            stack += [(start, cut), (cut, end)]
    return sorted(cuts)


def _description(labels: Ints, cut: int) -> float:
    """Fayyad and Irani's delta: the bits that name the classes on each side of a cut."""
    counts = [np.bincount(part) for part in (labels, labels[:cut], labels[cut:])]
    whole, left, right = (np.count_nonzero(c) * information(c) / c.sum() for c in counts)
    return math.log2(3 ** int(np.count_nonzero(counts[0])) - 2) - float(whole - left - right)


class Discretised:
    """A table as codes, in which every feature is nominal and has one more code for missing."""

    def __init__(self, values: Floats, labels: Ints, levels: Sequence[int]) -> None:
        self.labels = labels
        self.features = values.shape[1]
        codes, sizes, useful = [], [], []
        for column, count in enumerate(levels):
            numbers = np.ascontiguousarray(values[:, column])
            known = ~np.isnan(numbers)
            if not count:
                numbers = np.searchsorted(cut_points(numbers, labels), numbers).astype(float)
            distinct, places = np.unique(numbers[known], return_inverse=True)
            if len(distinct) > 1:
                codes.append(np.full(len(values), len(distinct), np.min_scalar_type(len(distinct))))
                codes[-1][known] = places
                sizes.append(len(distinct) + 1)
                useful.append(column)
        # A feature that falls in one interval tells nothing, and most of a wide table's do.
        self.useful = np.array(useful, dtype=int)
        self.codes = np.array(codes).reshape(len(useful), len(values))
        self.sizes = np.array(sizes, dtype=int)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def with_class(self) -> tuple[Floats, Floats]:
        """Each useful feature's information gain and symmetric uncertainty with the class."""
        return self._association(self.labels, int(self.labels.max()) + 2)

    def with_feature(self, place: int) -> Floats:
        """Each useful feature's symmetric uncertainty with one of them."""
        return self._association(self.codes[place], int(self.sizes[place]))[1]

    def _association(self, other: Ints, size: int) -> tuple[Floats, Floats]:
        if not len(self.useful):
            return np.zeros(0), np.zeros(0)
        # The contingency tables of all features, one below the other.
        other = other.astype(np.intp)
        cells = (
            np.bincount(codes * np.intp(size) + other, minlength=rows * size)
            for codes, rows in zip(self.codes, self.sizes, strict=True)
        )
        tables = self._share_out_missing(np.concatenate(list(cells)).reshape(-1, size))
        whole = xlogx(self._each(tables.sum(axis=1)))
        own = whole - self._each(xlogx(tables.sum(axis=1)))
        others = information(self._each(tables))
        shared = np.maximum(own + others - (whole - self._each(xlogx(tables).sum(axis=1))), 0)
        return shared / len(other), 2 * shared / np.maximum(own + others, TIE)

    def _share_out_missing(self, counts: Ints) -> Floats:
        """Spread each table's last row and column over the rest, in proportion (Hall, 1999)."""
        last = self.starts + self.sizes - 1
        rest = counts.astype(float)
        rest[last] = 0
        known = rest[:, :-1]
        if not counts[last].any() and not counts[:, -1].any():
            return known
        owner = np.repeat(np.arange(len(last)), self.sizes)
        rows, columns = rest.sum(axis=1), self._each(counts[:, :-1].astype(float))
        row_shares = rows / self._each(rows)[owner]
        column_shares = columns / np.maximum(columns.sum(axis=1, keepdims=True), 1)
        cell_shares = known / np.maximum(self._each(known.sum(axis=1)), 1)[owner, None]
        missing = counts[last][owner]
        spread: Floats = known + row_shares[:, None] * missing[:, :-1]
        spread += rest[:, -1:] * column_shares[owner] + cell_shares * missing[:, -1:]
        return spread

    def _each(self, rows: Floats) -> Floats:
        return np.add.reduceat(rows, self.starts)
