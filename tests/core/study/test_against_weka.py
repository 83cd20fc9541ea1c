import pytest

from leafwise.study import CFSSelector, compare
from leafwise.study.trees.c45 import build_tree
from leafwise.study.trees.rules import tree_text

SMALL = ["iris", "glass", "vote", "labor", "soybean", "weather.nominal", "weather.numeric"]
LARGE = ["letter", "optdigits", "pendigits", "segment"]


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_the_tree_is_wekas(name, public, weka, data):
    table, theirs = public(name), weka[name]["j48_full"]
    tree = build_tree(table.values, table.labels, table.levels)
    assert table.names[tree.nodes[0].feature] == theirs["root_attribute"]
    assert tree.nodes[0].threshold == theirs["root_threshold"]
    assert (tree.size, tree.leaves) == (theirs["tree_size"], theirs["leaves"])
    right = tree.probabilities(table.values).argmax(axis=1) == table.labels
    assert right.sum() == theirs["training_correct"]
    if name != "segment":  # where one threshold differs in its sixth decimal
        printed = (data / "tables" / theirs["tree_file"]).read_text()
        assert tree_text(tree, table) == printed.split("\n\n")[1]


@pytest.mark.parametrize("name", [name for name in SMALL + LARGE if name != "weather.nominal"])
def test_cfs_picks_wekas_attributes(name, public, weka):
    table, theirs = public(name), weka[name]["cfs_bestfirst"]
    for locally, expected in ((True, theirs), (False, theirs["without_locally_predictive"])):
        selector = CFSSelector(locally_predictive=locally, levels=table.levels)
        selector.fit(table.values, table.labels)
        assert list(selector.get_feature_names_out(table.names)) == expected["attributes"]


@pytest.mark.parametrize(
    ("name", "repeats", "papers_mlp"),
    [("letter", 1, 0.82), ("optdigits", 1, 0.98), ("pendigits", 1, 0.94), ("segment", 3, 0.96)],
)
def test_accuracy_is_wekas_and_the_papers(name, repeats, papers_mlp, public, weka):
    """On fewer splits than benchmarks/study_tables.py, which holds all ten to the same bounds."""
    ours = compare(public(name), repeats=repeats).before
    for learner, theirs in {"nb": "NaiveBayes", "knn": "IBk", "c45": "J48"}.items():
        expected = weka[name]["split_70_30"][theirs]["mean_accuracy_pct"] / 100
        assert ours[learner] == pytest.approx(expected, abs=0.015), learner
    assert ours["mlp"] >= papers_mlp - 0.02
