"""A scan's resolution, as its file states it."""

import math
from pathlib import Path

from PIL import ExifTags

from leafwise.photos.headers import open_checked, photo_errors
from leafwise.photos.limits import Limits

_SCREEN_DPI = (72, 96)  # what programs write when they know no better
_LOWEST_DPI = 50  # no scanner goes lower; a file with no unit says 1
_SQUARE_PIXELS = 0.005
# A camera states a resolution too, often 180, 300 or 350, which says nothing of its subject.
_CAMERA_TAGS = {ExifTags.Base.ExposureTime, ExifTags.Base.FNumber, ExifTags.Base.FocalLength}


def scanned_dpi(path: Path, limits: Limits) -> float | None:
    """None unless the file states a resolution that can be a scanner's, the same both ways."""
    with path.open("rb") as file:
        header, image = open_checked(file, limits)
        with photo_errors(header.format):
            across, down = map(float, image.info.get("dpi", (0, 0)))
            if not across >= _LOWEST_DPI or round(across) in _SCREEN_DPI:
                return None
            exif = image.getexif()
            from_camera = _CAMERA_TAGS & {*exif, *exif.get_ifd(ExifTags.IFD.Exif)}
    square = math.isfinite(across) and math.isclose(across, down, rel_tol=_SQUARE_PIXELS)
    # A PNG holds whole pixels a metre, so that 300 dpi comes back as 299.9994.
    return round(across, 1) if square and not from_camera else None
