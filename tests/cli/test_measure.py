import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, TiffImagePlugin

from leafwise_cli.main import main
from tests.support.scans import ELLIPSES, ellipse_sizes, scan


def run(*arguments):
    return CliRunner().invoke(main, ["measure", *arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    scan(square=((620, 380), 100, 0)).save("scans/a.png", dpi=(72, 72))


@pytest.mark.parametrize("scale", [("--dpi", "127"), ("--square", "20")])
def test_json_has_each_leaf_with_its_sizes(scale):
    (page,) = json.loads(run("scans", *scale, "--json").stdout)
    assert page["file"] == "scans/a.png" and len(page["leaves"]) == 3
    leaf = page["leaves"][0]
    sizes = [leaf[name] for name in ("area_mm2", "length_mm", "width_mm", "perimeter_mm")]
    assert sizes == pytest.approx(ellipse_sizes(30, 14), rel=0.02)
    assert np.mean(leaf["outline"], axis=0) == pytest.approx((200 / 700, 220 / 500), abs=0.03)


def test_the_screen_shows_a_table_for_each_file():
    lines = [line.split() for line in run("scans", "--dpi", "127").stdout.splitlines()]
    assert lines[0] == ["scans/a.png,", "127", "dpi"]
    areas = [float(line[1]) for line in lines if line and line[0].isdigit()]
    assert areas == pytest.approx(np.pi * np.array([30 * 14, 20 * 8, 10 * 6]), rel=0.02)


def test_without_a_scale_the_sizes_are_null_and_the_user_is_told():
    result = run("scans", "--json")
    assert [leaf["area_mm2"] for leaf in json.loads(result.stdout)[0]["leaves"]] == [None] * 3
    assert "Give --dpi or --square" in result.stderr and result.exit_code == 0


def test_the_table_mentions_every_file_and_keeps_names_as_text():
    Path("=broken.jpg").write_text("no photo")
    Image.new("RGB", (90, 90), "white").save("scans/blank.png")
    result = run("scans", "=broken.jpg", "--dpi", "127", "--csv", "new/sizes.csv")
    with Path("new/sizes.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["leaf"] for row in rows] == ["1", "2", "3", "", ""]
    assert [row["file"] for row in rows[3:]] == ["scans/blank.png", "'=broken.jpg"]
    assert float(rows[2]["length_mm"]) == pytest.approx(20, rel=0.02)
    assert "not an image" in rows[4]["error"] and result.exit_code == 1


def test_pictures_show_the_leaves_and_are_not_measured_next_time():
    for _ in range(2):
        result = run("scans", "--square", "20", "--pictures", "scans/checked", "--json")
        (page,) = json.loads(result.stdout)
    assert page["picture"] == "scans/checked/a.leaves.jpg"
    with Image.open(page["picture"]) as picture:
        pixels = np.asarray(picture).astype(int)
    assert (pixels[..., 0] > pixels[..., 1] + 40).sum() > 500  # the red outlines
    assert pixels[385:415, 455:505].min(axis=2).max() > 200  # the white number on the third leaf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--dpi", "0"), "Give a number"),
        (("--square", "nan"), "Give a number"),
        (("--dpi", "300", "--square", "20"), "Use one of them"),
        (("--csv", "scans/a.png"), "names a picture"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    result = run("scans", *options)
    assert result.exit_code == 2 and message in result.stderr


def test_each_page_of_a_tiff_is_measured_at_its_own_resolution():
    with TiffImagePlugin.AppendingTiffWriter("pages.tif", new=True) as file:
        for at, dpi, kind in ((0, 127, 0), (0, 127, 1), (1, 254, 2)):  # the second is a preview
            scan(ELLIPSES[at : at + 1]).save(file, "TIFF", dpi=(dpi, dpi), tiffinfo={254: kind})
            file.newFrame()
    pages = json.loads(run("pages.tif", "--pictures", "checked", "--json").stdout)
    assert [page["page"] for page in pages] == [1, 2] and len(list(Path("checked").iterdir())) == 2
    areas = [leaf["area_mm2"] for page in pages for leaf in page["leaves"]]
    assert areas == pytest.approx([np.pi * 30 * 14, np.pi * 10 * 4], rel=0.02)


def test_a_folders_photos_are_told_by_their_bytes_and_its_other_files_are_named():
    for name, kind in [("b.jfif", "JPEG"), ("c", "JPEG"), ("d.bmp", "BMP"), ("e.NEF", "TIFF")]:
        Image.new("RGB", (90, 90), "white").save(f"scans/{name}", kind)
    Path("scans/a.png.xmp").touch()
    result = run("scans", "--json")
    assert [page["file"][6:] for page in json.loads(result.stdout)] == ["a.png", "b.jfif", "c"]
    assert "photos: d.bmp, e.NEF." in result.stderr
