"""The four classifiers before and after selection: Liu et al. (2017), Tables 2 and 3."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from leafwise.arrays import Ints, Progress
from leafwise.computing.splits import random_shares, small_classes_allowed
from leafwise.study.classifiers import LEARNERS
from leafwise.study.datasets.table import Table, TableError
from leafwise.study.selectors import Selector, WrapperSelector

TRAINING_SHARE = 0.7
REPEATS = 10


@dataclass(frozen=True)
class Comparison:
    """Mean accuracy by learner, on all features and on the selected ones."""

    before: dict[str, float]
    after: dict[str, float] | None
    selected: float | None  # how many features were selected, on average


def compare(
    table: Table,
    selector: Selector | None = None,
    *,
    learners: Sequence[str] = tuple(LEARNERS),
    repeats: int = REPEATS,
    seed: int = 0,
    progress: Progress | None = None,
) -> Comparison:
    """Score the learners on random 70:30 splits. The selector sees only each training part."""
    before, after, sizes = [], [], []
    for done, (train, test) in enumerate(random_splits(table, repeats, seed), 1):
        before.append([accuracy(learner, train, test) for learner in learners])
        if selector is not None:
            columns = select(train, selector)
            after.append([accuracy(learner, train, test, columns) for learner in learners])
            sizes.append(len(columns))
        if progress:
            progress(done, repeats)

    def means(runs: list[list[float]]) -> dict[str, float]:
        return dict(zip(learners, np.mean(runs, axis=0).tolist(), strict=True))

    if selector is None:
        return Comparison(means(before), None, None)
    return Comparison(means(before), means(after), float(np.mean(sizes)))


def select(table: Table, selector: Selector) -> Ints:
    """The columns that a copy of the selector chooses from the table."""
    fitted: Selector = clone(selector).set_params(levels=table.levels)
    groups = {"groups": table.groups} if isinstance(fitted, WrapperSelector) else {}
    with small_classes_allowed():
        fitted.fit(table.values, table.labels, **groups)
    return fitted.selected_


def accuracy(learner: str, train: Table, test: Table, columns: Ints | None = None) -> float:
    if columns is not None:
        if not len(columns):
            return float(np.mean(test.labels == np.bincount(train.labels).argmax()))
        train, test = train.columns(np.sort(columns)), test.columns(np.sort(columns))
    with small_classes_allowed():
        model = LEARNERS[learner](levels=train.levels).fit(train.values, train.labels)
        return float(np.mean(model.predict(test.values) == test.labels))


def random_splits(table: Table, repeats: int, seed: int = 0) -> Iterator[tuple[Table, Table]]:
    """The paper's random 70:30 splits, with the rows of one group kept on one side."""
    groups = np.arange(len(table.labels)) if table.groups is None else table.groups
    if len(np.unique(groups)) < 2:
        raise TableError("A split into training and test needs at least two independent rows.")
    for training in random_shares(groups, TRAINING_SHARE, repeats, seed):
        yield table.rows(np.flatnonzero(training)), table.rows(np.flatnonzero(~training))
