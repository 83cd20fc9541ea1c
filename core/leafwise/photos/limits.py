"""How large a photo or an archive may be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    photo_bytes: int = 50_000_000
    # A baseline JPEG decodes at an eighth of its size; everything else decodes whole.
    jpeg_pixels: int = 210_000_000
    other_pixels: int = 64_000_000
    archive_bytes: int = 5_000_000_000


DEFAULT_LIMITS = Limits()
