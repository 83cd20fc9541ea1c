"""A decoded photo."""

from dataclasses import dataclass

from leafwise.arrays import Pixels


@dataclass(frozen=True)
class Photo:
    """A photo at working size: upright, 8-bit sRGB, and over white where it is transparent."""

    rgb: Pixels
    alpha: Pixels | None  # None if the photo is opaque
    width: int  # of the upright original
    height: int
