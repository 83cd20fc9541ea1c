"""Drawn photos as a survey brings them: several leaves on a page, or with a place and a time."""

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.support.photos import drawn, saved


def page_of(*leaves):
    """Leaves by shape, seed and size, in a row. Each one's surroundings reach into the next."""
    page, left = np.full((420, sum(size for *_, size in leaves) + 40, 3), 240, np.uint8), 20
    for shape, seed, size in leaves:
        rgb, mask = drawn(shape, seed, size)
        rgb, mask = rgb[:, mask.any(axis=0)], mask[:, mask.any(axis=0)]
        page[20 : 20 + len(mask), left : left + mask.shape[1]][mask] = rgb[mask]
        left += mask.shape[1] + 25
    return saved(page, "JPEG", quality=92)


def taken(picture, latitude, longitude):
    """A JPEG from the north-east of the world."""
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2026:05:17 09:30:00"}
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLatitude: (latitude, 0, 0),
        GPS.GPSLongitudeRef: "E",
        GPS.GPSLongitude: (longitude, 0, 0),
    }
    return saved(picture, "JPEG", quality=92, exif=exif.tobytes())
