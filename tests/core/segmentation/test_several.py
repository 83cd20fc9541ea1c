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
