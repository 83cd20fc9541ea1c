import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from leafwise import evaluate
from leafwise.evaluation.paper_experiments import published, reproduction
from leafwise.features import CLASSES
from leafwise_cli.main import main
from tests.support.drawn_sets import drawn_set, private_cache


@pytest.fixture(autouse=True)
def sets(tmp_path, tmp_path_factory, monkeypatch):
    private_cache(monkeypatch, tmp_path_factory.getbasetemp() / "evaluation-cache")
    monkeypatch.chdir(tmp_path)
    drawn_set(Path("lab"))
    drawn_set(Path("field"), (4, 5))


def run(line):
    return CliRunner().invoke(main, ["experiment", *line.split()], catch_exceptions=False)


def rows(line):
    return json.loads(run(f"{line} --json").stdout)["rows"]


def test_each_class_is_tried_alone():
    trials = rows("classes --train lab")
    assert [trial["classes"] for trial in trials] == [*([kind] for kind in CLASSES), list(CLASSES)]
    assert trials[2]["top1"] == evaluate("lab", model="reul2016", classes=["colour"])["top1"]
    assert trials[2]["top1"] < trials[5]["top1"] == 1  # drawn leaves differ in shape, not colour


def test_greedy_construction_builds_on_the_best_trial_of_each_step():
    trials, kept = rows("greedy --train lab"), []
    for step in range(1, 7):
        tried = [trial for trial in trials if trial["step"] == step]
        [best] = [trial for trial in tried if trial["kept"]]
        assert best["top1"] == max(trial["top1"] for trial in tried)
        assert [trial["classes"][:-1] for trial in tried] == [kept] * (7 - step)
        kept = best["classes"]


def test_leaving_out_reaches_the_final_system():
    trials = {tuple(row["without"]): row for row in rows("leave-out --train lab --test field")}
    assert list(trials) == list(published.LEFT_OUT)
    assert trials["colour", "bp", "hu"]["classes"] == ["contour", "curvature", "hocs"]
    assert trials[()]["n"] == 6


def test_a_larger_set_costs_and_regional_leaves_gain():
    drawn_set(Path("field"), [6], {"Salix alba": "fan"})
    drawn_set(Path("region"), [7], {"Salix alba": "fan"})
    before, after = rows("regional --train lab --add region --test field")
    assert (before["top1"], after["top1"]) == (6 / 7, 1)
    drawn_set(Path("abroad"), [7], {"Ginkgo biloba": "fan"})
    before, after = rows("larger --train lab --train region --add abroad --test field")
    assert (before["n_species"], after["n_species"]) == (3, 3)  # an exact copy adds nothing
    drawn_set(Path("abroad"), [8], {"Ginkgo biloba": "fan"})
    printed = " ".join(run("larger --train lab --add abroad --test field").stdout.split())
    assert "lab + abroad (4 species) 7 85.7%" in printed


def test_one_command_writes_the_page_from_measurements(monkeypatch):
    small = {("swedish", "split:2:2", "reul2016-full"): "97.81"}
    monkeypatch.setattr(published, "WITHIN", small)
    monkeypatch.setattr(reproduction, "UNPUBLISHED", ())
    for name in reproduction.SETS:
        drawn_set(Path("data", name), (4, 5) if name == "leafsnap-field" else range(4))
    drawn_set(Path("data/leafsnap-field"), [6], {"Salix alba": "star"})
    assert run("reul2016 --data data --out docs/page.md").exit_code == 0
    page = Path("docs/page.md").read_text(encoding="utf-8")
    assert "| `leafsnap-field` | 3 | 7 | 0 | 0 |" in page
    assert "| `swedish` | `split:2:2` | `reul2016-full` | 100.00 ± 0.00 | 97.81 |" in page
    assert "| lab → field | 3 | 85.71 |" in page
    assert "- Colour: within a set," in page


def test_the_page_is_kept_if_a_set_is_missing():
    Path("page.md").write_text("old")
    assert "lacks flavia-grey" in run("reul2016 --data . --out page.md").stderr
    assert Path("page.md").read_text() == "old"


@pytest.mark.parametrize(
    ("gains", "word"),
    [([2, 0.1], "help"), ([-3, -1], "harm"), ([2, -2], "mixed"), ([0.2, -0.4], "no clear effect")],
)
def test_the_finding_follows_the_measurement(gains, word):
    assert f"within a set, **{word}**" in reproduction.finding("Colour", gains, [-5])
