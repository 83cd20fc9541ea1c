import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise_cli.main import main


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    rows = [f"{random.random():.4f},{n},{'oak' if n < 30 else 'ash'}\n" for n in range(60)]
    (tmp_path / "leaves.csv").write_text("hue.mean,size.length,kind\n" + "".join(rows))
    return tmp_path / "leaves.csv"


def run(*arguments, code=0):
    result = CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def document(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_tree(table, tmp_path):
    report = document("tree", table, "--svg", tmp_path / "rules.svg")
    assert (report["leaves"], report["size"], report["root"]) == (2, 3, "size.length")
    assert report["unused"] == ["hue.mean"]
    assert report["rules"][0] == {
        "text": "if size.length <= 29 then oak",
        "conditions": [{"feature": "size.length", "operator": "<=", "value": 29}],
        "class": "oak",
        "covered": 30,
        "confidence": 1,
        "j_measure": 0.5,
        "rank": 1.5,
    }
    assert "2 of 2 rules" in (tmp_path / "rules.svg").read_text(encoding="utf-8")
    assert "size.length > 29: ash (30.0)" in run("tree", table).stdout
    assert "if size.length > 29 then ash" in run("tree", table, "--rules").stdout


def test_a_tree_of_one_leaf_has_no_root_test(table, tmp_path):
    report = document("tree", table, "--min-leaf", 40, "--svg", tmp_path / "rules.svg")
    assert (report["size"], report["root"], report["rules"][0]["conditions"]) == (1, None, [])


def test_importance(table):
    assert document("importance", table)["features"] == [
        {"name": "size.length", "importance": 3},
        {"name": "hue.mean", "importance": 0},
    ]
    assert "In no rule: hue.mean" in run("importance", table).stdout


@pytest.mark.parametrize(
    "method", ["cfs", "wrapper", "wrapper --by class --learner nb", "tree", "correlation --top 1"]
)
def test_select(table, method):
    assert document("select", table, "--method", *method.split()) == {"selected": ["size.length"]}


def test_compare(table):
    report = document("compare", table, "--repeats", 2)
    assert list(report) == ["nb", "mlp", "knn", "c45"]
    assert min(report.values()) > 0.8
    assert document("compare", table, "--repeats", 1, "--select", "tree")["n_selected"] == 1
    assert "1.0 by cfs" in run("compare", table, "--repeats", 1, "--select", "cfs").stdout


def test_experiment(table):
    report = document("experiment", table, "--test", table, "--repeats", 2)
    assert report["results"][0]["accuracy"]["tree"] > 0.9
    assert "over random" in run("experiment", table, "--repeats", 2).stdout


@pytest.mark.parametrize("name", ["out.arff", "out.csv"])
def test_an_export_gives_the_same_tree(table, tmp_path, name):
    run("export", table, "--out", tmp_path / name)
    assert document("tree", tmp_path / name) == document("tree", table)


def test_export_to_standard_output(table):
    assert "@attribute 'kind' {'ash','oak'}" in run("export", table, "--format", "arff").stdout


@pytest.fixture
def photos(tmp_path):
    for shape in SHAPES[:2]:
        (folder := tmp_path / "leaves" / shape).mkdir(parents=True)
        for seed in range(3):
            Image.fromarray(draw_leaf(shape, seed, size=200)[0]).save(folder / f"{seed}.png")
    return tmp_path / "leaves"


def test_a_folder_of_photos(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFWISE_CACHE", str(tmp_path / "cache"))
    (photos / SHAPES[0] / "broken.jpg").write_bytes(b"not a photo")
    result = run("importance", photos, "--ignore", "colour", "--json")
    features = json.loads(result.stdout)["features"]
    assert (len(features), features[0]["importance"]) == (363 - 16, 3)
    assert "broken.jpg" in result.stderr


def test_the_live_library_is_studied_and_exported(photos, weights, tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LEAFWISE_STARTER", "false")
    assert "no leaves" in run("tree", "--library", code=1).stderr
    imported = CliRunner().invoke(main, ["import", str(photos), "--set", "drawn"])
    assert imported.exit_code == 0, imported.output
    report = document("tree", "--library")
    assert (report["leaves"], len(report["unused"])) == (2, 169)
    run("export", "--library", "--out", tmp_path / "library.arff")
    assert document("tree", tmp_path / "library.arff") == report
    assert "nowhere" in run("tree", "--region", "nowhere", code=1).stderr


def test_mistakes_get_a_message(table):
    assert "either TABLE" in run("tree", code=2).stderr
    assert "either TABLE" in run("tree", table, "--library", code=2).stderr
    assert "leave out --top" in run("select", table, "--top", 3, code=2).stderr
    assert "the table itself" in run("export", table, "--out", table, code=2).stderr
    table.write_text(table.read_text() + "0.5,long,oak\n")
    assert "leaves.csv: Line 62, column 'size.length'" in run("tree", table, code=1).stderr
