import cv2
import numpy as np
import pytest

from leafwise.imaging.drawing import SHAPES
from leafwise.segmentation import SEGMENTER, morphology
from leafwise.segmentation.petiole import remove_petiole
from tests.support.photos import drawn


def ellipse():
    return cv2.ellipse(np.zeros((300, 500), np.uint8), (200, 150), (120, 70), 0, 0, 360, 1, -1)


@pytest.mark.parametrize("scale", [0.4, 1, 3])
@pytest.mark.parametrize("angle", [0, 37, 90])
def test_the_stalk_goes_and_the_blade_stays_at_any_size_and_angle(scale, angle):
    turn = cv2.getRotationMatrix2D((250, 150), angle, scale)
    turn[:, 2] += np.array([300, 300]) * scale - (250, 150)
    blade, leaf = (
        cv2.warpAffine(mask * np.uint8(255), turn, (int(600 * scale),) * 2) > 127
        for mask in (ellipse(), cv2.line(ellipse(), (300, 150), (460, 150), 1, 6))
    )
    left = remove_petiole(leaf, SEGMENTER.petioles)
    assert (left & ~blade).sum() < 0.1 * (leaf & ~blade).sum()
    assert (blade & ~left).sum() < 0.002 * blade.sum()


def test_a_pointed_tip_and_a_needle_are_no_petioles():
    pointed = cv2.fillPoly(ellipse(), [np.array([(300, 130), (420, 150), (300, 170)])], 1) > 0
    needle = cv2.line(np.zeros((300, 500), np.uint8), (20, 40), (460, 220), 1, 7) > 0
    drip_tip = np.array([(310, 143), (365, 147), (365, 153), (310, 157)])
    for leaf in (pointed, cv2.fillPoly(ellipse(), [drip_tip], 1) > 0, needle):
        assert (remove_petiole(leaf, SEGMENTER.petioles) == leaf).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_each_drawn_leaf_loses_its_petiole_and_no_leaflet(shape):
    leaf = drawn(shape, 0, 400)[1]
    left = remove_petiole(leaf, SEGMENTER.petioles)
    gone = leaf & ~left
    assert gone.sum() > 60 and not morphology.eroded(gone, 4).any()
    assert len(morphology.outlines(left)) == 1
