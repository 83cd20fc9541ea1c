"""A decision tree, and how cases travel down it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from leafwise.arrays import Floats, Ints

# Weights and gains that differ by less than this are equal, so rounding never breaks a tie.
TIE = 1e-6


@dataclass(slots=True)
class Node:
    counts: Floats  # the weight of the training cases that reach it, by class
    feature: int = -1
    threshold: float | None = None  # None for a nominal test, which has a child for each value
    children: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Cases:
    """Rows of a table. A row with a missing value goes down every branch, at part weight."""

    rows: Ints
    weights: Floats

    @classmethod
    def all(cls, n: int) -> "Cases":
        return cls(np.arange(n), np.ones(n))

    def counts(self, labels: Ints, classes: int) -> Floats:
        return np.bincount(labels[self.rows], self.weights, classes).astype(float, copy=False)


def divide(
    node: Node, branches: int, values: Floats, cases: Cases, shares: Floats | None = None
) -> list[Cases]:
    """The cases of each branch. Unknowns follow `shares`, or else the cases that are known."""
    column = values[cases.rows, node.feature]
    if node.threshold is None:
        taken = [column == value for value in range(branches)]
        unknown = ~np.any(taken, axis=0)
    else:
        taken = [column <= node.threshold, column > node.threshold]
        unknown = np.isnan(column)
    if not unknown.any():
        return [Cases(cases.rows[mask], cases.weights[mask]) for mask in taken]
    if shares is None:
        shares = np.array([cases.weights[mask].sum() for mask in taken])
    shares = shares / shares.sum() if shares.any() else np.full(branches, 1 / branches)
    parts = []
    for mask, share in zip(taken, shares, strict=True):
        weights = cases.weights * np.where(unknown, share, mask)
        parts.append(Cases(cases.rows[weights > 0], weights[weights > 0]))
    return parts


def majority(counts: Floats) -> int:
    return int(np.argmax(counts >= counts.max() - TIE))


@dataclass(frozen=True)
class Tree:
    """Nodes in depth-first order, the root first. Flat, so that no depth overflows the stack."""

    nodes: Sequence[Node]

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def leaves(self) -> int:
        return sum(not node.children for node in self.nodes)

    def paths(self) -> Iterator[tuple[Node, list[tuple[Node, int]]]]:
        """Each node, with the tests and branches that lead to it."""
        stack: list[tuple[Node, list[tuple[Node, int]]]] = [(self.nodes[0], [])]
        while stack:
            node, path = stack.pop()
            yield node, path
            for branch, child in reversed(list(enumerate(node.children))):
                stack.append((self.nodes[child], [*path, (node, branch)]))

    def probabilities(self, values: Floats) -> Floats:
        root = self.nodes[0]
        result = np.zeros((len(values), len(root.counts)))
        stack = [(root, Cases.all(len(values)), root.counts)]
        while stack:
            node, cases, inherited = stack.pop()
            counts = node.counts if node.counts.any() else inherited
            if not node.children:
                result[cases.rows] += cases.weights[:, None] * (counts / counts.sum())
                continue
            children = [self.nodes[child] for child in node.children]
            shares = np.array([child.counts.sum() for child in children])
            parts = divide(node, len(children), values, cases, shares)
            stack += [(c, p, counts) for c, p in zip(children, parts, strict=True) if len(p.rows)]
        return result
