import json

from click.testing import CliRunner

from leafwise_cli.main import main
from tests.support.leaves import NAMES, files, photo, write_folder


def test_a_planted_label_is_listed_until_it_is_kept(tmp_path, monkeypatch, weights):
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    oval, star = NAMES["oval"], NAMES["star"]
    contents = files(("oval", "star", "fan"), range(8)) | {f"{oval}/x.jpg": photo("star", 20)}

    def run(*args):
        result = CliRunner().invoke(main, args, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    imported = run("import", str(write_folder(tmp_path / "leaves", contents)))
    assert "contradicts 1 of the new photos" in imported.stderr
    [suspect] = json.loads(run("specimens", "audit", "--json").stdout)["suspects"]
    run("specimens", "keep", str(suspect.pop("specimen")))

    assert suspect == {
        "file": f"{oval}/x.jpg",
        "species": oval,
        "looks_like": star,
        "reason": f"It looks more like {star} than like the other photos of {oval}.",
    }
    assert json.loads(run("specimens", "audit", "--json").stdout) == {"suspects": []}
