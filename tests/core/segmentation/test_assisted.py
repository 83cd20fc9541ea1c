import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafwise.photos.hint import Hint
from leafwise.segmentation import morphology, segment, segmentation_error
from tests.support.photos import SCENE, foliage, lay, paper, photo_of


def around(mask, margin=12):
    rows, columns = morphology.window(mask, margin)
    x, y = columns.start / SCENE[1], rows.start / SCENE[0]
    return x, y, columns.stop / SCENE[1] - x, rows.stop / SCENE[0] - y


def stroke_on(mask):
    y, x = np.argwhere(mask).mean(axis=0) / SCENE
    return [(x, y - 0.04), (x, y + 0.04)]


def error(scene, truth, **hint):
    leaf = segment(photo_of(scene), hint=Hint(**hint), keep_petiole=True)
    assert not leaf.cluttered
    return segmentation_error(leaf.mask, truth)


def test_a_rectangle_cuts_a_leaf_out_of_foliage_the_same_way_each_time():
    scene = foliage()
    truth = lay(scene, "heart", colour=(30, 100, 70))
    assert error(scene, truth, rect=around(truth)) == error(scene, truth, rect=around(truth)) < 0.06


def test_a_background_stroke_removes_a_neighbour_of_the_same_colour():
    scene = foliage()
    neighbour = lay(scene, "round", 170, (100, 232), (30, 100, 70))
    truth = lay(scene, "round", 260, (50, 60), (30, 100, 70))
    hint = {"rect": around(truth | neighbour), "leaf": [stroke_on(truth)]}
    mended = error(scene, truth, **hint, background=[stroke_on(neighbour)])
    assert mended < 0.1 < 0.25 < error(scene, truth, **hint)


def test_a_leaf_stroke_alone_is_enough():
    scene = foliage()
    truth = lay(scene, "oval", 200, (120, 270), (30, 100, 70))
    assert error(scene, truth, leaf=[stroke_on(truth)]) < 0.1


@pytest.mark.parametrize("part", ["rect", "leaf", "background"])
def test_on_paper_any_part_of_a_hint_chooses_among_leaves(part):
    scene = paper()
    small, large = lay(scene, "oval", 150, (100, 10)), lay(scene, "heart", at=(40, 180))
    hints = {"rect": around(small), "leaf": [stroke_on(small)], "background": [stroke_on(large)]}
    assert error(scene, small, **{part: hints[part]}) < 0.05


def test_a_rectangle_on_a_blank_page_finds_nothing():
    assert not segment(photo_of(paper()), hint=Hint(rect=(0.2, 0.2, 0.5, 0.5))).found


fractions = st.sampled_from([0.0, 1.0]) | st.floats(0, 1)
strokes = st.lists(st.lists(st.tuples(fractions, fractions), min_size=1, max_size=3), max_size=2)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.tuples(*[fractions] * 4), strokes, strokes, st.booleans())
def test_any_valid_hint_keeps_the_leaf_within_its_rectangle(box, leaf, background, plain):
    scene = paper() if plain else foliage()
    lay(scene)
    x, y = 0.99 * box[0], 0.99 * box[1]
    rect = x, y, max((1 - x) * box[2], 0.01), max((1 - y) * box[3], 0.01)
    hint = Hint(rect=rect, leaf=leaf, background=background)
    mask = segment(photo_of(scene[::5, ::5]), hint=hint).mask
    assert mask.shape == (72, 96)
    if not leaf:  # a leaf stroke may reach beyond the rectangle
        rows, columns = np.nonzero(mask)
        assert (np.abs(columns - 96 * (x + rect[2] / 2)) <= 48 * rect[2] + 3).all()
        assert (np.abs(rows - 72 * (y + rect[3] / 2)) <= 36 * rect[3] + 3).all()
