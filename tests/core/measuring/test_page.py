import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from leafwise.measuring import measure_page
from tests.support.photos import drawn, foliage, photo_of
from tests.support.scans import ELLIPSES, GREEN, ellipse_sizes, scan

DPI = 127  # five pixels a millimetre


@pytest.fixture(scope="module")
def three():
    return scan()


@pytest.fixture
def measure(tmp_path):
    def saved_and_measured(image, name="scan.png", saving=None, **options):
        image.save(tmp_path / name, **(saving or {}))
        return measure_page(tmp_path / name, **options)

    return saved_and_measured


def check(page, ellipses=ELLIPSES):
    sizes = [(x.area_mm2, x.length_mm, x.width_mm, x.perimeter_mm) for x in page.leaves]
    true = [ellipse_sizes(long / 5, short / 5) for _, (long, short), _ in ellipses]
    np.testing.assert_allclose(sizes, true, rtol=0.02)


@pytest.mark.parametrize("name", ["scan.png", "scan.jpg", "scan.tif"])
def test_a_scan_brings_its_scale(measure, three, name):
    page = measure(three, name, {"dpi": (DPI, DPI)})
    assert (page.dpi, page.scale) == (DPI, "file")
    check(page)


def test_a_large_turned_scan_is_measured_at_its_own_resolution(measure):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Make] = "A scanner's maker"
    check(measure(scan(zoom=4), "scan.jpg", {"dpi": (4 * DPI,) * 2, "exif": exif}))


def test_a_given_resolution_replaces_the_files(measure, three):
    check(measure(three, saving={"dpi": (600, 600)}, dpi=DPI))


@pytest.mark.parametrize("dpi", [None, (72, 72), (96, 96), (1, 1), (300, 600)])
@pytest.mark.parametrize("name", ["scan.png", "scan.tif"])
def test_a_nominal_resolution_is_no_scale(measure, name, dpi):
    page = measure(Image.fromarray(drawn("oval", 0, 200)[0]), name, dpi and {"dpi": dpi})
    (leaf,) = page.leaves
    assert leaf.outline and leaf.area_mm2 is leaf.length_mm is page.dpi is page.scale is None


def test_a_cameras_300_dpi_is_no_scale(measure, three):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FNumber] = 2.8
    page = measure(three, "photo.jpg", {"dpi": (300, 300), "exif": exif})
    assert [leaf.area_mm2 for leaf in page.leaves] == [None] * 3


@pytest.mark.parametrize("angle", [0, 25])
def test_a_square_gives_the_scale_and_is_no_leaf(measure, angle):
    page = measure(scan(square=((620, 380), 100, angle)), square_mm=20)
    assert page.scale == "square" and page.dpi == pytest.approx(DPI, rel=0.005)
    check(page)


def test_a_square_may_be_a_frame_and_larger_than_the_leaf(measure):
    image = scan(ELLIPSES[2:])
    ImageDraw.Draw(image).rectangle((100, 100, 349, 349), outline="black", width=5)
    check(measure(image, square_mm=50), ELLIPSES[2:])


def test_a_missing_or_a_second_square_is_an_error(measure, three):
    assert "No square was found" in measure(three, square_mm=20).error
    image = scan(square=((620, 380), 100, 0))
    ImageDraw.Draw(image).rectangle((40, 400, 100, 460), "red")
    assert "There are 2 squares" in measure(image, square_mm=20).error


@pytest.mark.parametrize("colour", [(0, 0, 0), (130, 60, 30)])
def test_leaves_of_any_colour_may_lie_in_the_corners(measure, colour):
    corners = [((130, 60), (115, 40), 0), ((620, 440), (60, 40), 0)]
    check(measure(scan(corners, colour=colour), dpi=DPI), corners)


def test_a_hole_is_no_area_and_a_cut_strip_is_a_leaf(measure):
    image = scan(ELLIPSES[:1])
    ImageDraw.Draw(image).rectangle((175, 195, 224, 244), (250, 250, 250))
    ImageDraw.Draw(image).rectangle((450, 100, 549, 299), GREEN)
    holed, strip = measure(image, dpi=DPI).leaves
    assert holed.area_mm2 == pytest.approx(ellipse_sizes(30, 14)[0] - 100, rel=0.02)
    sizes = strip.area_mm2, strip.length_mm, strip.width_mm, strip.perimeter_mm
    assert sizes == pytest.approx((800, 40, 20, 120), rel=0.02)


def test_the_petiole_counts_only_on_request(measure):
    rgb, truth = drawn("heart", 0, 400)
    (blade,), (whole,) = (
        measure(Image.fromarray(rgb), dpi=25.4, keep_petiole=keep).leaves for keep in (False, True)
    )
    assert whole.area_mm2 == pytest.approx(truth.sum(), rel=0.02)
    assert blade.area_mm2 < whole.area_mm2 and blade.perimeter_mm < 0.95 * whole.perimeter_mm


def test_a_leaf_that_runs_out_of_the_picture_is_marked(measure):
    page = measure(scan([ELLIPSES[0], ((640, 300), (90, 50), 0)]), dpi=DPI)
    assert [leaf.cut_off for leaf in page.leaves] == [False, True]


def test_clutter_is_not_measured(measure):
    page = measure(Image.fromarray(photo_of(foliage()).rgb), dpi=DPI)
    assert not page.leaves and "cluttered" in page.error
