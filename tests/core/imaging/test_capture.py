from datetime import datetime

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from leafwise.imaging.capture import Capture, read_capture
from tests.support.photos import saved

PLACE = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: (33, 51, 36),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (70, 39, 0),
}
TIME = {Base.DateTimeOriginal: "2026:05:17 09:30:00"}
UNSET = IFDRational(0, 0)


@pytest.fixture
def capture(tmp_path):
    def read(gps, tags, kind="JPEG"):
        exif = Image.Exif()
        exif[IFD.GPSInfo], exif[IFD.Exif], exif[Base.DateTime] = gps, tags, "2030:01:01 00:00:00"
        content = saved(Image.new("RGB", (64, 64)), kind, exif=exif.tobytes())
        (tmp_path / "photo").write_bytes(content)
        return read_capture(tmp_path / "photo")

    return read


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_format_gives_its_place_and_time(capture, kind):
    found = capture(
        PLACE | {GPS.GPSHPositioningError: 4.5}, TIME | {Base.OffsetTimeOriginal: "-04:00"}, kind
    )
    assert (found.latitude, found.longitude, found.accuracy_m) == (-33.86, -70.65, 4.5)
    assert found.taken_at.isoformat() == "2026-05-17T09:30:00-04:00"


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({GPS.GPSLatitudeRef: "north", GPS.GPSLongitudeRef: "E"}, (33.86, 70.65)),
        ({GPS.GPSLatitude: (33, 51.6, UNSET)}, (-33.86, -70.65)),
        ({GPS.GPSLongitude: (0, 0, 0)}, (-33.86, 0)),
        ({GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)}, (None, None)),
        ({GPS.GPSLatitude: (UNSET, UNSET, UNSET)}, (None, None)),
        ({GPS.GPSLatitude: (91, 0, 0)}, (None, None)),
        ({GPS.GPSLatitudeRef: ""}, (None, None)),
        ({GPS.GPSStatus: "V"}, (None, None)),
    ],
)
def test_a_position_is_read_as_cameras_write_it_or_not_at_all(capture, change, place):
    found = capture(PLACE | change, TIME | {Base.OffsetTimeOriginal: "   :  "})
    assert found == Capture(*place, None, datetime(2026, 5, 17, 9, 30))


def test_an_unset_clock_and_a_missing_file_give_nothing(capture, tmp_path):
    assert capture({}, {Base.DateTimeOriginal: "0000:00:00 00:00:00"}) == Capture()
    assert read_capture(tmp_path / "absent") == Capture()
