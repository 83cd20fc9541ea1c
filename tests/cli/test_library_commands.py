"""The commands that tend a library, with no service running."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from leafwise.imaging.drawing import SHAPES
from leafwise_cli.main import main
from tests.support.client import names
from tests.support.leaves import NAMES, files, photo, write_folder

FIRST, SECOND = (NAMES[shape] for shape in SHAPES[:2])


@pytest.fixture
def leafwise(tmp_path, monkeypatch, weights):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LEAFWISE_STARTER", "false")
    write_folder(tmp_path / "leaves", files())
    write_folder(tmp_path, {"query.jpg": photo(SHAPES[1], 50), "new.jpg": photo(SHAPES[4], 1)})

    def run(*args, exit_code=0):
        result = CliRunner().invoke(main, args, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in args else result

    return run


def test_import_then_identify(leafwise, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a photo at all")
    report = leafwise("import", "leaves", "--set", "drawn", "--json")
    assert (report["imported"], report["skipped"]) == (9, [])

    photos = ("query.jpg", "broken.jpg", "absent.jpg")
    good, broken, absent = leafwise("identify", *photos, "--top", "2", "--json", exit_code=1)

    assert (good["status"], names(good)[0], len(good["results"])) == ("done", SECOND, 2)
    assert good["photos"][0]["outline"]
    assert (broken["status"], broken["error"]["code"]) == ("failed", "not_an_image")
    assert absent["status"] == "failed"
    assert SECOND in leafwise("identify", "query.jpg").stdout
    assert "Imported 0 leaves" in leafwise("import", "leaves", "--set", "drawn").stdout


def test_the_starter_is_loaded_once_and_can_be_removed(leafwise, monkeypatch):
    monkeypatch.delenv("LEAFWISE_STARTER")
    (starter,) = leafwise("sets", "list", "--json")
    assert starter["species"] > 500 and starter["specimens"] == 0
    (tulip_tree,) = leafwise("species", "list", "tulipifera", "--json")
    assert (tulip_tree["family"], tulip_tree["names_source"]) == ("Magnoliaceae", "model-labelled")
    assert leafwise("species", "list", "--no-starter", "--json") == []
    assert "already" in leafwise("sets", "add-starter", exit_code=1).stderr

    leafwise("sets", "remove", "starter")

    assert leafwise("species", "list", "--json") == []
    leafwise("sets", "add-starter")
    assert leafwise("species", "list", "tulipifera", "--json") == [tulip_tree]


def test_a_key_is_printed_alone_and_can_be_revoked(leafwise, tmp_path):
    key = leafwise("keys", "create", "--role", "app").stdout
    assert len(key.split()) == 1
    assert not any(key.strip().encode() in f.read_bytes() for f in tmp_path.glob("home/*.db*"))

    leafwise("keys", "revoke", key.strip())

    assert leafwise("keys", "list", "--json")[0]["revoked_at"]


def test_a_region_is_stocked_reviewed_and_rolled_back(leafwise, tmp_path):
    ring = [[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]]
    area = json.dumps({"type": "Polygon", "coordinates": [ring]})
    (tmp_path / "area.json").write_text(area, "utf-8-sig")
    leafwise("import", "leaves")
    leafwise("regions", "create", "park", "--area", "area.json")

    def top_in_park():
        return names(leafwise("identify", "new.jpg", "--lat", "1", "--lon", "1", "--json")[0])[0]

    sent = leafwise(
        "contributions", "add", "new.jpg", "--species", "Nova una", "--region", "park", "--json"
    )
    leafwise("contributions", "accept", sent["id"], "--species", "Nova altera")
    assert top_in_park() == "Nova altera"
    assert leafwise("reindex", "--region", "park", "--json")["index"]["specimens"] == 10
    leafwise("contributions", "withdraw", sent["id"], "--all-from-sender")
    assert top_in_park() != "Nova altera"
    leafwise("reindex")
    leafwise("indexes", "rollback")
    listed = leafwise("indexes", "list", "--region", "global", "--json")
    assert [index["status"] for index in listed] == ["retired", "active"]


def test_names_are_mended_and_a_set_is_exported(leafwise, tmp_path):
    leafwise("import", "leaves", "--set", "[bold]drawn")
    leafwise("species", "rename", FIRST, "Acer rubrum")
    leafwise("species", "synonym", "acer_rubrum", "Rufacer rubrum")
    leafwise("species", "merge", SECOND, "Rufacer rubrum")

    leafwise("sets", "export", "[bold]drawn", "out.csv")
    leafwise("sets", "export", "[bold]drawn", "out.zip")

    assert (tmp_path / "out.csv").read_text().count("Acer rubrum") == 6
    leafwise("sets", "remove", "[bold]drawn")
    assert leafwise("import", "out.zip", "--json")["imported"] == 9


@pytest.mark.parametrize(
    "listing", ["sets", "species", "specimens", "regions", "indexes", "jobs", "contributions"]
)
def test_an_empty_list_says_so(leafwise, listing):
    assert leafwise(listing, "list").stderr == "None.\n"


def test_errors_name_the_cause(leafwise, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    assert "no region 'x'" in leafwise("import", "leaves", "--region", "x", exit_code=1).stderr
    assert "no files" in leafwise("import", "empty", exit_code=1).stderr
    monkeypatch.setenv("LEAFWISE_MAX_PHOTO_MB", "lots")
    assert "LEAFWISE_MAX_PHOTO_MB" in leafwise("sets", "list", exit_code=1).stderr


def test_the_reply_models_that_commands_share_do_not_load_flask():
    names = "keys jobs indexes species specimens regions sets contributions identify"
    modules = ", ".join(f"leafwise_cli.commands.{name}" for name in names.split())
    script = f"import sys, {modules}; print('flask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
