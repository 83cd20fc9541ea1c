from dataclasses import replace

import numpy as np
import pytest

from leafwise.errors import InputError
from leafwise.study import CFSSelector, RankingSelector, Table, compare
from leafwise.study.liu2017.comparison import random_splits
from leafwise.study.liu2017.experiment import lead, selection_experiment


def table_of(values, labels, groups=None):
    names = [f"f{column}" for column in range(values.shape[1])]
    return Table.of_numbers(values, names, [f"Acer {'abcd'[n]}um" for n in labels], groups)


@pytest.fixture
def planted():
    values = np.random.default_rng(0).normal(size=(300, 20))
    return table_of(values, (values[:, 3] > 0) + 2 * (values[:, 11] > 0))


def test_splits_are_70_to_30_and_keep_groups_whole():
    table = table_of(np.zeros((60, 1)), np.arange(60) % 2, np.arange(60) // 3)
    splits = list(random_splits(table, 10))
    assert len({tuple(test.groups) for _, test in splits}) == 10
    for train, test in splits:
        assert (len(train.labels), len(test.labels)) == (42, 18)
        assert not set(train.groups) & set(test.groups)


def test_selection_never_sees_the_test_rows():
    """Chosen on all rows, 20 of these 600 noise columns score about 90%."""
    table = table_of(np.random.default_rng(0).normal(size=(60, 600)), np.arange(60) % 2)
    selector = RankingSelector(by="correlation", k=20)
    assert compare(table, selector, learners=["nb"]).after["nb"] < 0.62
    leaked = table.columns(selector.fit(table.values, table.labels).selected_)
    assert compare(leaked, learners=["nb"]).before["nb"] > 0.8


def test_selection_helps_knn_among_noise(planted):
    result = compare(planted, CFSSelector(), learners=["knn"], repeats=2)
    assert result.selected == 2
    assert result.after["knn"] > 0.9 > 0.6 > result.before["knn"]


def test_an_empty_selection_scores_as_the_commonest_class():
    table = table_of(np.zeros((40, 2)), np.arange(40) % 10 // 9)
    result = compare(table, CFSSelector(), learners=["c45"], repeats=2)
    assert result.selected == 0
    assert result.after == result.before


def test_the_interval_allows_for_overlapping_splits():
    # Differences of 1, 2 and 3 points: variance 1, and t(2) = 4.303.
    found = lead([0.91, 0.92, 0.93], [0.9] * 3)
    assert found == pytest.approx({"mean": 0.02, "margin": 0.04303 * (1 / 3 + 3 / 7) ** 0.5}, 1e-3)


def test_the_experiment_finds_the_tree_better_than_chance(planted):
    result = selection_experiment(planted, learners=["knn"], repeats=4)["results"][0]
    assert result["size"] == 2
    assert result["lead"]["random"]["mean"] > 0.4
    assert result["lead"]["cfs"] == {"mean": 0, "margin": 0}


def test_another_table_is_matched_by_column_and_species_names(planted):
    other = replace(
        planted.columns(np.arange(20)[::-1]),
        labels=3 - planted.labels,
        classes=["Quercus robur", "acer_cum", "Acer bum L.", "Acer aum"],
    )
    report = selection_experiment(planted, other, learners=["knn"], repeats=2)
    assert report["results"][0]["accuracy"]["tree"] > 0.95
    with pytest.raises(InputError, match="no column 'f1'"):
        selection_experiment(planted, planted.columns([0]))
    with pytest.raises(InputError, match="no class in common"):
        selection_experiment(planted, replace(planted, classes=list("wxyz")))
