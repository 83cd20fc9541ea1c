import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leafwise import feature_table
from leafwise_cli.main import main
from tests.support.drawn_sets import BLANK, drawn_set, private_cache


def run(*arguments):
    return CliRunner().invoke(main, ["features", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def photo(tmp_path):
    return drawn_set(tmp_path / "set", [0], {"Acer palmatum": "star"}) / "Acer palmatum/0.png"


def test_json_holds_the_numbers_that_an_evaluation_uses(photo, tmp_path, monkeypatch):
    private_cache(monkeypatch, tmp_path / "cache")
    features = json.loads(run(photo, "--json").stdout)
    assert list(features) == ["contour", "curvature", "colour", "hu", "bp", "hocs"]
    numbers = [number for values in features.values() for number in values]
    assert numbers == feature_table(tmp_path / "set").values[0].tolist()


def test_one_class_is_printed_by_name(photo):
    printed = run(photo, "--class", "contour").stdout
    assert "contour.aspect_ratio" in printed and "hocs" not in printed


def test_steps_are_drawn_in_the_colours_of_figure_6(photo, tmp_path):
    run(photo, "--steps", tmp_path / "new/steps.png")
    with Image.open(tmp_path / "new/steps.png") as picture:
        first_panel = np.asarray(picture)[40:360, :400].astype(int)
    for colour in [(214, 39, 40), (26, 150, 65), (53, 184, 224), (31, 58, 147)]:
        assert (np.abs(first_panel - colour).max(axis=2) < 30).sum() > 100


def test_steps_never_overwrite_the_photo(photo):
    before = photo.read_bytes()
    assert "overwrite" in run(photo, "--steps", photo).stderr
    assert photo.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "words"), [(BLANK, "No leaf"), (b"", "empty")], ids=["blank", "empty"]
)
def test_a_photo_without_a_leaf_fails_with_the_cause(photo, content, words):
    photo.write_bytes(content)
    result = run(photo, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr
