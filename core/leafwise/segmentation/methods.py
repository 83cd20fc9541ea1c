import cv2
import numpy as np

from leafwise.hint import Hint
from leafwise.imaging import Photo
from leafwise.segmentation.result import Segmentation

SEGMENTER_VERSION = "0"
METHODS = ("auto",)


def segment(
    photo: Photo, method: str = "auto", *, hint: Hint | None = None, keep_petiole: bool = False
) -> Segmentation:
    rgb = photo.rgb
    paper = np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), axis=0)
    away = cv2.cvtColor(cv2.absdiff(rgb, (*paper, 0)), cv2.COLOR_RGB2GRAY)
    level = max(cv2.threshold(away, 0, 1, cv2.THRESH_OTSU)[0], 25)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((away > level).astype(np.uint8))
    mask = labels == (1 + stats[1:, 4].argmax() if count > 1 else 1)
    return Segmentation(mask, mask)
