from math import log2
from xml.etree import ElementTree

import numpy as np
import pytest

from leafwise.study import C45Classifier, Table, network_svg
from leafwise.study.trees.rules import importance, j_measure, unused_features

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def rules():
    """Twenty leaves, 12 oak and 8 beech.

    width <= 2                    6 oak, 0 beech
    width > 2 and teeth <= 5      1 oak, 7 beech
    width > 2 and teeth > 5       5 oak, 1 beech
    """
    counts = [6, 1, 7, 5, 1]
    values = np.repeat([[2, 5, 0], [3, 5, 0], [3, 5, 0], [3, 6, 0], [3, 6, 0]], counts, axis=0)
    return C45Classifier(confidence=None).fit(values, np.repeat([0, 0, 1, 0, 1], counts)).rules_


def named(names, classes):
    return Table(np.zeros((0, len(names))), names, [()] * len(names), np.zeros(0, int), classes)


def test_equation_1_confidence(rules):
    expected = [(6 / 20) / (6 / 20), (7 / 20) / (8 / 20), (5 / 20) / (6 / 20)]
    assert [rule.confidence for rule in rules] == pytest.approx(expected)


def test_equations_2_and_3_j_measure(rules):
    oak, beech = 12 / 20, 8 / 20
    expected = [
        6 / 20 * (1 * log2(1 / oak) + 0),
        8 / 20 * (7 / 8 * log2(7 / 8 / beech) + 1 / 8 * log2(1 / 8 / oak)),
        6 / 20 * (5 / 6 * log2(5 / 6 / oak) + 1 / 6 * log2(1 / 6 / beech)),
    ]
    assert expected == pytest.approx([0.2211, 0.2821, 0.0553], abs=1e-4)
    assert [rule.j_measure for rule in rules] == pytest.approx(expected)
    assert j_measure(0.3, oak, oak) == 0  # a rule that only repeats the prior says nothing


def test_equation_4_importance(rules):
    assert [rule.rank for rule in rules] == [2, 3, 1]
    width, teeth = 1 * 2 + 7 / 8 * 3 + 5 / 6 * 1, 7 / 8 * 3 + 5 / 6 * 1
    assert importance(rules, 3) == pytest.approx([width, teeth, 0])
    assert unused_features(rules, ["width", "teeth", "hue"]) == ["hue"]
    # A rule counts once for a class of features, however many of them it uses.
    assert importance(rules, 2, owners=[0, 0, 1]) == pytest.approx([width, 0])


def test_tied_rules_share_a_rank_and_a_feature_counts_once_in_a_rule():
    model = C45Classifier().fit(np.arange(40.0)[:, None], np.repeat([0, 1, 2, 3], 10))
    assert [rule.rank for rule in model.rules_] == [2.5] * 4
    assert model.feature_importances_.tolist() == [10]
    table = named(["x"], "abcd")
    assert [rule.text(table) for rule in model.rules_[:2]] == [
        "if x <= 9 then a",
        "if x <= 19 and x > 9 then b",
    ]


def test_a_rule_names_its_class_though_an_earlier_class_has_no_rows():
    model = C45Classifier().fit(np.arange(20.0)[:, None], np.repeat([0, 2], 10))
    assert model.rules_[1].text(named(["x"], ["oak", "ash", "elm"])) == "if x > 9 then elm"


def test_the_network_orders_features_and_rules_and_links_them(rules):
    root = ElementTree.fromstring(
        network_svg(rules, named(["width", "teeth", "hue"], ["oak", "beech"]))
    )
    heights = {text.text: float(text.get("y")) for text in root.iter(f"{SVG}text")}
    assert heights["width"] < heights["teeth"] < heights["hue"]
    drawn = root.findall(f"{SVG}g[@class='rule']")
    assert drawn[0].findtext(f"{SVG}title") == "if width > 2 and teeth <= 5 then beech"
    assert [rule.find(f".//{SVG}path").get("d").count("M") for rule in drawn] == [2, 1, 2]


def test_names_stay_text_in_the_network(rules):
    names = ["<script>alert(1)</script>", 'a"&\x01', "x"]
    root = ElementTree.fromstring(network_svg(rules, named(names, ["<b>", "]]>"])))
    assert not list(root.iter(f"{SVG}script"))
    assert {names[0], "<b>"} <= {text.text for text in root.iter(f"{SVG}text")}


def test_a_large_network_shows_its_best_and_says_so():
    model = C45Classifier().fit(np.repeat(np.eye(100), 3, axis=0), np.repeat(np.arange(100), 3))
    names = [f"f{i}" for i in range(100)]
    svg = network_svg(model.rules_, named(names, names))
    assert "25 of 100 rules and 30 of 100 features" in svg
    assert int(ElementTree.fromstring(svg).get("height")) < 800
