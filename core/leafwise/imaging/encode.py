"""Pictures to store and to show. They are made from pixels alone, so no metadata survives."""

import cv2
import numpy as np
from cv2.typing import MatLike

from leafwise.arrays import Mask
from leafwise.imaging.decode import Photo

_LOSSLESS_PIXELS = 500_000
_THUMBNAIL_SIDE = 400
_THUMBNAIL_MARGIN = 0.12


def encode_working(photo: Photo, *, lossless_pixels: int = _LOSSLESS_PIXELS) -> bytes:
    """The working copy: PNG if the photo is small or transparent, else a JPEG of high quality."""
    bgr = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2BGR)
    if photo.alpha is not None:
        return _encode(".png", np.dstack([bgr, photo.alpha]))
    if bgr.shape[0] * bgr.shape[1] <= lossless_pixels:
        return _encode(".png", bgr)
    full_chroma = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return _encode(".jpg", bgr, cv2.IMWRITE_JPEG_QUALITY, 95, *full_chroma)


def encode_thumbnail(photo: Photo, mask: Mask | None = None) -> bytes:
    """A JPEG of at most 400 px, framed on the leaf if there is a mask."""
    rgb = photo.rgb
    if mask is not None and mask.any():
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        reach = max(round(max(width, height) * (0.5 + _THUMBNAIL_MARGIN)), 24)
        x, y = x + width // 2, y + height // 2
        rgb = rgb[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    scale = min(_THUMBNAIL_SIDE / max(rgb.shape[:2]), 1)
    size = max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    return _encode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), cv2.IMWRITE_JPEG_QUALITY, 85)


def encode_mask(mask: Mask) -> bytes:
    """A PNG, white on black."""
    return _encode(".png", mask.astype(np.uint8) * 255)


def _encode(suffix: str, pixels: MatLike, *options: int) -> bytes:
    return cv2.imencode(suffix, pixels, list(options))[1].tobytes()
