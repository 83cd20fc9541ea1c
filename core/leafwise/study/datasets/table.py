"""A table of labelled rows, whatever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError

# Sums of squares of larger numbers overflow.
LARGEST = 1e150


class TableError(InputError):
    """A table that cannot be read, or cannot be studied."""

    code = "invalid_table"


@dataclass(frozen=True)
class Table:
    values: Floats  # a row for each case; NaN is missing; a nominal value is its place in `nominal`
    names: Sequence[str]
    nominal: Sequence[Sequence[str]]  # each feature's values; empty for a numeric feature
    labels: Ints  # places in `classes`
    classes: Sequence[str]
    groups: Ints | None = None  # rows of one group are never split between training and test
    target: str = "species"  # the name of the class column
    notes: Sequence[str] = ()  # what the reader left out or decided, for the user to see

    @classmethod
    def of_numbers(
        cls,
        values: Floats,
        names: Sequence[str],
        species: Sequence[str],
        groups: Ints | None = None,
    ) -> "Table":
        classes, labels = np.unique(np.asarray(species, dtype=str), return_inverse=True)
        numbers = np.asarray(values, dtype=float).reshape(len(labels), len(names))
        groups = None if groups is None else np.asarray(groups)
        return cls(numbers, list(names), [()] * len(names), labels, classes.tolist(), groups)

    @property
    def levels(self) -> list[int]:
        """Each feature's number of nominal values, or 0: the `levels` of the estimators."""
        return [len(values) for values in self.nominal]

    def rows(self, rows: Ints) -> "Table":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, values=self.values[rows], labels=self.labels[rows], groups=groups)

    def columns(self, columns: Sequence[int] | Ints) -> "Table":
        return replace(
            self,
            values=self.values[:, columns],
            names=[self.names[column] for column in columns],
            nominal=[self.nominal[column] for column in columns],
        )


def feature_class(name: str) -> str:
    """The part of a feature's name before its first dot: "hocs" for "hocs.arc_r3_b0"."""
    return name.partition(".")[0]


def assemble(
    values: Floats,
    names: Sequence[str],
    nominal: Sequence[Sequence[str]],
    target: int,
    left_out: Sequence[int],
    lines: Sequence[int],
    notes: Sequence[str],
) -> Table:
    """Take the class column out of a file's columns, and drop the rows that have no class."""
    kept = [c for c in range(len(names)) if c != target and c not in left_out]
    labelled = np.flatnonzero(~np.isnan(values[:, target]))
    if not kept:
        raise TableError(f"The table has no feature beside its class, {names[target]!r}.")
    if not len(labelled):
        raise TableError(f"No row has a value for the class, {names[target]!r}.")
    if unlabelled := np.array(lines)[np.isnan(values[:, target])].astype(str).tolist():
        more = f" and {len(unlabelled) - 5:,} more" if len(unlabelled) > 5 else ""
        notes = [*notes, f"Left out for having no class: line {', '.join(unlabelled[:5])}{more}."]
    return Table(
        values[np.ix_(labelled, np.array(kept))],
        [names[c] for c in kept],
        [nominal[c] for c in kept],
        values[labelled, target].astype(int),
        nominal[target],
        target=names[target],
        notes=notes,
    )


def find_column(names: Sequence[str], wanted: str) -> int:
    """The column of this name, in this case or else in any."""
    if wanted in names:
        return names.index(wanted)
    folded = [name.casefold() for name in names]
    if folded.count(wanted.casefold()) == 1:
        return folded.index(wanted.casefold())
    listed = ", ".join(names if len(names) <= 20 else [*names[:10], "…", *names[-10:]])
    raise TableError(f"No column is named {wanted!r}. The columns are: {listed}.")
