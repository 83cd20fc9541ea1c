"""Arithmetic on descriptors, which are stored as float16."""

import cv2
import numpy as np

from leafwise.arrays import Floats
from leafwise.models.channels import Channel
from leafwise.models.layout import OUTLINE_SIZE, Vectors


def widen(vectors: Vectors) -> Floats:
    """Rows as float32. OpenCV converts with the processor's instructions, and NumPy does not."""
    if vectors.size < 1024:  # OpenCV would take a tiny array for a scalar
        return vectors.astype(np.float32)
    return np.asarray(cv2.add(vectors, np.zeros(4), dtype=cv2.CV_32F), np.float32)


def features_in(channel: Channel, stored: Vectors) -> Floats:
    """What the metric takes, from the channel's columns of some vectors."""
    features = widen(stored)
    if channel.has_outline:  # most are histogram bins, whose roots vary more evenly
        np.sqrt(features[:, :OUTLINE_SIZE], out=features[:, :OUTLINE_SIZE])
    return features


def lengths_of(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)) + 1e-9)


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / lengths_of(rows)[:, None])
