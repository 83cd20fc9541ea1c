"""Files that a phone might hold, made from drawn leaves."""

from PIL import ExifTags, Image

from leafwise.imaging.drawing import draw_leaf
from tests.support.photos import saved


def drawn(shape, seed, size=320):
    return Image.fromarray(draw_leaf(shape, seed, size)[0])


def two_leaves(seed=40):
    """A large star-shaped leaf on the left, and a small oval one on the right."""
    sheet = Image.new("RGB", (800, 500), (240, 238, 232))
    for shape, size, corner in (("star", 500, (0, 0)), ("oval", 300, (500, 100))):
        picture, mask = draw_leaf(shape, seed, size)
        sheet.paste(Image.fromarray(picture), corner, Image.fromarray(mask))
    return saved(sheet, "JPEG", quality=92)


def exif_of(lat, lon, when, offset=None, error_m=None):
    """`when` is as a camera writes it: "2025:05:17 09:30:12"."""

    def sexagesimal(degrees):
        minutes, seconds = divmod(round(abs(degrees) * 3600, 3), 60)
        return (*divmod(minutes, 60), seconds)

    exif, gps, base = Image.Exif(), ExifTags.GPS, ExifTags.Base
    exif[ExifTags.IFD.Exif] = {base.DateTimeOriginal: when} | (
        {base.OffsetTimeOriginal: offset} if offset else {}
    )
    exif[ExifTags.IFD.GPSInfo] = {
        gps.GPSLatitudeRef: "NS"[lat < 0],
        gps.GPSLatitude: sexagesimal(lat),
        gps.GPSLongitudeRef: "EW"[lon < 0],
        gps.GPSLongitude: sexagesimal(lon),
    } | ({gps.GPSHPositioningError: error_m} if error_m else {})
    return exif
