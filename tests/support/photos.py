"""Drawn photos: saved in any format, or laid out as a scene with a known mask."""

import io
from functools import cache

import cv2
import numpy as np
from PIL import Image

from leafwise.imaging import Photo
from leafwise.imaging.drawing import draw_leaf
from tests.support import needs

SCENE = (360, 480)
drawn = cache(draw_leaf)


def saved(picture, kind, **options):
    if kind == "HEIF":
        try:
            import pillow_heif
        except ImportError:
            needs.missing("pillow-heif is not installed")
        pillow_heif.register_heif_opener()
        options["enc_params"] = {"preset": "ultrafast"}
    if kind == "AVIF":
        options["speed"] = 10
    content = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(content, kind, **options)
    return content.getvalue()


def photo_of(rgb, alpha=None):
    return Photo(np.clip(rgb, 0, 255).astype(np.uint8), alpha, rgb.shape[1], rgb.shape[0])


def paper(colour=(236, 234, 228), noise=2):
    """A page with vignetting and sensor noise."""
    y, x = np.mgrid[-1 : 1 : SCENE[0] * 1j, -1 : 1 : SCENE[1] * 1j]
    grain = np.random.default_rng(0).normal(0, noise, (*SCENE, 3))
    return np.multiply.outer(1 - 0.18 * (x * x + y * y), colour) + grain


def foliage(seed=0):
    """Overlapping blotches of green and brown."""
    rng = np.random.default_rng(seed)
    rgb = np.zeros((*SCENE, 3), np.uint8)
    for _ in range(900):
        colour = np.array([(150, 190, 110), (120, 90, 60), (170, 170, 120)][rng.integers(3)])
        centre, axes = rng.integers(0, SCENE[::-1]).tolist(), rng.integers(4, 22, 2).tolist()
        shade = (colour * rng.uniform(0.3, 1.3)).tolist()
        cv2.ellipse(rgb, centre, axes, rng.uniform(0, 180), 0, 360, shade, -1)
    return rgb.astype(float)


def lay(scene, shape="lobed", size=280, at=(40, 100), colour=None, shadow=0.3):
    """Put a leaf and its shadow on a scene, in place. Returns the leaf's mask, with its petiole."""
    rgb, mask = drawn(shape, 0, size)
    if colour is not None:
        rgb = rgb[..., 1:2] / 112 * np.array(colour)
    truth = np.zeros(scene.shape[:2], bool)
    box = np.s_[at[0] : at[0] + size, at[1] : at[1] + size]
    rows, columns = truth[box].shape
    truth[box] = mask[:rows, :columns]
    cast = np.roll(cv2.GaussianBlur(truth.astype(float), (0, 0), 4), 7, (0, 1))
    scene *= 1 - shadow * cast[..., None]
    scene[truth] = rgb[:rows, :columns][truth[box]]
    return truth
