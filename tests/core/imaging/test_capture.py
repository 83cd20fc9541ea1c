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
    def read(gps, tags, kind="JPEG", changed="2030:01:01 00:00:00", **more):
        exif = Image.Exif()
        exif[IFD.GPSInfo], exif[IFD.Exif], exif[Base.DateTime] = gps, tags, changed
        content = saved(Image.new("RGB", (64, 64)), kind, exif=exif.tobytes(), **more)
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
    unset = "0000:00:00 00:00:00"
    assert capture({}, {Base.DateTimeOriginal: unset}, changed=unset) == Capture()
    assert read_capture(tmp_path / "absent") == Capture()


def test_without_the_original_time_that_of_the_fix_or_else_of_the_file_counts(capture):
    fix = {GPS.GPSDateStamp: "2024:05:04", GPS.GPSTimeStamp: (8, 15, 0)}
    assert capture(fix, {}).taken_at.isoformat() == "2024-05-04T08:15:00+00:00"
    assert capture({}, {}).taken_at == datetime(2030, 1, 1)


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:e="http://ns.adobe.com/exif/1.0/">'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<r:Description {attributes}>{elements}</r:Description></r:RDF></x:xmpmeta>"
    ).encode()


NOON = 'e:DateTimeOriginal="2024-05-04T12:00:00" '
PACKETS = [
    xmp(NOON + 'e:GPSLatitude="48,8.4N" e:GPSLongitude="11,34.8W"'),
    xmp(NOON + 'e:GpsLatitude="+48.14" e:GpsLongitude="-11.58"'),
    xmp(NOON, "<e:GPSLatitude>48,8,24N</e:GPSLatitude><e:GPSLongitude>11,34,48W</e:GPSLongitude>"),
]
IN_XMP = Capture(48.14, -11.58, None, datetime(2024, 5, 4, 12))


@pytest.mark.parametrize("packet", PACKETS)
@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF"])
def test_a_photos_own_xmp_fills_in_for_its_exif(capture, packet, kind):
    assert capture({}, {}, kind, xmp=packet) == IN_XMP
    assert capture(PLACE, {}, kind, xmp=packet).latitude == -33.86


@pytest.mark.parametrize("name", ["tree.jpg.xmp", "tree.XMP"])
def test_a_sidecar_corrects_the_exif_unless_it_is_damaged(capture, tmp_path, name):
    own = capture(PLACE, TIME)
    photo = (tmp_path / "photo").rename(tmp_path / "tree.jpg")
    for packet, found in ((PACKETS[0], IN_XMP), (PACKETS[0][:-9], own), (xmp(), own)):
        (tmp_path / name).write_bytes(packet)
        assert read_capture(photo) == found
