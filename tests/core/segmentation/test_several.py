import cv2
import numpy as np
import pytest

from leafwise.imaging import read_photo
from leafwise.imaging.drawing import SHAPES
from leafwise.segmentation import (
    find_leaves,
    morphology,
    segment,
    segment_all,
    segmentation_error,
)
from tests.support.photos import drawn, foliage, lay, paper, photo_of
from tests.support.scans import GREEN

BROWN = (120, 70, 35)


def three_leaves():
    scene = paper()
    places = [("round", 190, (10, 10)), ("compound", 250, (90, 220)), ("oval", 130, (215, 40))]
    return scene, [lay(scene, *place, shadow=0.2) for place in places]


def test_each_leaf_is_found_and_the_largest_comes_first():
    scene, truths = three_leaves()
    leaves = find_leaves(photo_of(scene), keep_petiole=True)
    assert len(leaves) == 3
    for leaf, truth in zip(leaves, truths, strict=True):
        assert segmentation_error(leaf.mask, truth) < 0.08


def test_the_chosen_leaf_comes_with_them():
    photo = photo_of(three_leaves()[0])
    chosen, leaves = segment_all(photo)
    assert (chosen.mask == segment(photo).mask).all() and len(leaves) == 3


@pytest.mark.parametrize("shape", SHAPES)
def test_a_leaf_alone_is_the_chosen_one(shape):
    chosen, leaves = segment_all(photo_of(drawn(shape, 0, 400)[0]))
    assert len(leaves) == 1 and leaves[0] is chosen


def test_cut_outs_are_told_apart():
    scene, truths = three_leaves()
    leaves = find_leaves(photo_of(scene, np.any(truths, axis=0) * np.uint8(255)))
    assert [leaf.whole.sum() for leaf in leaves] == pytest.approx([t.sum() for t in truths], 0.01)


def test_leaves_that_nearly_touch_are_two():
    scene = np.ascontiguousarray(paper())
    for x in (120, 225, 390):
        cv2.ellipse(scene, (x, 180), (50, 110), 0, 0, 360, (60, 110, 45), -1)
    assert len(find_leaves(photo_of(scene))) == 3


def test_a_chart_a_ruler_a_label_and_dirt_are_no_leaves():
    scene = paper()
    lay(scene, "oval", 200, (40, 120))
    scene[310:345, 20:400] = np.linspace(10, 170, 380)[:, None]
    for row, colour in enumerate([(40, 160, 60), (220, 40, 40), (230, 210, 40), (40, 60, 200)]):
        scene[30 + 60 * row : 90 + 60 * row, 410:460] = colour
    scene[40:80, 30:100] = scene[200:204, 60:64] = 30
    assert len(find_leaves(photo_of(scene))) == 1


@pytest.mark.parametrize("scene", [paper(), foliage(), np.zeros((1, 1, 3))], ids="abc")
def test_a_blank_page_and_clutter_have_no_leaves(scene):
    assert find_leaves(photo_of(scene)) == []


@pytest.mark.parametrize("name", ["class_00", "class_03", "class_09", "misc_05"])
def test_real_leaves_are_counted_as_in_their_gold_masks(data, name):
    gold = read_photo(data / f"white-paper-masks/multi/{name}.png").rgb[..., 0] > 127
    count = (morphology.components(gold)[1][1:, cv2.CC_STAT_AREA] > 500).sum()
    assert len(find_leaves(read_photo(data / f"white-paper/multi/{name}.jpg"))) == count


def full_page(rows, columns, fill, colours=(GREEN,), paper_colour=(245, 245, 242)):
    page = np.full((490, 350, 3), paper_colour, np.uint8)
    cell = np.array([350 / columns, 490 / rows])
    for at, (row, column) in enumerate(np.ndindex(rows, columns)):
        middle, axes = cell * (column + 0.5, row + 0.5), cell * fill / 2
        colour = colours[at % len(colours)]
        cv2.ellipse(page, np.int32(middle), np.int32(axes), 0, 0, 360, colour, -1, cv2.LINE_AA)
    return page


def framed(page, width, colour):
    return cv2.copyMakeBorder(page, *[width] * 4, cv2.BORDER_CONSTANT, value=colour)


@pytest.mark.parametrize(
    ("page", "count"),
    [
        (full_page(3, 4, 0.88, (GREEN, BROWN, (200, 170, 40))), 12),
        (full_page(2, 2, 0.92, ((90, 150, 60),), (15, 15, 15)), 4),
        (framed(full_page(2, 3, 0.85), 3, (30, 30, 30)), 6),
        (framed(full_page(2, 3, 0.85), 30, (110, 80, 50)), 6),
    ],
    ids=["autumn", "on black", "scanner's edge", "on a table"],
)
def test_leaves_may_cover_most_of_the_page(page, count):
    assert len(find_leaves(photo_of(page))) == count


def one_leaf(colour, paper_colour=(245, 245, 242)):
    page = np.full((490, 350, 3), paper_colour, np.uint8)
    return cv2.ellipse(page, (175, 270), (30, 60), 0, 0, 360, colour, -1, cv2.LINE_AA)


@pytest.mark.parametrize("paper_colour", [(190, 185, 180), (60, 60, 65)])
@pytest.mark.parametrize("radius", [20, 70])
def test_a_lamps_reflection_is_no_leaf_however_large(paper_colour, radius):
    spot = cv2.circle(np.zeros((490, 350)), (175, 110), radius, 1, -1)
    glow = cv2.GaussianBlur(spot, (0, 0), 4)[..., None]
    page = one_leaf((90, 150, 60), paper_colour) * (1 - glow) + glow * (255, 240, 190)
    chosen, leaves = segment_all(photo_of(page))
    assert chosen.mask[270, 175] and len(leaves) == 1


@pytest.mark.parametrize(
    ("leaf", "ink"),
    [(BROWN, (20, 20, 20)), (BROWN, (30, 50, 170)), (GREEN, (200, 30, 35)), (GREEN, (30, 140, 70))],
)
def test_writing_and_printed_marks_are_no_leaves(leaf, ink):
    page = one_leaf(leaf)
    cv2.putText(page, "Plot 7 B", (40, 80), 0, 1.4, ink, 4, cv2.LINE_AA)
    cv2.circle(page, (70, 400), 25, ink, -1, cv2.LINE_AA)
    cv2.circle(page, (170, 400), 30, ink, 3, cv2.LINE_AA)
    cv2.rectangle(page, (250, 375), (300, 425), ink, -1)
    assert len(find_leaves(photo_of(page))) == 1


def test_a_pale_leaf_and_a_dry_needle_are_neither_glare_nor_ink():
    page = one_leaf((90, 150, 60), (70, 70, 75))
    cv2.ellipse(page, (70, 270), (25, 50), 0, 0, 360, (225, 220, 170), -1, cv2.LINE_AA)
    cv2.line(page, (270, 120), (290, 400), (190, 150, 80), 5, cv2.LINE_AA)
    assert len(find_leaves(photo_of(page))) == 3
