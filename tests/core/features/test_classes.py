import cv2
import numpy as np
import pytest
from scipy import stats

from leafwise.errors import InputError
from leafwise.features import CLASSES, OUTLINE_CLASSES, extract, feature_names, outline_features
from leafwise.features.outline import COMMON_AREA, trace_outline

NOISE = np.random.default_rng(0).gamma(2, 30, (700, 700, 3)).clip(0, 255).astype(np.uint8)


def polygon(points):
    return cv2.fillPoly(np.zeros((700, 700), np.uint8), [np.int32(points)], 1) > 0


def disc(radius=300):
    return np.hypot(*(np.indices((700, 700)) - 350)) <= radius


def named(mask, kind):
    return dict(zip(feature_names([kind]), extract(NOISE, mask, [kind])[kind], strict=True))


def test_the_six_classes_hold_363_named_numbers_and_each_works_alone():
    together = extract(NOISE, disc())
    sizes = {"contour": 5, "curvature": 5, "colour": 16, "hu": 7, "bp": 170, "hocs": 160}
    assert {kind: len(values) for kind, values in together.items()} == sizes
    assert len(set(feature_names())) == 363
    for kind in CLASSES:
        assert list(named(disc(), kind).values()) == together[kind].tolist()
    outline = np.concatenate([together[kind] for kind in OUTLINE_CLASSES])
    assert outline_features(disc()).tolist() == outline.tolist()


def test_the_proportions_of_known_shapes():
    rectangle = polygon(cv2.boxPoints(((350, 350), (500, 200), 25)))
    assert outline_features(rectangle)[:5] == pytest.approx([0.4, 1, 1, 1, 2], abs=0.03)
    assert outline_features(disc())[:5] == pytest.approx([1, np.pi / 4, 1, 1, np.pi / 2], abs=0.02)
    corner = polygon([(50, 50), (350, 50), (350, 350), (650, 350), (650, 650), (50, 650)])
    assert outline_features(corner)[2:4] == pytest.approx([6 / 7, 8 / (6 + 2**0.5)], abs=0.02)


def test_a_leaf_pointed_at_both_ends_is_not_called_square():
    lens = disc()[260:] & disc()[:-260]
    lens = np.pad(lens, ((130, 130), (0, 0)))
    width, length = lens.any(axis=1).sum(), lens.any(axis=0).sum()
    assert named(lens, "contour")["contour.aspect_ratio"] == pytest.approx(width / length, abs=0.02)


def test_the_distances_of_a_square():
    mean = (2**0.5 + np.arcsinh(1)) / 2  # from the centre to the sides of a square of side 2
    spread, above = (4 / 3 - mean**2) ** 0.5 / mean, 1 - (mean**2 - 1) ** 0.5
    least, most, deviation, crossings, peaks = outline_features(np.ones((400, 400)))[5:10]
    expected = [1 / mean, 2**0.5 / mean, spread, above]
    assert [least, most, deviation, peaks] == pytest.approx(expected, abs=0.01)
    assert crossings == pytest.approx(8 / (4 * COMMON_AREA**0.5), rel=0.02)


def test_colour_moments_are_those_of_the_leaf_alone():
    grey = cv2.cvtColor(NOISE, cv2.COLOR_RGB2GRAY)
    pixels = np.dstack([NOISE, grey])[disc(60)].astype(float)
    expected = [pixels.mean(0), pixels.std(0), stats.skew(pixels), stats.kurtosis(pixels)]
    np.testing.assert_allclose(extract(NOISE, disc(60))["colour"], np.array(expected).T.ravel())


def test_a_flat_colour_has_no_higher_moments():
    assert extract(np.full_like(NOISE, 255), disc())["colour"].tolist() == [255, 0, 0, 0] * 4


def test_hu_moments_of_an_ellipse():
    ellipse = cv2.ellipse(np.zeros((700, 700), np.uint8), (350, 350), (300, 150), 30, 0, 360, 1, -1)
    expected = [2.5 / (4 * np.pi), (1.5 / (4 * np.pi)) ** 2, 0, 0, 0, 0, 0]
    assert extract(NOISE, ellipse)["hu"] == pytest.approx(expected, abs=1e-3)


def test_binary_patterns_of_a_strip():
    """Along a side five points lie on the leaf, until the circle is wider than the strip."""
    strip = np.zeros((700, 700), bool)
    strip[:20, :600] = True  # 32 pixels wide at the common area
    patterns = named(strip, "bp")
    assert patterns["bp.r4_run5"] > 0.95
    assert patterns["bp.r45_several"] > 0.85
    assert np.reshape(list(patterns.values()), (17, 10)).sum(axis=1) == pytest.approx(np.ones(17))


@pytest.mark.parametrize("radius", [12, 97, 340])
def test_every_leaf_is_measured_at_the_common_area(radius):
    assert np.count_nonzero(trace_outline(disc(radius)).canvas) == pytest.approx(
        COMMON_AREA, rel=0.02
    )


def test_the_pixel_steps_of_a_small_mask_do_not_read_as_teeth():
    blocky = disc(20).repeat(8, axis=0).repeat(8, axis=1)
    assert outline_features(disc(20))[3] < 1.02 < 1.1 < outline_features(blocky)[3]


def test_the_parts_of_a_broken_leaf_all_count():
    pair = np.roll(disc(100), 150, axis=1) | np.roll(disc(100), -150, axis=1)
    assert outline_features(pair)[0] == pytest.approx(200 / 500, abs=0.02)


@pytest.mark.parametrize(
    "mask",
    [np.ones((1, 1)), np.ones((1, 700)), np.eye(300), NOISE[:300, :300, 0] > 70, np.eye(3)[::2]],
    ids=["dot", "line", "diagonal", "noise", "two dots"],
)
def test_a_mask_that_is_no_leaf_still_gives_finite_numbers(mask):
    rgb = np.ascontiguousarray(NOISE[: len(mask), : mask.shape[1]])
    assert np.isfinite(np.concatenate(list(extract(rgb, mask).values()))).all()
    assert (outline_features(mask) >= 0).all()


@pytest.mark.parametrize(
    ("mask", "classes", "code"),
    [
        (np.zeros((700, 700), bool), CLASSES, "no_leaf"),
        (np.ones((700, 700, 3), bool), CLASSES, "invalid_mask"),
        (np.ones((70, 70), bool), CLASSES, "invalid_mask"),
        (disc(), ["color"], "unknown_feature_class"),
        (disc(), [], "unknown_feature_class"),
    ],
)
def test_bad_input_is_named(mask, classes, code):
    with pytest.raises(InputError) as caught:
        extract(NOISE, mask, classes)
    assert caught.value.code == code
