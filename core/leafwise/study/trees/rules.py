"""Rules from a tree, and what they say of its features: Liu, Cocea and Ding (2017), section 4."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.study.datasets.table import Table
from leafwise.study.trees.tree import Node, Tree, majority


@dataclass(frozen=True)
class Condition:
    feature: int
    operator: str  # "<=", ">" or "="
    value: float

    def value_in(self, table: Table) -> float | str:
        return table.nominal[self.feature][int(self.value)] if self.operator == "=" else self.value

    def text(self, table: Table) -> str:
        value = self.value_in(table)
        shown = value if isinstance(value, str) else f"{value:.9g}"
        return f"{table.names[self.feature]} {self.operator} {shown}"


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    label: int
    covered: float  # the weight of the training cases that meet the conditions
    confidence: float
    j_measure: float
    rank: float  # by J-measure: the best rule has the largest, and ties share their average

    @property
    def features(self) -> set[int]:
        return {condition.feature for condition in self.conditions}

    def text(self, table: Table) -> str:
        conditions = " and ".join(condition.text(table) for condition in self.conditions)
        return f"if {conditions or 'anything'} then {table.classes[self.label]}"


def j_measure(p_x: float, p_y_given_x: float, p_y: float) -> float:
    """Eqs. 2 and 3. The paper misprints P(x) for the class prior P(y) in both denominators."""
    pairs = ((p_y_given_x, p_y), (1 - p_y_given_x, 1 - p_y))
    return p_x * sum(p * math.log2(p / prior) for p, prior in pairs if p > 0 and prior > 0)


def extract_rules(tree: Tree) -> list[Rule]:
    """A rule for each leaf, in the tree's order."""
    prior = tree.nodes[0].counts
    total = float(prior.sum())
    found = []
    for node, path in tree.paths():
        if node.children:
            continue
        label, covered = _label(node, path), float(node.counts.sum())
        confidence = float(node.counts[label]) / covered if covered else 0.0  # Eq. 1
        measure = j_measure(covered / total, confidence, float(prior[label]) / total)
        # Of several bounds on one side of a feature, the last is the tightest.
        tightest = {(c.feature, c.operator): c for c in (_condition(*step) for step in path)}
        found.append((tuple(tightest.values()), label, covered, confidence, measure))
    measures = np.round([rule[-1] for rule in found], 12)
    ordered = np.sort(measures)
    ranks = (ordered.searchsorted(measures) + ordered.searchsorted(measures, "right") + 1) / 2
    return [Rule(*rule, float(rank)) for rule, rank in zip(found, ranks, strict=True)]


def importance(rules: Iterable[Rule], features: int, owners: Sequence[int] | None = None) -> Floats:
    """Eq. 4: the sum of confidence × rank over the rules that use a feature.

    With `owners`, which puts each feature in one of `features` sets, it is that of each set.
    """
    scores = np.zeros(features)
    for rule in rules:
        used = rule.features if owners is None else {owners[f] for f in rule.features}
        scores[list(used)] += rule.confidence * rule.rank
    return scores


def by_score(scores: Floats) -> Ints:
    """Places in order of falling score, and in their own order where scores tie."""
    return np.argsort(-np.round(scores, 10), kind="stable")


def ranked_features(rules: Iterable[Rule], names: Sequence[str]) -> list[dict[str, object]]:
    scores = importance(rules, len(names))
    return [{"name": names[f], "importance": float(scores[f])} for f in by_score(scores)]


def unused_features(rules: Iterable[Rule], names: Sequence[str]) -> list[str]:
    used = {feature for rule in rules for feature in rule.features}
    return [name for feature, name in enumerate(names) if feature not in used]


def describe_rule(rule: Rule, table: Table) -> dict[str, object]:
    return {
        "text": rule.text(table),
        "conditions": [
            {"feature": table.names[c.feature], "operator": c.operator, "value": c.value_in(table)}
            for c in rule.conditions
        ],
        "class": table.classes[rule.label],
        "covered": rule.covered,
        "confidence": rule.confidence,
        "j_measure": rule.j_measure,
        "rank": rule.rank,
    }


def tree_text(tree: Tree, table: Table) -> str:
    """The tree as C4.5 and Weka print it: a leaf shows its cases and, after a slash, its errors."""
    lines = []
    for node, path in tree.paths():
        line = "|   " * (len(path) - 1) + _condition(*path[-1]).text(table) if path else ""
        if not node.children:
            label, cases = _label(node, path), float(node.counts.sum())
            errors = cases - float(node.counts[label])
            wrong = f"/{_hundredths(errors)}" if errors > 1e-6 else ""
            line += f": {table.classes[label]} ({_hundredths(cases)}{wrong})"
        lines.append(line)
    return "\n".join(filter(None, lines))


def _hundredths(value: float) -> float:
    return math.floor(value * 100 + 0.5) / 100


def _condition(node: Node, branch: int) -> Condition:
    if node.threshold is None:
        return Condition(node.feature, "=", branch)
    return Condition(node.feature, ">" if branch else "<=", node.threshold)


def _label(node: Node, path: list[tuple[Node, int]]) -> int:
    """A leaf that no training case reaches answers as its parent would."""
    return majority(node.counts if node.counts.any() else path[-1][0].counts)
