"""Pictures of a segmenter's steps, after Figures 3 and 4 of the 2016 paper."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafwise.imaging import Photo
from leafwise.photos.hint import Hint
from leafwise.segmentation import morphology
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.stages import segment_auto
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.published import channels
from leafwise.segmentation.result import Segmentation
from leafwise.segmentation.tuning import SEGMENTER

_PANEL_SIDE = 480
_CAPTION_HEIGHT = 30
_GAP = 8
_RED, _GREEN, _BLUE = (230, 40, 40), (30, 190, 60), (40, 100, 240)
# Figure 4's colours, in the order of OpenCV's marks: sure background, sure leaf, probable
# background, probable leaf.
_MARK_COLOURS = np.array([(0, 0, 0), _GREEN, _RED, _BLUE], np.uint8)

Panel = tuple[str, Plane]


def draw_steps(
    photo: Photo, leaf: Segmentation, method: str = "auto", hint: Hint | None = None
) -> Image.Image:
    """One captioned picture of how `method` got from the photo to `leaf`."""
    panels: list[Panel] = [("Photo", photo.rgb)]
    if hint is not None:
        panels = [("Hint: leaf green, background blue", _hinted(photo.rgb, Marks(hint)))]
    elif method == "auto":
        panels += _auto_panels(photo)
    elif method in ("reul2016", "watershed"):
        made = channels(photo.rgb)
        panels += [
            ("A channel", cv2.normalize(made.a, made.a.copy(), 0, 255, cv2.NORM_MINMAX)),
            ("S channel", made.s),
            ("Input mask: sure leaf green, probable blue", _MARK_COLOURS[made.marks]),
        ]
    result = "Leaf red, petiole blue" if leaf.found else "No leaf"
    panels += [
        (
            "A guess: the background is cluttered" if leaf.cluttered else result,
            outlined(photo, leaf),
        ),
        ("Mask", morphology.binary(leaf.mask) * np.uint8(255)),
    ]
    return _sheet(panels, photo.rgb.shape)


def outlined(photo: Photo, leaf: Segmentation, side: int = _PANEL_SIDE) -> Plane:
    """The photo, with a red line round the leaf and a blue one round the removed petiole."""
    shape = morphology.scaled_shape(photo.rgb.shape, side / max(photo.rgb.shape[:2]))
    picture = morphology.resized(photo.rgb, shape).copy()
    for mask, colour in ((leaf.whole, _BLUE), (leaf.mask, _RED)):
        inside = morphology.resized_mask(mask, shape, 0.3)
        picture[morphology.grown(inside, 1) & ~inside] = colour
    return picture


def _auto_panels(photo: Photo) -> list[Panel]:
    finding = segment_auto(photo, SEGMENTER)
    panels: list[Panel] = []
    if finding.background is not None:
        paper = morphology.resized(photo.rgb, finding.background.visible.shape)
        panels.append(("Paper", paper * finding.background.visible[..., None]))
    if (location := finding.location) is not None:
        things = np.zeros((*location.leaf.shape, 3), np.uint8)
        things[location.foreign], things[location.group] = _RED, _BLUE
        things[location.leaf] = _GREEN
        panels.append(("Leaf green, things near blue, rulers red", things))
    if finding.leaf is not None and finding.leaf.evidence is not None:
        evidence = np.zeros(photo.rgb.shape[:2], np.uint8)
        part = evidence[finding.leaf.window]
        part[:] = morphology.resized(finding.leaf.evidence, part.shape).clip(0, 1) * 255
        panels.append(("Leaf against paper and shadow", evidence))
    return panels


def _hinted(rgb: Plane, marks: Marks) -> Plane:
    picture, inside = rgb.copy(), marks.rect(rgb.shape)
    picture[inside & ~morphology.eroded(inside, max(rgb.shape) / 200)] = _RED
    picture[marks.background(rgb.shape)] = _BLUE
    picture[marks.leaf(rgb.shape)] = _GREEN
    return picture


def _sheet(panels: list[Panel], photo: tuple[int, ...]) -> Image.Image:
    shape = morphology.scaled_shape(photo, _PANEL_SIDE / max(photo[:2]))
    width, height = max(shape[1], 330) + _GAP, shape[0] + _CAPTION_HEIGHT
    size = 3 * width + _GAP, -(-len(panels) // 3) * height + _GAP
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for number, (caption, picture) in enumerate(panels):
        x, y = number % 3 * width + _GAP, number // 3 * height
        pen.text((x, y + 8), caption, "black", font)
        sheet.paste(Image.fromarray(morphology.resized(picture, shape)), (x, y + _CAPTION_HEIGHT))
    return sheet
