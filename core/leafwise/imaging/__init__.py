"""Photos in and out: decoding to working size, encoding, and recognising a copy."""

from leafwise.imaging.decode import read_photo
from leafwise.imaging.encode import encode_mask, encode_thumbnail, encode_working
from leafwise.imaging.likeness import NEAR_DUPLICATE_BITS, fingerprint
from leafwise.imaging.photo import Photo

__all__ = [
    "NEAR_DUPLICATE_BITS",
    "Photo",
    "encode_mask",
    "encode_thumbnail",
    "encode_working",
    "fingerprint",
    "read_photo",
]
