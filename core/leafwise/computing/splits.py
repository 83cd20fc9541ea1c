"""Dividing rows into training and test. Rows of one group always stay on one side."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from leafwise.arrays import Ints, Mask
from leafwise.errors import InputError


def lined_up(strata: Ints, groups: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Sort the groups by stratum and then by key.

    Returns the row with the lowest key of each group, in that order, and for every row the
    position of its group in that order.
    """
    by_key = np.argsort(keys, kind="stable")
    _, first, members = np.unique(groups[by_key], return_index=True, return_inverse=True)
    heads = by_key[first]
    order = np.lexsort((keys[heads], strata[heads]))
    places = np.empty(len(groups), np.intp)
    places[by_key] = np.argsort(order)[members]
    return heads[order], places


def random_keys(groups: Ints, seed: int) -> Ints:
    """For each row, its group's place in a random order."""
    distinct, members = np.unique(groups, return_inverse=True)
    return np.argsort(np.random.default_rng(seed).permutation(len(distinct)))[members]


def folds(species: Ints, groups: Ints, count: int, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """Stratified folds. Unlike scikit-learn's, they allow species smaller than `count`."""
    heads, places = lined_up(species, groups, random_keys(groups, seed))
    if count > len(heads):
        raise InputError(
            f"{count} folds need {count} separate photos or groups; there are {len(heads)}.",
            "too_few_photos",
        )
    for fold in range(count):
        yield np.flatnonzero(places % count != fold), np.flatnonzero(places % count == fold)


def random_shares(groups: Ints, share: float, repeats: int, seed: int) -> Iterator[Mask]:
    """For each repeat, a mask of the rows of a random share of the groups, not stratified."""
    distinct, members = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(seed)
    for _ in range(repeats):
        yield random.permutation(len(distinct))[members] < round(share * len(distinct))


def group_members(groups: Ints) -> list[Ints]:
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


@contextmanager
def small_classes_allowed() -> Iterator[None]:
    """Silence scikit-learn's warning that classes of one or two rows look like a regression."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        yield
