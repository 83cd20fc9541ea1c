import cv2
import numpy as np
import pytest

from leafwise.segmentation import (
    FIRST_SEGMENTER,
    SEGMENTER,
    morphology,
    segment,
    segmentation_error,
)
from tests.support.photos import SCENE, foliage, lay, paper, photo_of


def on_paper(shape, size=280):
    scene = paper()
    lay(scene, shape, size)
    return scene


def in_foliage():
    scene = foliage()
    lay(scene, "oval", 340, (10, 70))
    return scene


def dotted_petiole():
    scene = np.ascontiguousarray(paper(noise=0))
    cv2.ellipse(scene, (200, 180), (90, 55), 0, 0, 360, (60, 110, 45), -1)
    for x in range(293, 380, 5):
        scene[179:181, x : x + 3] *= 0.65
    return scene


def glossy():
    scene = paper()
    truth = lay(scene, "oval", shadow=0)
    glint = morphology.eroded(truth, 3) & (np.arange(SCENE[0]) < 140)[:, None]
    scene[glint] = np.random.default_rng(0).uniform(160, 208, (glint.sum(), 1))
    return scene, truth


def dim_cream():
    scene = paper()
    truth = lay(scene, "oval", shadow=0.25)
    scene[truth & ~morphology.eroded(truth, 14)] = (178, 171, 135)
    return scene, truth


def bark():
    furrows = np.random.default_rng(0).normal(0, 1, (20, 70)).astype(np.float32)
    return np.multiply.outer(1 + 0.15 * cv2.resize(furrows, SCENE[::-1]), (130, 115, 95))


def branch_against_the_sky():
    scene = np.ascontiguousarray(paper((120, 165, 235)))
    for start, end in [((0, 40), (330, 200)), ((120, 0), (200, 300)), ((0, 250), (170, 120))]:
        cv2.line(scene, start, end, (45, 50, 35), 16)
    lay(scene, "oval", 160, (130, 260), shadow=0)
    return scene


# A scene, and by each version the pixels of the blade and of the whole leaf, and `cluttered`.
RELEASED = [
    (lambda: on_paper("palmate"), (19575, 19691, False), (19575, 19691, False)),
    (lambda: on_paper("compound"), (7719, 7921, False), (7719, 7921, False)),
    (lambda: on_paper("toothed", 70), (593, 593, False), (594, 605, False)),
    (in_foliage, (28524, 28524, True), (28524, 28524, True)),
    (dotted_petiole, (15811, 15811, False), (15784, 15894, False)),
    (lambda: glossy()[0], (9053, 9216, False), (13646, 13809, False)),
    (lambda: dim_cream()[0], (6607, 6607, False), (13749, 13949, False)),
    (bark, (0, 0, False), (26844, 26844, True)),
    (branch_against_the_sky, (18435, 18519, False), (18435, 18519, True)),
]


@pytest.mark.parametrize(("scene", "first", "second"), RELEASED)
def test_each_segmenter_gives_its_released_masks(scene, first, second):
    """The paper's figures depend on the first's masks, and stored descriptors on the second's."""
    photo = photo_of(scene())
    for segmenter, (*areas, cluttered) in ((FIRST_SEGMENTER, first), (SEGMENTER, second)):
        leaf = segment(photo, segmenter=segmenter)
        # Another processor may round a pixel the other way.
        assert [leaf.mask.sum(), leaf.whole.sum()] == pytest.approx(areas, abs=3)
        assert leaf.cluttered == cluttered


def test_without_a_guess_a_cluttered_photo_has_empty_masks():
    leaf = segment(photo_of(in_foliage()), guess=False)
    assert leaf.cluttered and not leaf.found and leaf.whole.shape == SCENE


def test_a_leaf_on_paper_needs_no_guess():
    photo = photo_of(on_paper("lobed"))
    leaf = segment(photo, guess=False)
    assert leaf.found and (leaf.mask == segment(photo).mask).all()


def test_a_petiole_that_fades_into_dots_is_followed_and_removed():
    leaf = segment(photo_of(dotted_petiole()))
    assert leaf.whole[178:183, 370].any() and not leaf.mask[:, 300:].any()


def test_a_crease_through_the_leaf_is_no_petiole():
    scene = dotted_petiole()
    for x in range(20, 108, 5):
        scene[179:181, x : x + 3] *= 0.65
    whole = segment(photo_of(scene)).whole
    assert whole.any() and not whole[:, :100].any() and not whole[:, 300:].any()


@pytest.mark.parametrize("made", [glossy, dim_cream])
def test_pale_parts_stay_on_the_leaf(made):
    scene, truth = made()
    assert segmentation_error(segment(photo_of(scene)).whole, truth) < 0.04


@pytest.mark.parametrize("scene", [bark, branch_against_the_sky])
def test_an_even_ground_outdoors_is_neither_paper_nor_blank(scene):
    assert segment(photo_of(scene()), guess=False).cluttered


def test_a_clear_leaf_on_cloth_is_still_cut_out():
    scene = bark() * 0.3 + 160
    truth = lay(scene)
    leaf = segment(photo_of(scene), guess=False)
    assert segmentation_error(leaf.whole, truth) < 0.04
