import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from leafwise_cli.main import main
from tests.support.drawn_sets import drawn_set, private_cache


@pytest.fixture(autouse=True)
def sets(tmp_path, tmp_path_factory, monkeypatch):
    private_cache(monkeypatch, tmp_path_factory.getbasetemp() / "evaluation-cache")
    monkeypatch.chdir(tmp_path)
    for name, seeds in {"a": (0, 1), "b": (2, 3), "test": (4,)}.items():
        drawn_set(Path(name), seeds)


def run(line):
    return CliRunner().invoke(main, ["evaluate", *line.split()], catch_exceptions=False)


@pytest.mark.parametrize("train", ["--train a --train b", "--train a b"])
def test_json_is_alone_on_standard_output(train):
    Path("test/Salix alba/empty.jpg").touch()
    result = run(f"{train} --test test --json --html page.html")
    report = json.loads(result.stdout)
    assert (report["model"], report["n_train"], report["n"]) == ("default", 12, 4)
    assert (report["top1"], report["top5"], report["n_unknown"]) == (0.75, 0.75, 0)
    assert report["verdicts"]["no_leaf"] == {"share": 0.25, "accuracy": 0}
    assert report["weights_used"] is False
    assert "outline alone" in result.stderr and "empty.jpg" in result.stderr
    assert "outline alone" in Path("page.html").read_text(encoding="utf-8")


def test_the_terminal_report_names_the_confused_species():
    drawn_set(Path("test"), [5], {"Salix alba": "star"})
    printed = " ".join(run("--train a --test test --model reul2016").stdout.split())
    assert "reul2016: a → test 4 photos scored by species against 6." in printed
    assert "1 75.00%" in printed
    assert "Salix alba Acer palmatum 1" in printed


def test_a_grid_search_reports_what_it_chose():
    line = "--train a b --test test --model reul2016-svm --grid-search --class contour --json"
    report = json.loads(run(line).stdout)
    assert (report["classes"], report["top1"]) == (["contour"], 1)
    [chosen] = report["svm"]
    assert (chosen["gamma"], chosen["C"]) != (0.335, 20)


def test_a_wrong_protocol_is_one_line_and_no_report():
    result = run("--train a --protocol split:25 --json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "'split:25' is not a protocol" in result.stderr


def test_a_second_test_set_is_refused_and_not_trained_on():
    assert "unexpected extra argument (b)" in run("--train a --test test b").stderr
