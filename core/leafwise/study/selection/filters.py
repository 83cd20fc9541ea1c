"""The filter approach: features judged without a classifier (Liu et al. 2017, section 2.1)."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.study.selection.best_first import PATIENCE, Subset, best_first_search
from leafwise.study.selection.discretisation import Discretised
from leafwise.study.trees.rules import by_score
from leafwise.study.trees.tree import TIE


def cfs(table: Discretised, *, locally_predictive: bool = True, patience: int = PATIENCE) -> Ints:
    """Correlation-based feature selection (Hall, 1999), in the order in which features joined."""
    relevance = table.with_class()[1]
    if not (relevance > TIE).any():
        return np.zeros(0, dtype=int)
    redundancy = cache(table.with_feature)

    def extend(subset: Subset) -> Floats:
        members = list(subset)
        shared = sum((redundancy(member) for member in members), np.zeros(len(relevance)))
        # The sum over members counts each pair twice and each member, with itself, once.
        spread = shared[members].sum() + 2 * shared + 1
        merits: Floats = (relevance[members].sum() + relevance) / np.sqrt(spread)
        return merits

    chosen = list(best_first_search(extend, patience))
    if locally_predictive:
        # Add what says more about the class than about any feature chosen so far.
        for candidate in map(int, by_score(relevance)):
            closest = max(redundancy(member)[candidate] for member in chosen)
            if candidate not in chosen and relevance[candidate] >= max(closest, TIE):
                chosen.append(candidate)
    return table.useful[chosen]


def information_gain(table: Discretised) -> Floats:
    """The bits that each feature gives about the class."""
    gains = np.zeros(table.features)
    gains[table.useful] = table.with_class()[0]
    return gains


def correlation(values: Floats, labels: Ints, levels: Sequence[int]) -> Floats:
    """Pearson's |r| with each class against the rest, averaged by the classes' shares.

    A nominal feature averages its values in the same way.
    """
    scores = np.zeros(len(levels))
    for column, count in enumerate(levels):
        known = ~np.isnan(values[:, column])
        numbers, of = values[known, column], labels[known]
        if not len(numbers):
            continue
        if count:
            marks = (numbers == code for code in np.unique(numbers))
            scores[column] = sum(m.mean() * _against_classes(m.astype(float), of) for m in marks)
        else:
            scores[column] = _against_classes(numbers, of)
    return scores


def _against_classes(numbers: Floats, labels: Ints) -> float:
    shares = np.bincount(labels) / len(labels)
    if not np.ptp(numbers) or shares.max() == 1:
        return 0.0
    covariances = np.bincount(labels, numbers - numbers.mean()) / len(labels)
    return float((np.abs(covariances) * np.sqrt(shares / (1 - shares))).sum() / numbers.std())
