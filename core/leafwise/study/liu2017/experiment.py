"""The experiment that the 2017 paper leaves to future work: is Eq. 4 a good way to select?"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from leafwise.arrays import Ints, Progress
from leafwise.names import name_key
from leafwise.study.datasets.table import Table, TableError
from leafwise.study.liu2017.comparison import REPEATS, TRAINING_SHARE, accuracy, random_splits
from leafwise.study.selection import filters
from leafwise.study.selection.discretisation import Discretised
from leafwise.study.trees.c45 import build_tree
from leafwise.study.trees.rules import by_score, extract_rules, importance

RIVALS = ("cfs", "infogain", "random")
# Subset sizes, as shares of the number of features that CFS selects.
BUDGETS = {"cfs": 1, "third": 1 / 3}


def selection_experiment(
    table: Table,
    other: Table | None = None,
    *,
    learners: Sequence[str] = ("knn", "nb"),
    repeats: int = REPEATS,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Select and train on 70% of `table`; test on the rest, or on `other`.

    Each result has the mean accuracy of each method, and Eq. 4's lead over each rival with the
    half-width of its 95% interval.
    """
    if repeats < 2:
        raise TableError("The experiment needs at least two repeats to give an interval.")
    other = None if other is None else _in_terms_of(table, other)
    random = np.random.default_rng([seed, 1])
    runs: defaultdict[tuple[str, str, str], list[float]] = defaultdict(list)
    sizes = defaultdict(list)
    for done, (train, rest) in enumerate(random_splits(table, repeats, seed), 1):
        test = other or rest
        orders = {**_orders(train), "random": random.permutation(len(table.names))}
        for learner in learners:
            runs["all", learner, "all"].append(accuracy(learner, train, test))
        for budget, share in BUDGETS.items():
            sizes[budget].append(size := math.ceil(share * len(orders["cfs"])))
            for learner in learners:
                for method, order in orders.items():
                    score = accuracy(learner, train, test, order[:size])
                    runs[budget, learner, method].append(score)
        if progress:
            progress(done, repeats)
    results = [
        {
            "budget": budget,
            "learner": learner,
            "size": float(np.mean(sizes[budget])),
            "accuracy": {
                "all": float(np.mean(runs["all", learner, "all"])),
                **{m: float(np.mean(runs[budget, learner, m])) for m in ("tree", *RIVALS)},
            },
            "lead": {
                rival: lead(runs[budget, learner, "tree"], runs[budget, learner, rival])
                for rival in RIVALS
            },
        }
        for learner in learners
        for budget in BUDGETS
    ]
    return {"features": len(table.names), "repeats": repeats, "results": results}


def lead(first: Sequence[float], second: Sequence[float]) -> dict[str, float]:
    """The mean paired difference, with Nadeau and Bengio's allowance for overlapping splits."""
    differences = np.subtract(first, second)
    n = len(differences)
    variance = differences.var(ddof=1) * (1 / n + (1 - TRAINING_SHARE) / TRAINING_SHARE)
    margin = stats.t.ppf(0.975, n - 1) * math.sqrt(variance)
    return {"mean": float(differences.mean()), "margin": float(margin)}


def _orders(train: Table) -> dict[str, Ints]:
    rules = extract_rules(build_tree(train.values, train.labels, train.levels))
    discretised = Discretised(train.values, train.labels, train.levels)
    return {
        "tree": by_score(importance(rules, len(train.names))),
        "cfs": filters.cfs(discretised),
        "infogain": by_score(filters.information_gain(discretised)),
    }


def _in_terms_of(table: Table, other: Table) -> Table:
    """The rows of `other` whose class `table` has, with the columns and codes of `table`."""
    if absent := [name for name in table.names if name not in other.names]:
        raise TableError(f"The test table has no column {absent[0]!r}.")
    other = other.columns([other.names.index(name) for name in table.names])
    for column, (ours, theirs) in enumerate(zip(table.nominal, other.nominal, strict=True)):
        if bool(ours) != bool(theirs):
            raise TableError(f"{table.names[column]!r} is numeric in only one of the tables.")
        if ours:
            codes = [ours.index(value) if value in ours else np.nan for value in theirs]
            given = np.nan_to_num(other.values[:, column], nan=-1).astype(int)
            other.values[:, column] = np.array([*codes, np.nan])[given]
    keys = {name_key(name): code for code, name in enumerate(table.classes)}
    exact = {name: code for code, name in enumerate(table.classes)}
    labels = np.array([exact.get(n, keys.get(name_key(n), -1)) for n in other.classes])[
        other.labels
    ]
    if (labels < 0).all():
        raise TableError("The two tables have no class in common.")
    recoded = replace(other, labels=labels, classes=table.classes, nominal=table.nominal)
    return recoded.rows(np.flatnonzero(labels >= 0))
