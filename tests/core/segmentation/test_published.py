import cv2
import numpy as np
import pytest

from leafwise.errors import InputError
from leafwise.segmentation import METHODS, morphology, segment, segmentation_error
from leafwise.segmentation.published import channels
from tests.support.photos import drawn, lay, paper, photo_of


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_a_green_leaf_on_white_and_none_on_a_blank_page(method):
    rgb, truth = drawn("oval", 0, 200)
    assert segmentation_error(segment(photo_of(rgb), method).whole, truth) < 0.05
    assert not segment(photo_of(np.full_like(rgb, 240)), method).found


def test_the_papers_method_leaves_out_a_shadow_that_otsu_takes():
    scene = paper()
    truth = lay(scene, shadow=0.7)
    published, otsu = (segment(photo_of(scene), method).whole for method in ("reul2016", "otsu"))
    assert segmentation_error(published, truth) < 0.03 < 0.1 < segmentation_error(otsu, truth)


def test_the_input_mask_is_sure_of_green_and_of_white_and_doubts_a_brown_tip():
    rgb, truth = drawn("oval", 0, 200)
    rgb, tip = rgb.copy(), truth & (np.arange(200) < 45)[:, None]
    rgb[tip] = (110, 70, 40)
    marks = channels(rgb).marks
    assert (marks[morphology.eroded(truth & ~tip, 3)] == cv2.GC_FGD).all()
    assert (marks[~morphology.grown(truth, 3)] == cv2.GC_BGD).all()
    assert np.isin(marks[tip], (cv2.GC_PR_FGD, cv2.GC_PR_BGD)).all()


def test_the_error_is_misclassified_pixels_over_gold_leaf_pixels():
    gold = np.zeros((20, 20), bool)
    gold[4:14, 4:14] = True
    shifted = np.roll(gold, 2, axis=0)
    assert segmentation_error(shifted, gold) == 0.4
    assert segmentation_error(np.zeros_like(gold), gold) == 1
    with pytest.raises(InputError, match="all black"):
        segmentation_error(gold, np.zeros_like(gold))
    with pytest.raises(InputError, match="not the shape"):
        segmentation_error(gold, gold[:10])


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(InputError, match="auto, reul2016"):
        segment(photo_of(paper()), "magic")
