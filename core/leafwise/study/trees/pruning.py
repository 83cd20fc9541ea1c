"""Error-based pruning with subtree raising: Quinlan (1993), chapter 4."""

import math
from statistics import NormalDist

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.study.trees.tree import TIE, Cases, Node, divide

# The smaller tree wins unless it is expected to make this many more errors.
ERROR_SLACK = 0.1


def expected_errors(total: float, errors: float, confidence: float) -> float:
    """The upper confidence limit on the errors of a leaf that got `errors` of `total` wrong."""
    if total < TIE:
        return 0.0
    if errors < 1:
        # Exact for no errors; part of an error lies on the line from there to one error.
        none = total * (1 - math.pow(confidence, 1 / total))
        if errors < TIE:
            return none
        return none + errors * (expected_errors(total, 1, confidence) - none)
    if errors + 0.5 >= total:
        return max(total, errors)
    z = NormalDist().inv_cdf(1 - confidence)
    seen = errors + 0.5  # the continuity correction
    margin = z * math.sqrt(seen * (1 - seen / total) + z * z / 4)
    return total * (seen + z * z / 2 + margin) / (total + z * z)


class Pruner:
    """Prunes `nodes` in place. Nodes that are cut off stay in the list, out of the root's reach."""

    def __init__(self, nodes: list[Node], values: Floats, labels: Ints, confidence: float) -> None:
        self.nodes, self.values, self.labels, self.confidence = nodes, values, labels, confidence
        self.classes = len(nodes[0].counts)
        self.complete = not np.isnan(values).any()
        self.errors = [0.0] * len(nodes)

    def prune(self) -> None:
        # A node is met twice: going down to share out its cases, coming up to be judged.
        stack: list[tuple[int, Cases, list[Cases] | None]]
        stack = [(0, Cases.all(len(self.values)), None)]
        while stack:
            at, cases, parts = stack.pop()
            node = self.nodes[at]
            if parts is not None:
                if self._raise_or_settle(at, cases, parts):
                    stack.append((at, cases, None))
                continue
            node.counts = cases.counts(self.labels, self.classes)
            if node.children:
                parts = divide(node, len(node.children), self.values, cases)
                stack.append((at, cases, parts))
                stack += [(c, part, None) for c, part in zip(node.children, parts, strict=True)]
            else:
                self.errors[at] = self._as_leaf(node.counts)

    def _raise_or_settle(self, at: int, cases: Cases, parts: list[Cases]) -> bool:
        """Keep a node, make it a leaf, or put its largest branch in its place (then True)."""
        node = self.nodes[at]
        sizes = [part.weights.sum() for part in parts]
        largest = next(i for i, size in enumerate(sizes) if size >= max(sizes) - TIE)
        branch = node.children[largest]
        as_tree = sum(self.errors[child] for child in node.children)
        as_leaf = as_branch = self._as_leaf(node.counts)
        if self.nodes[branch].children:
            as_branch = self._as_branch(branch, cases, parts[:largest] + parts[largest + 1 :])
        if as_leaf <= min(as_tree, as_branch) + ERROR_SLACK:
            self.nodes[at], self.errors[at] = Node(node.counts), as_leaf
        elif as_branch <= as_tree + ERROR_SLACK:
            self.nodes[at] = self.nodes[branch]
            return True
        else:
            self.errors[at] = as_tree
        return False

    def _as_leaf(self, counts: Floats) -> float:
        total = float(counts.sum())
        return expected_errors(total, total - float(counts.max()), self.confidence)

    def _as_branch(self, branch: int, cases: Cases, siblings: list[Cases]) -> float:
        """The errors expected of a branch if it took all of its parent's cases."""
        errors = 0.0
        if self.complete:
            # The branch's own cases reach the same leaves, so only its siblings' are sent down.
            rows = np.concatenate([part.rows for part in siblings])
            cases, errors = Cases(rows, np.ones(len(rows))), self.errors[branch]
        stack = [(branch, cases)]
        while stack:
            at, cases = stack.pop()
            node = self.nodes[at]
            if node.children:
                parts = divide(node, len(node.children), self.values, cases)
                stack += [(c, p) for c, p in zip(node.children, parts, strict=True) if len(p.rows)]
            elif self.complete:
                counts = node.counts + cases.counts(self.labels, self.classes)
                errors += self._as_leaf(counts) - self.errors[at]
            else:
                errors += self._as_leaf(cases.counts(self.labels, self.classes))
        return errors
