import math

import cv2
import numpy as np
import pytest

from leafwise.features import feature_names, hocs
from leafwise.features.outline import COMMON_AREA, trace_outline
from leafwise.imaging.drawing import draw_leaf


def plain_shares(canvas, x, y, radius):
    """The definition, a pixel at a time."""
    rim, disc = [], []
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            distance = round(math.hypot(dx, dy))
            if distance <= radius:
                disc.append(canvas[y + dy][x + dx])
            if distance == radius:
                rim.append(canvas[y + dy][x + dx])
    return sum(rim) / len(rim), sum(disc) / len(disc)


def plain_histogram(shares, centres):
    counts = [0.0] * len(centres)
    for share in shares:
        share = min(max(share, centres[0]), centres[-1])
        low = next(low for low in range(len(centres) - 1) if share <= centres[low + 1])
        upper = (share - centres[low]) / (centres[low + 1] - centres[low])
        counts[low] += 1 - upper
        counts[low + 1] += upper
    return [count / len(shares) for count in counts]


@pytest.mark.parametrize("shape", ["toothed", "compound", "lanceolate"])
def test_shares_equal_a_count_of_pixels(shape):
    outline = trace_outline(draw_leaf(shape, size=320)[1])
    shares, canvas, points = hocs.leaf_shares(outline), outline.canvas.tolist(), outline.points
    extremes = [*points.argmin(axis=0), *points.argmax(axis=0), len(points) - 1]
    for point in [*extremes, *range(0, len(points), len(points) // 9)]:
        x, y = points[point].tolist()
        expected = [plain_shares(canvas, x, y, radius) for radius in hocs.RADII]
        np.testing.assert_allclose(shares[:, :, point].T, expected, atol=1e-12)


def test_each_named_feature_is_its_bin_of_a_plain_histogram():
    outline = trace_outline(draw_leaf("lobed", size=320)[1])
    expected = {
        f"hocs.{measure}_r{radius}_b{place}": count
        for measure, by_radius in zip(("arc", "area"), hocs.leaf_shares(outline), strict=True)
        for radius, shares in zip(hocs.RADII, by_radius, strict=True)
        for place, count in enumerate(plain_histogram(shares, hocs.CENTRES[radius]))
    }
    measured = dict(zip(feature_names(["hocs"]), hocs.hocs_features(outline), strict=True))
    assert measured == pytest.approx(expected)


def test_a_disc_gives_the_overlap_of_two_circles():
    disc = cv2.circle(np.zeros((900, 900), np.uint8), (450, 450), 400, 1, -1)
    arcs, areas = hocs.leaf_shares(trace_outline(disc)).mean(axis=2)
    big = math.sqrt(COMMON_AREA / math.pi)
    apart = big - 0.45  # contour pixels lie just inside the margin

    def half_angle(own, other):
        return math.acos((apart**2 + own**2 - other**2) / (2 * apart * own))

    for radius, arc, area in zip(hocs.RADII, arcs, areas, strict=True):
        small = radius + 0.5
        lens = sum(
            own**2 * (half_angle(own, other) - math.sin(2 * half_angle(own, other)) / 2)
            for own, other in ((small, big), (big, small))
        )
        assert arc == pytest.approx(half_angle(radius, big) / math.pi, abs=0.01)
        assert area == pytest.approx(lens / (math.pi * small**2), abs=0.01)


def test_a_square_gives_a_quarter_at_its_corners_and_a_half_on_its_sides():
    shares = hocs.leaf_shares(trace_outline(np.ones((500, 500), bool)))[:, -1]
    np.testing.assert_allclose(shares.min(axis=1), 0.25, atol=0.01)
    np.testing.assert_allclose(shares.max(axis=1), 0.5, atol=0.01)


def test_teeth_show_at_a_small_radius_and_not_at_a_large_one():
    """Figure 9: a hornbeam and a beech."""
    angles = np.linspace(0, 2 * np.pi, 2000)

    def egg(teeth):
        reach = 1 + teeth * np.sin(45 * angles)
        points = np.stack([400 * reach * np.cos(angles), 260 * reach * np.sin(angles)], 1) + 450
        mask = cv2.fillPoly(np.zeros((900, 900), np.uint8), [points.astype(np.int32)], 1)
        return hocs.hocs_features(trace_outline(mask)).reshape(2, 8, 10)[1]

    gaps = np.abs(egg(0.02) - egg(0)).sum(axis=1)
    assert gaps[hocs.RADII.index(5)] > 4 * gaps[hocs.RADII.index(60)]
