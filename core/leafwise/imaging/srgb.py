"""Colours as cameras record them (profiles, CMYK, HDR), brought to sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from leafwise.arrays import Floats, Pixels

_PQ, _HLG = 16, 18  # transfer characteristics, as ITU-T H.273 numbers them
_TO_SRGB = {  # linear light, by H.273 primaries: BT.2020 and Display P3
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],
}
_REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
_KNEE = 0.7


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert an L, RGB, CMYK or LAB image. A profile that cannot be used is ignored."""
    transform = _transform(profile, image.mode) if profile else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    if mode == "RGB":  # most profiles are sRGB under some name, and converting costs time
        probe = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
        moved = np.asarray(transform.apply(Image.fromarray(probe))).astype(int) - probe
        if np.abs(moved).max() <= 3:
            return None
    return transform


def from_coded_colours(rgb: Pixels, start: bytes) -> Pixels:
    """Apply the `nclx` colour box of an AVIF or HEIC file that has no ICC profile."""
    at = start.find(b"colrnclx")
    if at < 0:
        return rgb
    primaries = int.from_bytes(start[at + 8 : at + 10], "big")
    transfer = int.from_bytes(start[at + 10 : at + 12], "big")
    if primaries not in _TO_SRGB and transfer not in (_PQ, _HLG):
        return rgb
    light = _linear_light(np.arange(256) / 255, transfer).astype(np.float32)[rgb]
    if primaries in _TO_SRGB:
        light = light @ np.array(_TO_SRGB[primaries], np.float32).T
    if transfer in (_PQ, _HLG):  # roll the highlights off instead of clipping them
        rolled = _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))
        light = np.where(light > _KNEE, rolled, light)
    light = light.clip(0, 1)
    coded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(coded * 255 + 0.5, np.uint8)


def _linear_light(signal: Floats, transfer: int) -> Floats:
    """Light for a signal in [0, 1], with paper white at 1."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        return np.asarray(10_000 * ratio ** (1 / 0.1593017578125) / _REFERENCE_WHITE_NITS)
    if transfer == _HLG:
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, high) / 0.265
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
