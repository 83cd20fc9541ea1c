"""A study of a leaf library: which features matter, and which fit only one collection."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from leafwise.arrays import Floats, Ints
from leafwise.study.datasets.table import Table, TableError, feature_class
from leafwise.study.liu2017.comparison import accuracy, random_splits
from leafwise.study.trees.c45 import build_tree
from leafwise.study.trees.rule_network import network_svg
from leafwise.study.trees.rules import (
    Rule,
    by_score,
    extract_rules,
    importance,
    ranked_features,
    unused_features,
)

# The trees see a sample, so that a study of any library takes seconds.
MOST_SPECIES = 300
MOST_LEAVES = 6000
# The selection is the smallest of these shares of the features that loses at most a point.
SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)
ALLOWED_LOSS = 0.01
LEAST_HELD_OUT = 30
# A feature is bound to a collection if the species' means there explain at least FITS of its
# variance in that collection, and less than TRANSFERS of it in the others.
FITS, TRANSFERS = 0.3, 0.1
LEAST_SHARED_SPECIES = 3
LEAST_GROUPS = 3  # of a species in a collection


def study_library(
    values: Floats,
    names: Sequence[str],
    species: Sequence[str],
    collections: Sequence[str],
    groups: Ints,
) -> dict[str, object]:
    """A report that is ready for JSON. docs/research/study.md describes its keys."""
    library = Table.of_numbers(values, names, species, groups)
    if len(library.classes) < 2 or len(np.unique(groups)) < 2:
        raise TableError("A study needs leaves of at least two species.", "too_few_species")
    table = _sample(library)
    rules = _rules(table)
    train, test = next(random_splits(table, 1))
    size, scores = _selection_size(train, test)
    compared, bound = _collection_bound(library, np.asarray(collections, dtype=str))

    classes = list(dict.fromkeys(map(feature_class, names)))
    owners = [classes.index(feature_class(name)) for name in names]
    by_class = importance(rules, len(classes), owners)
    by_feature = importance(rules, len(names))
    return {
        "n": len(library.labels),
        "species": len(library.classes),
        "sampled": len(table.labels),
        "rules": len(rules),
        "features": ranked_features(rules, names),
        "classes": [
            {
                "name": classes[c],
                "importance": float(by_class[c]),
                "features": owners.count(c),
                "used": int(np.count_nonzero(by_feature[np.equal(owners, c)])),
                "accuracy": accuracy("knn", train, test, np.flatnonzero(np.equal(owners, c))),
            }
            for c in map(int, by_score(by_class))
        ],
        "unused": unused_features(rules, names),
        "selected": [names[f] for f in by_score(by_feature)[:size]],
        "accuracy": scores,
        "collections_compared": compared,
        "collection_bound": bound,
        "network_svg": network_svg(rules, table),
    }


def _rules(table: Table) -> list[Rule]:
    return extract_rules(build_tree(table.values, table.labels))


def _sample(library: Table) -> Table:
    """The best-stocked species, and of each as many leaves as the budget allows."""
    random = np.random.default_rng(0)
    sizes = np.bincount(library.labels)
    kept = np.lexsort((random.random(len(sizes)), -sizes))[:MOST_SPECIES]
    leaves = [random.permutation(np.flatnonzero(library.labels == label)) for label in kept]
    turns = np.concatenate([np.arange(len(rows)) for rows in leaves])
    rows = np.concatenate(leaves)[np.argsort(turns, kind="stable")[:MOST_LEAVES]]
    return library.rows(np.sort(rows))


def _selection_size(train: Table, test: Table) -> tuple[int, dict[str, float]]:
    features = len(train.names)
    scores = importance(_rules(train), features)
    whole = accuracy("knn", train, test)
    for share in SHARES if len(test.labels) >= LEAST_HELD_OUT else ():
        # Past the features that the rules use, the ranking says nothing.
        size = min(max(1, round(share * features)), int(np.count_nonzero(scores)))
        part = accuracy("knn", train, test, by_score(scores)[:size])
        if size and part >= whole - ALLOWED_LOSS:
            return size, {"all": whole, "selected": part}
    return features, {"all": whole, "selected": whole}


def _collection_bound(
    library: Table, collections: np.typing.NDArray[np.str_]
) -> tuple[list[str], list[dict[str, object]]]:
    """The collections that can be checked against the others, and the features bound to one.

    A collection's species means predict a feature's rank: in its own leaves, each left out in
    turn, and in the other collections' leaves of those species.
    """
    assert library.groups is not None
    rows = np.unique(library.groups, return_index=True)[1]
    ranks = rankdata(np.nan_to_num(library.values[rows]), axis=0)
    labels, collections = library.labels[rows], collections[rows]
    compared = []
    found: list[tuple[float, float, str, str]] = []
    for collection in np.unique(collections).tolist():
        here = collections == collection
        sizes = np.bincount(labels[here], minlength=len(library.classes))
        shared = np.intersect1d(np.flatnonzero(sizes >= LEAST_GROUPS), labels[~here])
        if len(shared) < LEAST_SHARED_SPECIES:
            continue
        compared.append(collection)
        own, rest = here & np.isin(labels, shared), ~here & np.isin(labels, shared)
        sums = np.zeros((len(sizes), ranks.shape[1]))
        np.add.at(sums, labels[own], ranks[own])
        left_out = (sums[labels[own]] - ranks[own]) / (sizes[labels[own], None] - 1)
        within = _explained(ranks[own], left_out)
        across = _explained(ranks[rest], sums[labels[rest]] / sizes[labels[rest], None])
        for f in np.flatnonzero((within >= FITS) & (across < TRANSFERS)).tolist():
            found.append((float(within[f]), float(across[f]), library.names[f], collection))
    bound: dict[str, dict[str, object]] = {}
    for fit, transfer, name, collection in sorted(found, key=lambda one: one[1] - one[0]):
        entry = {"name": name, "collection": collection, "within": fit, "across": transfer}
        bound.setdefault(name, dict(entry))
    return compared, list(bound.values())


def _explained(actual: Floats, predicted: Floats) -> Floats:
    """R² by column; 0 where the prediction is no better than the mean."""
    variance = actual.var(axis=0)
    errors = ((actual - predicted) ** 2).mean(axis=0)
    explained: Floats = np.maximum(variance - errors, 0) / np.maximum(variance, 1e-12)
    return explained
