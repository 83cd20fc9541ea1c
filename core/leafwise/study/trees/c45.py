"""C4.5, release 8.

J. R. Quinlan, C4.5: Programs for Machine Learning (1993), and Improved Use of Continuous
Attributes in C4.5, Journal of Artificial Intelligence Research 4 (1996).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError
from leafwise.study.trees.pruning import Pruner
from leafwise.study.trees.split_search import SplitSearch
from leafwise.study.trees.tree import TIE, Cases, Node, Tree, divide

CONFIDENCE = 0.25
MIN_LEAF = 2
# A subtree must save at least this many errors on the training cases to be kept at all.
LEAST_SAVING = 1e-3


def build_tree(
    values: Floats,
    labels: Ints,
    levels: Sequence[int] | None = None,
    *,
    confidence: float | None = CONFIDENCE,
    min_leaf: int = MIN_LEAF,
    max_depth: int | None = None,
) -> Tree:
    """Grow a tree and, unless `confidence` is None, prune it.

    `labels` count from 0, and NaN is a missing value. `levels` gives each column's number of
    nominal values, which also count from 0, or 0 for a numeric column.
    """
    if confidence is not None and not 0 < confidence <= 0.5:
        raise InputError(f"The confidence must be above 0 and at most 0.5, not {confidence}.")
    if min_leaf < 1:
        raise InputError(f"A leaf needs at least 1 case, not {min_leaf}.")
    levels = [0] * values.shape[1] if levels is None else levels
    nodes = _grow(values, labels, levels, min_leaf, len(values) if max_depth is None else max_depth)
    _collapse(nodes)
    if confidence is not None:
        Pruner(nodes, values, labels, confidence).prune()
    return Tree(_reachable(nodes))


def _grow(
    values: Floats, labels: Ints, levels: Sequence[int], min_leaf: int, max_depth: int
) -> list[Node]:
    classes = int(labels.max()) + 1
    search = SplitSearch(values, labels, classes, levels, min_leaf)
    cases = Cases.all(len(values))
    nodes = [Node(cases.counts(labels, classes))]
    stack = [(nodes[0], cases, 0)]
    while stack:
        node, cases, depth = stack.pop()
        total = node.counts.sum()
        if depth >= max_depth or total < 2 * min_leaf - TIE or node.counts.max() > total - TIE:
            continue
        if (test := search.best(cases)) is None:
            continue
        node.feature, node.threshold = test
        for part in divide(node, levels[node.feature] or 2, values, cases):
            node.children.append(len(nodes))
            nodes.append(Node(part.counts(labels, classes)))
            stack.append((nodes[-1], part, depth + 1))
    return nodes


def _collapse(nodes: list[Node]) -> None:
    """Make a leaf of each subtree that fits the training cases no better than a leaf would."""
    errors = np.zeros(len(nodes))
    for at, node in reversed(list(enumerate(nodes))):
        errors[at] = node.counts.sum() - node.counts.max()
        if node.children and (as_tree := errors[node.children].sum()) < errors[at] - LEAST_SAVING:
            errors[at] = as_tree
        else:
            nodes[at] = Node(node.counts)


def _reachable(nodes: list[Node]) -> list[Node]:
    order, stack = [], [0]
    while stack:
        order.append(stack.pop())
        stack += reversed(nodes[order[-1]].children)
    place = {old: new for new, old in enumerate(order)}
    return [replace(nodes[at], children=[place[c] for c in nodes[at].children]) for at in order]
