"""What lies in a photo of a leaf and is no part of it: rulers, fingers and the table."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.paper_contrast import Colour, is_green
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Foreign


def find_bars(things: Plane, colour: Colour, tint: Plane, tuned: Foreign) -> Plane:
    """Long grey bars that run along the frame: rulers, grey wedges, the paper's edge."""
    if tint.max() < tuned.grey_picture:  # colour cannot tell a ruler from a leaf
        return np.zeros_like(things)
    plain = cv2.magnitude(colour[1], colour[2]) < tuned.bar_saturation * (colour[0] + tuned.lift)
    grey = morphology.binary(
        things & ((plain & (tint < tuned.bar_tint)) | (tint < tuned.bar_faint_tint))
    )
    bars = np.zeros_like(things)
    for picture, lying, found in ((grey, things, bars), (grey.T, things.T, bars.T)):
        height, width = picture.shape
        line = np.ones((1, int(tuned.bar_length * width) | 1), np.uint8)
        long = cv2.morphologyEx(np.ascontiguousarray(picture), cv2.MORPH_OPEN, line, borderValue=0)
        if not long.any():
            continue
        labels, stats = morphology.components(long)
        for label, (x, y, across, down, area) in enumerate(stats[1:], 1):
            outer = y + down < tuned.bar_before * height or y + down / 2 > tuned.bar_beyond * height
            inward = min(y + down + 2, height - 1) if y < height / 2 else max(y - 3, 0)
            part_of_leaf = lying[inward, x : x + across].mean() > tuned.bar_attached
            if outer and not part_of_leaf and area > tuned.bar_fill * across * down:
                found |= labels == label
    return morphology.grown(bars, 1) & things


def find_fingers(things: Plane, colour: Colour, redder: Plane, tuned: Foreign) -> Plane:
    """Reddish things that reach in from the frame and hold a green leaf."""
    light, red, _ = colour
    reddish = things & (redder > tuned.finger_redder) & (red > tuned.finger_red * light)
    frame = morphology.frame(things.shape)
    if np.count_nonzero(reddish & frame) < tuned.finger_on_frame:
        return np.zeros_like(things)
    fingers = morphology.touching(morphology.grown(morphology.eroded(reddish, 2), 4), frame)
    held = morphology.touching(things & ~fingers, morphology.grown(fingers, 1))
    grip = np.count_nonzero(held & morphology.grown(fingers, 1))
    if grip > tuned.widest_grip * np.sqrt(fingers.sum()):
        return np.zeros_like(things)  # the red end of a leaf that runs out of the frame
    held &= ~reddish
    if (
        held.sum() < tuned.least_held * (fingers & things).sum()
        or not held.any()
        or not is_green(colour, held)
    ):
        return np.zeros_like(things)
    return morphology.grown(morphology.filled(fingers), 1)


def find_table(things: Plane, on_sheet: Plane, tuned: Foreign) -> Plane:
    """Whatever lies beyond the sheet, if it takes up much of the frame."""
    if morphology.rim(things).mean() < tuned.table_on_frame:
        return np.zeros_like(things)
    return morphology.grown(things & ~morphology.grown(on_sheet, 2), 3)
