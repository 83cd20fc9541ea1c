"""A folder of photos, and the leaves of one photo. The outline alone names them, which is quick."""

import csv
import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from leafwise.imaging.drawing import SHAPES
from leafwise_cli import photo_answers
from leafwise_cli.main import main
from tests.support import needs, world
from tests.support.client import names
from tests.support.leaves import NAMES, blank_page, photo, write_folder
from tests.support.pages import page_of, taken
from tests.support.photos import drawn

FIRST, SECOND, THIRD = (NAMES[shape] for shape in SHAPES[:3])


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    with world.outline_service(tmp_path_factory.mktemp("identify")) as local:
        yield local


@pytest.fixture
def identify(install, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEAFWISE_HOME", str(install.state.settings.home))
    monkeypatch.setenv("LEAFWISE_WEIGHTS", str(install.state.settings.weights))

    def run(*args, exit_code=0):
        result = CliRunner().invoke(main, ["identify", *args], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in args else result

    return run


@pytest.fixture
def survey(tmp_path):
    contents = {
        "a/1.jpg": taken(drawn(SHAPES[0], 50, 320)[0], 60.5, 10.25),
        "a/Bäume, 2.JPG": taken(drawn(SHAPES[1], 50, 320)[0], 49.75, 9.5),
        "b/blank.jpg": blank_page(),
        "b/cut.jpg": taken(drawn(SHAPES[1], 50, 320)[0], 1, 2)[:2000],
        "c.jpg": photo(SHAPES[2], 50),
        "notes.txt": b"no photo",
    }
    return write_folder(tmp_path / "=survey", contents).name


def rows_of(file):
    with Path(file).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_folder_becomes_a_table_and_a_map_that_gdal_opens(identify, survey):
    said = identify(survey, "--csv", "out/trees.csv", "--geojson", "trees.geojson", exit_code=1)

    assert not said.stdout and "5/5" in said.stderr and "with an error: 1" in said.stderr
    columns = ("file", "scientific_name", "region", "latitude", "longitude", "taken_at")
    rows, time = rows_of("out/trees.csv"), "2026-05-17T09:30:00"
    assert [tuple(map(row.get, columns)) for row in rows] == [
        ("'=survey/a/1.jpg", FIRST, "north", "60.5", "10.25", time),
        ("'=survey/a/Bäume, 2.JPG", SECOND, "south", "49.75", "9.5", time),
        ("'=survey/b/blank.jpg", "", "", "", "", ""),
        ("'=survey/b/cut.jpg", "", "", "1.0", "2.0", time),
        ("'=survey/c.jpg", THIRD, "", "", "", ""),
    ]
    assert rows[2]["verdict"] == "no_leaf" and 0.5 < float(rows[0]["score"]) <= 1
    assert [bool(row["error"]) for row in rows] == [False, False, False, True, False]

    by_name = ["-oo", "X_POSSIBLE_NAMES=longitude", "-oo", "Y_POSSIBLE_NAMES=latitude"]
    for file in (["trees.geojson"], ["out/trees.csv", "-oo", "AUTODETECT_TYPE=YES", *by_name]):
        command = [needs.program("ogrinfo"), "-ro", "-al", *file]
        opened = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        wanted = ["Feature Count: 5", "POINT (10.25 60.5)", "score: Real", "taken_at: DateTime"]
        assert not opened.stderr
        assert all(each in opened.stdout for each in [*wanted, "Bäume, 2.JPG"]), opened.stdout


def test_several_processes_answer_as_one_does(identify, survey, monkeypatch):
    named = f"{survey}/c.jpg"
    arguments = (*[named] * 11, survey, f"{survey}/a", "--region", "north", "--json")
    alone = identify(*arguments, exit_code=1)
    assert len(alone) == 16 and {each["region"] for each in alone} == {"north"}

    monkeypatch.setattr("leafwise.computing.parallel.cpu_count", lambda: 2)
    monkeypatch.setattr(photo_answers, "identify", None)  # so this process cannot do the work
    assert identify(*arguments, exit_code=1) == alone


def test_a_fault_costs_one_photo_and_an_interruption_leaves_whole_files(
    identify, survey, monkeypatch
):
    faults = iter([RuntimeError("a bug"), KeyboardInterrupt()])

    def fail(*_):
        raise next(faults)

    monkeypatch.setattr(photo_answers, "identify", fail)
    identify(survey, "--csv", "out.csv", "--geojson", "out.geojson", exit_code=1)

    [row], [feature] = rows_of("out.csv"), json.loads(Path("out.geojson").read_text())["features"]
    assert row["error"] == feature["properties"]["error"] == "Leafwise failed: a bug"


def test_a_mistaken_command_overwrites_nothing(identify, survey, tmp_path):
    write_folder(tmp_path, {"old.csv": b"kept", "empty/notes.txt": b""})
    named = f"{survey}/c.jpg"
    assert "not a photo" in identify("--csv", named, survey, exit_code=2).stderr
    assert "same file" in identify(survey, "--csv", "x", "--geojson", "./x", exit_code=2).stderr
    assert "no photo" in identify("empty", "--csv", "old.csv", exit_code=1).stderr
    assert "no region" in identify(named, "--csv", "old.csv", "--region", "x", exit_code=1).stderr
    assert "up to 5" in identify(survey, named, "--together", exit_code=2).stderr
    assert Path("old.csv").read_text() == "kept" and Path(named).read_bytes()[:2] == b"\xff\xd8"


def test_each_leaf_of_a_page_is_named(identify, tmp_path):
    page = page_of(*((shape, 70, 320) for shape in SHAPES[:3]))
    write_folder(tmp_path, {"page.jpg": page, "one.jpg": photo(SHAPES[1], 50)})
    assert "--each-leaf names every leaf" in identify("page.jpg").stderr

    *leaves, alone = identify("page.jpg", "one.jpg", "--each-leaf", "--json", "--csv", "out.csv")

    from_the_left = sorted(leaves, key=lambda leaf: min(leaf["photos"][0]["outline"]))
    assert [names(leaf)[0] for leaf in from_the_left] == [FIRST, SECOND, THIRD]
    assert names(alone)[0] == SECOND
    numbers = [(row["leaf"], row["leaves"]) for row in rows_of("out.csv")]
    assert numbers == [("1", "3"), ("2", "3"), ("3", "3"), ("1", "1")]


def test_each_page_of_a_tiff_is_named(identify):
    first, second = (Image.fromarray(drawn(shape, 50, 320)[0]) for shape in SHAPES[:2])
    first.save("scan.tif", save_all=True, append_images=[second])
    identify("scan.tif", "--csv", "out.csv")
    rows = [(row["page"], row["scientific_name"]) for row in rows_of("out.csv")]
    assert rows == [("1", FIRST), ("2", SECOND)]
