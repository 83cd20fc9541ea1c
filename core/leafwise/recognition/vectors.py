"""The layout of a stored descriptor: a header, the outline features, and two embeddings."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats

Vectors = NDArray[np.float16]

OUTLINE_SIZE = 170
SHAPE_SIZE = 768
APPEARANCE_SIZE = 768

KIND = 0
EMBEDDED = 1
OUTLINE = slice(2, 2 + OUTLINE_SIZE)
SHAPE = slice(OUTLINE.stop, OUTLINE.stop + SHAPE_SIZE)  # the embedding of the silhouette
APPEARANCE = slice(SHAPE.stop, SHAPE.stop + APPEARANCE_SIZE)  # zeros for a silhouette
SIZE = APPEARANCE.stop


class Kind(IntEnum):
    """What a picture shows. Zero is no kind, so that an erased row is never taken for a leaf."""

    PHOTO = 1
    GREY = 2
    SILHOUETTE = 3
    CLUTTERED = 4


def pack(kind: Kind, outline: Floats, shape: Floats | None, appearance: Floats | None) -> Vectors:
    vector = np.zeros(SIZE, np.float16)
    vector[KIND] = kind
    vector[EMBEDDED] = shape is not None
    vector[OUTLINE] = np.nan_to_num(outline).clip(0, np.finfo(np.float16).max)
    if shape is not None:
        vector[SHAPE] = shape
    if appearance is not None:
        vector[APPEARANCE] = appearance
    return vector


def outline_of(vectors: Vectors) -> Floats:
    """The 170 outline features of one stored vector, or of each row."""
    return np.asarray(vectors)[..., OUTLINE].astype(np.float64)


def widen(vectors: Vectors) -> Floats:
    """Rows as float32. OpenCV converts with the processor's instructions, and NumPy does not."""
    if vectors.size < 1024:  # OpenCV would take a tiny array for a scalar
        return vectors.astype(np.float32)
    return np.asarray(cv2.add(vectors, np.zeros(4), dtype=cv2.CV_32F), np.float32)
