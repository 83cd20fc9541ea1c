"""Photos in and out: decoding to working size, encoding, and recognising a copy."""

from leafwise.imaging.decode import Photo, read_photo
from leafwise.imaging.encode import encode_mask, encode_thumbnail, encode_working
from leafwise.imaging.perceptual_hash import NEAR_DUPLICATE_BITS, fingerprint

__all__ = [
    "NEAR_DUPLICATE_BITS",
    "Photo",
    "encode_mask",
    "encode_thumbnail",
    "encode_working",
    "fingerprint",
    "read_photo",
]
