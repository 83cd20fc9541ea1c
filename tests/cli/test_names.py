"""The default model on real photos, through the commands that a newcomer types."""

import csv
import json

import pytest
from click.testing import CliRunner

from leafwise_cli.main import main
from tests.support.client import names

GINKGO = "Ginkgo biloba"


@pytest.fixture
def leafwise(tmp_path, monkeypatch, standard):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LEAFWISE_MODEL")

    def run(*args):
        result = CliRunner().invoke(main, [*map(str, args), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture
def ginkgos(data):
    return sorted((data / "wild-trees" / GINKGO).iterdir())


def test_a_new_install_names_a_tree_and_knows_a_photo_of_no_plant(
    leafwise, ginkgos, data, tmp_path
):
    pet = min((data / "everyday" / "pets").iterdir())

    tree, no_plant = leafwise("identify", ginkgos[0], pet, "--csv", "rows.csv")

    assert GINKGO in names(tree)
    assert {(each["known_by"], len(each["similar"])) for each in tree["results"]} == {("name", 0)}
    assert (no_plant["verdict"], no_plant["results"]) == ("no_leaf", [])
    with (tmp_path / "rows.csv").open(encoding="utf-8") as rows:
        assert [row["known_by"] for row in csv.DictReader(rows)] == ["name", ""]
    checks = {each["name"]: each["status"] for each in leafwise("doctor")["checks"]}
    assert checks["library"] == checks["model"] == "ok"


def test_a_checklist_answers_when_it_returns_and_photos_then_join_the_names(
    leafwise, ginkgos, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEAFWISE_STARTER", "false")
    # No vector ships for either, so the text network runs.
    table = f"scientific_name,common_name\n{GINKGO},Fossil tree\nPinus aristata,Bristlecone pine\n"
    (tmp_path / "list.csv").write_text(table)

    leafwise("species", "checklist", "list.csv")

    assert [job["status"] for job in leafwise("jobs", "list")] == ["done"]
    assert names(leafwise("identify", ginkgos[0])[0]) == [GINKGO, "Pinus aristata"]

    (tmp_path / "photos" / GINKGO).mkdir(parents=True)
    (tmp_path / "photos" / GINKGO / "one.jpg").write_bytes(ginkgos[1].read_bytes())
    leafwise("import", "photos")

    results = leafwise("identify", ginkgos[0])[0]["results"]
    assert [(each["known_by"], len(each["similar"])) for each in results] == [
        ("photos", 1),
        ("name", 0),
    ]
