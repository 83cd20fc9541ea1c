"""A leaf moved, resized or turned is the same leaf."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafwise.features import CLASSES, binary_patterns, extract, hocs
from leafwise.imaging.drawing import draw_leaf

KINDS = ("oval", "lobed", "palmate", "lanceolate", "toothed", "fan")
kinds = st.sampled_from(KINDS)
quick = settings(max_examples=18, derandomize=True, deadline=None, database=None)


@cache
def leaf(kind):
    rgb, mask = draw_leaf(kind, size=400)
    # Green beyond the margin too, so that resampling cannot put paper on the leaf.
    return np.where(mask[..., None], rgb, np.median(rgb[mask], axis=0).astype(np.uint8)), mask


@cache
def original(kind):
    return extract(*leaf(kind))


def posed(kind, angle=0, scale=1):
    side = round(580 * scale)
    move = cv2.getRotationMatrix2D((200, 200), angle, scale)
    move[:, 2] += side / 2 - 200
    rgb, mask = leaf(kind)
    rgb = cv2.warpAffine(rgb, move, (side, side), flags=cv2.INTER_NEAREST)
    return extract(rgb, cv2.warpAffine(mask.astype(np.float32), move, (side, side)) > 0.5)


def moved_share(kind, features, name):
    """For each histogram, the share of the contour that fell into other bins."""
    return np.abs(features[name] - original(kind)[name]).reshape(-1, 10).sum(axis=1) / 2


def assert_same_leaf(kind, features):
    expected = original(kind)
    assert features["contour"] == pytest.approx(expected["contour"], rel=0.04)
    assert features["curvature"] == pytest.approx(expected["curvature"], rel=0.08, abs=0.05)
    assert features["colour"] == pytest.approx(expected["colour"], rel=0.15, abs=0.2)
    assert features["hu"] == pytest.approx(expected["hu"], rel=0.05, abs=1e-3)
    by_radius = moved_share(kind, features, "hocs").reshape(2, -1).max(axis=0)
    assert by_radius[np.array(hocs.RADII) >= 20].max() < 0.1
    assert by_radius[np.array(hocs.RADII) >= 50].max() < 0.05
    gaps = {other: np.abs(features["hocs"] - original(other)["hocs"]).sum() for other in KINDS}
    assert min(gaps, key=gaps.get) == kind


@quick
@given(kinds, st.integers(0, 200), st.integers(0, 200))
def test_translation_changes_nothing(kind, right, down):
    rgb, mask = leaf(kind)
    room = ((down, 7), (right, 3))
    moved = extract(np.pad(rgb, (*room, (0, 0))), np.pad(mask, room))
    for name in CLASSES:
        np.testing.assert_array_equal(moved[name], original(kind)[name])


@quick
@given(kinds, st.floats(0.6, 2))
def test_scale_changes_little(kind, scale):
    features = posed(kind, scale=scale)
    assert_same_leaf(kind, features)
    assert moved_share(kind, features, "bp").mean() < 0.06


@quick
@given(kinds, st.floats(0, 360))
def test_rotation_changes_little_but_binary_patterns(kind, angle):
    assert_same_leaf(kind, posed(kind, angle))


def test_binary_patterns_of_a_large_radius_are_not_invariant_to_rotation():
    """§8.2: eight points are too few, unless the turn takes them onto each other."""
    large = np.array(binary_patterns.RADII) >= 20
    assert moved_share("lanceolate", posed("lanceolate", 90), "bp")[large].max() < 0.02
    turns = [posed("lanceolate", angle) for angle in (11, 22.5, 34)]
    assert max(moved_share("lanceolate", one, "bp")[large].max() for one in turns) > 0.25
    large = np.tile(hocs.RADII, 2) >= 50
    assert max(moved_share("lanceolate", one, "hocs")[large].max() for one in turns) < 0.05


def test_the_smallest_hocs_circles_feel_the_pixel_grid():
    """A straight margin is a different staircase in each direction."""
    turns = [posed("lanceolate", angle) for angle in range(0, 45, 5)]
    assert 0.15 < max(moved_share("lanceolate", one, "hocs")[0] for one in turns) < 0.7
