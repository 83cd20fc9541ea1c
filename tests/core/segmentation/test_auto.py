import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafwise.imaging import read_photo
from leafwise.imaging.drawing import SHAPES
from leafwise.segmentation import METHODS, find_leaves, morphology, segment, segmentation_error
from tests.support.photos import SCENE, drawn, foliage, lay, paper, photo_of

SHEET = np.array([(90, 25), (400, 35), (410, 335), (80, 325)])


def check(scene, truth, most=0.04):
    leaf = segment(photo_of(scene), keep_petiole=True)
    assert segmentation_error(leaf.mask, truth) < most
    assert not leaf.cluttered


def with_sheet(table):
    scene = np.broadcast_to(table, (*SCENE, 3)).astype(float, order="C")
    return cv2.fillPoly(scene, [SHEET], (235, 235, 228))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_drawn_leaf_is_found(shape):
    check(*drawn(shape, 0, 400))


@pytest.mark.parametrize(
    ("page", "leaf"),
    [
        ((8, 8, 8), None),
        ((128, 128, 128), None),
        ((30, 60, 170), None),
        ((235, 90, 150), None),
        ((235, 215, 60), None),
        ((120, 200, 130), None),
        ((240, 240, 240), (225, 195, 50)),
        ((240, 240, 240), (150, 30, 30)),
        ((10, 10, 10), (120, 70, 30)),
    ],
)
def test_any_colour_of_leaf_on_any_colour_of_paper(page, leaf):
    scene = paper(page)
    check(scene, lay(scene, colour=leaf))


def test_a_variegated_leaf_keeps_its_pale_margin():
    scene = paper()
    truth = lay(scene, "oval", shadow=0.1)
    scene[truth & ~morphology.eroded(truth, 12)] = (205, 195, 140)
    check(scene, truth)


def test_a_deep_shadow_is_left_out():
    scene = paper()
    check(scene, lay(scene, shadow=0.55))


def test_a_grey_scan_a_silhouette_and_a_cut_out():
    rgb, truth = drawn("palmate", 0, 400)
    check(np.dstack([rgb[..., 1]] * 3), truth)
    check(np.dstack([truth * 255] * 3), truth, 0.015)
    white_leaf = photo_of(np.full_like(rgb, 255), truth * np.uint8(255))
    assert segmentation_error(segment(white_leaf).whole, truth) < 0.002


def test_transparent_corners_do_not_make_the_whole_photo_a_leaf():
    scene = paper()
    truth = lay(scene)
    alpha = np.pad(np.full((SCENE[0] - 40, SCENE[1] - 40), 255, np.uint8), 20)
    assert segmentation_error(segment(photo_of(scene, alpha)).whole, truth) < 0.04


def test_a_small_leaf_beats_a_ruler_and_a_colour_chart():
    scene = paper()
    truth = lay(scene, "oval", 110, (90, 120))
    scene[310:345, 20:400] = np.linspace(10, 170, 380)[:, None]
    for row, colour in enumerate([(40, 160, 60), (220, 40, 40), (230, 210, 40), (40, 60, 200)]):
        scene[30 + 65 * row : 95 + 65 * row, 425:475] = colour
    check(scene, truth, 0.08)


@pytest.mark.parametrize("table", [(60, 40, 30), (150, 150, 150), foliage()], ids="abc")
def test_paper_need_not_fill_the_frame(table):
    scene = with_sheet(table)
    check(scene, lay(scene))


def test_a_leaf_may_run_out_of_the_frame():
    scene = paper()
    check(scene, lay(scene, "round", 400, (90, 190)))


def test_a_finger_on_the_petiole_is_left_out():
    scene = paper()
    truth = lay(scene, "oval", at=(70, 100))
    y, x = np.argwhere(truth)[-1].tolist()
    cv2.ellipse(scene, (x, y + 40), (28, 45), 0, 0, 360, (190, 130, 105), -1)
    check(scene, truth)


def test_of_several_leaves_the_largest_is_taken():
    scene = paper()
    lay(scene, "oval", 130, (100, 10))
    check(scene, lay(scene, at=(40, 160)))


def test_a_bundle_of_thin_needles_stays_whole():
    scene = np.ascontiguousarray(paper())
    tips = [(380, 130), (390, 180), (380, 230)]
    for tip in tips:
        cv2.line(scene, (90, 180), tip, (70, 100, 50), 2)
    mask = segment(photo_of(scene)).mask
    assert all(mask[y - 2 : y + 3, x - 5 : x].any() for x, y in tips)
    assert mask.mean() < 0.025


def test_a_tiny_leaf_is_traced_between_its_pixels():
    rgb, truth = drawn("toothed", 0, 400)
    leaf = segment(photo_of(cv2.resize(rgb, (50, 50), interpolation=cv2.INTER_AREA)))
    sharp = np.zeros_like(truth)
    box = tuple(slice(8 * part.start, 8 * part.stop) for part in leaf.window)
    sharp[box] = morphology.resized_mask(leaf.traced, sharp[box].shape)
    blocky = np.kron(leaf.whole, np.ones((8, 8), bool))
    assert segmentation_error(sharp, truth) < segmentation_error(blocky, truth)
    assert leaf.detail.sum() > 20 * leaf.mask.sum()


@pytest.mark.parametrize(
    "page",
    [
        np.full((*SCENE, 3), 255),
        np.zeros((*SCENE, 3)),
        paper(),
        paper(noise=20),
        paper((235, 90, 150)),
        with_sheet((60, 40, 30)),
        cv2.circle(np.ascontiguousarray(paper()), (200, 200), 1, (20, 20, 20), -1),
        np.zeros((1, 1, 3)),
    ],
    ids=["white", "black", "vignetted", "noisy", "pink", "on-a-table", "speck", "one-pixel"],
)
def test_a_blank_page_has_no_leaf(page):
    leaf = segment(photo_of(page))
    assert not leaf.found and leaf.outline() == [] and leaf.mask.shape == page.shape[:2]


def test_foliage_is_cluttered_and_the_middle_leaf_is_guessed():
    scene = foliage()
    truth = lay(scene, "oval", 340, (10, 70))
    leaf = segment(photo_of(scene))
    assert leaf.cluttered
    assert leaf.mask[truth].mean() > 0.9 and leaf.mask[~truth].mean() < 0.1


def test_the_outline_encloses_the_mask():
    scene = paper()
    lay(scene)
    leaf = segment(photo_of(scene))
    corners = (np.array(leaf.outline()) * SCENE[::-1]).astype(np.int32)
    polygon = cv2.fillPoly(np.zeros(SCENE, np.uint8), [corners], 1) > 0
    assert segmentation_error(polygon, leaf.mask) < 0.03 and len(corners) < 200


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 9999), st.sampled_from(METHODS))
def test_any_picture_gives_a_mask_of_its_own_size(height, width, seed, method):
    rng = np.random.default_rng(seed)
    blocks = rng.choice(rng.integers(0, 256, (3, 4), np.uint8), rng.integers(1, 9, 2))
    rgba = cv2.resize(blocks, (width, height), interpolation=int(rng.integers(2)))
    photo = photo_of(rgba[..., :3], None if seed % 4 else rgba[..., 3])
    leaf = segment(photo, method)
    assert leaf.mask.shape == (height, width) and leaf.mask.dtype == bool
    assert not (leaf.mask & ~leaf.whole).any()
    assert bool(leaf.outline()) == leaf.found
    assert all(each.found for each in find_leaves(photo))


@pytest.mark.parametrize(
    ("photos", "masks", "keep_petiole", "most", "every"),
    [
        ("white-paper/single", "white-paper-masks/single", True, 0.02, 1),
        ("uci-leaf", "uci-leaf-masks", False, 0.035, 3),
    ],
)
def test_mean_error_against_gold_masks(data, photos, masks, keep_petiole, most, every):
    errors = []
    for gold in sorted((data / masks).rglob("*.png"))[::every]:
        photo = read_photo((data / photos / gold.relative_to(data / masks)).with_suffix(".jpg"))
        truth = cv2.imread(str(gold), cv2.IMREAD_GRAYSCALE) > 127
        errors.append(segmentation_error(segment(photo, keep_petiole=keep_petiole).mask, truth))
    assert np.mean(errors) <= most


@pytest.mark.parametrize(
    ("name", "every", "cluttered"),
    [("on-tree", 16, True), ("leafsnap-lab-800", 5, False), ("leafsnap-field-800", 20, False)],
)
def test_real_foliage_is_cluttered_and_charts_and_shadows_are_not(data, name, every, cluttered):
    leaves = [segment(read_photo(path)) for path in sorted((data / name).rglob("*.jpg"))[::every]]
    assert {(leaf.found, leaf.cluttered) for leaf in leaves} == {(True, cluttered)}
