"""The layout of a stored descriptor: from what every leaf has to what only a photo has."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats

Vectors = NDArray[np.float16]

OUTLINE_SIZE = 170

KIND = 0
EMBEDDED = 1
RESOLUTION = 2  # the logarithm of the leaf's length in pixels, as far as the network can see it
HEADER = slice(0, 3)
OUTLINE = slice(HEADER.stop, HEADER.stop + OUTLINE_SIZE)  # the 2016 paper's features
FORM = slice(OUTLINE.stop, OUTLINE.stop + 136)
FORM_GRID = slice(FORM.stop - 48, FORM.stop)
MARGIN = slice(FORM.stop, FORM.stop + 768)  # the network's tokens along the edge, at two depths
LATE_MARGIN = slice(MARGIN.stop - 384, MARGIN.stop)
# The rest is zeros for a silhouette.
PETIOLE = slice(MARGIN.stop, MARGIN.stop + 2)
CLASS_TOKEN = slice(PETIOLE.stop, PETIOLE.stop + 384)
TEXTURE = slice(CLASS_TOKEN.stop, CLASS_TOKEN.stop + 384)  # the tokens over the whole blade
APPEARANCE = slice(CLASS_TOKEN.start, TEXTURE.stop)
SIZE = APPEARANCE.stop

_VISIBLE_LENGTHS = (30, 250)


class Kind(IntEnum):
    """What a picture shows. Zero is no kind, so that an erased row is never taken for a leaf."""

    PHOTO = 1
    GREY = 2
    SILHOUETTE = 3
    CLUTTERED = 4


def pack(
    kind: Kind,
    length: int,
    outline: Floats,
    form: Floats,
    petiole: Floats,
    embedding: Floats | None,
) -> Vectors:
    vector = np.zeros(SIZE)
    vector[[KIND, EMBEDDED]] = kind, embedding is not None
    vector[RESOLUTION] = np.log(np.clip(length, *_VISIBLE_LENGTHS))
    vector[OUTLINE], vector[FORM], vector[PETIOLE] = outline, form, petiole
    if embedding is not None:
        vector[MARGIN], vector[APPEARANCE] = np.split(embedding, [MARGIN.stop - MARGIN.start])
    if kind == Kind.SILHOUETTE:
        vector[MARGIN.stop :] = 0
    largest = float(np.finfo(np.float16).max)
    return np.asarray(np.nan_to_num(vector).clip(-largest, largest), np.float16)


def outline_of(vectors: Vectors) -> Floats:
    """The 170 outline features of one stored vector, or of each row."""
    return np.asarray(vectors)[..., OUTLINE].astype(np.float64)


def widen(vectors: Vectors) -> Floats:
    """Rows as float32. OpenCV converts with the processor's instructions, and NumPy does not."""
    if vectors.size < 1024:  # OpenCV would take a tiny array for a scalar
        return vectors.astype(np.float32)
    return np.asarray(cv2.add(vectors, np.zeros(4), dtype=cv2.CV_32F), np.float32)
