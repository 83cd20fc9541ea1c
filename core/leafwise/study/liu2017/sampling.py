"""The paper's random 70:30 splits, with the rows of one group kept on one side."""

from collections.abc import Iterator

import numpy as np

from leafwise.computing.splits import random_shares
from leafwise.study.datasets.table import Table, TableError

TRAINING_SHARE = 0.7
REPEATS = 10


def random_splits(table: Table, repeats: int, seed: int = 0) -> Iterator[tuple[Table, Table]]:
    groups = np.arange(len(table.labels)) if table.groups is None else table.groups
    if len(np.unique(groups)) < 2:
        raise TableError("A split into training and test needs at least two independent rows.")
    for training in random_shares(groups, TRAINING_SHARE, repeats, seed):
        yield table.rows(np.flatnonzero(training)), table.rows(np.flatnonzero(~training))
