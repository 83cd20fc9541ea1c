import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image

from leafwise.segmentation import METHODS, segmentation_error
from leafwise_cli.commands.segment import command
from leafwise_cli.main import main
from tests.support.photos import drawn, lay, paper, photo_of


def run(*arguments):
    return CliRunner().invoke(main, ["segment", *arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, picture, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, **options)


def mask_in(path):
    with Image.open(path) as image:
        pixels = np.asarray(image)
    assert set(np.unique(pixels)) <= {0, 255}
    return pixels == 255


def test_the_mask_has_the_upright_photos_size(tmp_path):
    rgb, truth = (np.repeat(plane, 5, axis=0) for plane in drawn("oval", 0, 400))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    write(tmp_path / "Érable 1.jpg", np.rot90(rgb), exif=exif)
    assert run("Érable 1.jpg", "--out", "new/masks", "--keep-petiole").exit_code == 0
    mask = mask_in("new/masks/Érable 1.png")
    assert mask.shape == (2000, 400) and segmentation_error(mask, truth) < 0.04


def test_the_petiole_goes_unless_it_is_kept(tmp_path):
    write(tmp_path / "a.jpg", drawn("oval", 0, 400)[0])
    run("a.jpg", "--out", "cut")
    run("a.jpg", "--out", "kept", "--keep-petiole")
    assert 100 < mask_in("kept/a.png").sum() - mask_in("cut/a.png").sum() < 600


def test_clashing_stems_overwrite_neither_each_other_nor_a_photo(tmp_path):
    shapes = {"leaf.png": "oval", "x/Leaf.jpg": "star", "leaf-2.jpg": "fan"}
    for name, shape in shapes.items():
        write(tmp_path / name, drawn(shape, 0, 400)[0])
    before = (tmp_path / "leaf.png").read_bytes()
    photos = json.loads(run(*shapes, "--out", ".", "--json").stdout)["photos"]
    assert [photo["mask"] for photo in photos] == ["leaf-3.png", "Leaf-4.png", "leaf-2.png"]
    for photo, shape in zip(photos, shapes.values(), strict=True):
        assert segmentation_error(mask_in(photo["mask"]), drawn(shape, 0, 400)[1]) < 0.06
    assert (tmp_path / "leaf.png").read_bytes() == before


def test_bad_photos_are_named_and_the_rest_are_done(tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    write(tmp_path / "blank.jpg", photo_of(paper()).rgb)
    write(tmp_path / "good.jpg", drawn("oval", 0, 200)[0])
    result = run("notes.jpg", "gone.jpg", "blank.jpg", "good.jpg", "--out", "masks")
    assert result.exit_code == 1
    for line in ("notes.jpg: The file is not", "gone.jpg: The photo cannot", "blank.jpg: no leaf"):
        assert line in result.stderr
    assert mask_in("masks/good.png").any() and not mask_in("masks/blank.png").any()


def test_a_folder_is_mirrored_and_scored_against_gold_masks(tmp_path):
    rgb, truth = drawn("oval", 0, 400)
    for species in ("Acer", "Quercus", "Tilia"):
        write(tmp_path / "set" / species / "1.jpg", rgb)
    write(tmp_path / "gold/Acer/1.png", truth.astype(np.uint8))
    write(tmp_path / "gold/Quercus/1.png", np.ones_like(truth))
    arguments = ["set", "--out", "set/masks", "--gold", "gold", "--keep-petiole"]
    assert "over the 2 of 3 photos" in run(*arguments).stdout
    report = json.loads(run(*arguments, "--json").stdout)
    right, wrong, unscored = (photo["segmentation_error"] for photo in report["photos"])
    assert right < 0.02 and wrong == pytest.approx(1 - truth.mean(), abs=0.01) and unscored is None
    assert report["mean_error"] == pytest.approx((right + wrong) / 2)
    assert mask_in("set/masks/Tilia/1.png").any()


def test_a_hint_is_read_from_text_or_a_file_and_a_bad_one_is_refused(tmp_path):
    scene = paper()
    small, _ = lay(scene, "oval", 150, (100, 10)), lay(scene, "heart", at=(40, 180))
    write(tmp_path / "two.png", photo_of(scene).rgb)
    hint = '{"rect": [0, 0.2, 0.38, 0.6]}'
    (tmp_path / "hint.json").write_text(hint, encoding="utf-16")
    for number, given in enumerate((hint, "@hint.json")):
        run("two.png", "--out", str(number), "--hint", given, "--steps")
        assert segmentation_error(mask_in(f"{number}/two.png"), small) < 0.1
    refused = run("two.png", "--out", "none", "--hint", '{"rect": [0, 0, 300, 200]}')
    assert refused.exit_code == 1 and "outside the photo" in refused.stderr


@pytest.mark.parametrize("method", ["auto", "reul2016"])
def test_steps_are_drawn_as_six_panels_with_the_leaf_marked_green(tmp_path, method):
    write(tmp_path / "a.jpg", drawn("oval", 0, 200)[0])
    run("a.jpg", "--out", "masks", "--steps", "--method", method)
    with Image.open("masks/a.steps.png") as picture:
        assert picture.width > 3 * 480 and picture.height > 2 * 480
        assert (np.asarray(picture) == (30, 190, 60)).all(axis=2).sum() > 20_000


def test_every_method_is_offered():
    assert next(p for p in command.params if p.name == "method").type.choices == METHODS
