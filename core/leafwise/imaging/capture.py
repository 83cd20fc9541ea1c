"""Where and when a photo was taken, by its EXIF and XMP. What is damaged or unset is absent."""

import io
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from defusedxml.ElementTree import fromstring
from PIL.ExifTags import GPS, IFD, Base

from leafwise.photos.headers import open_checked
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

Tags = Mapping[int, Any]

_DECIMALS = 7  # about a centimetre
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XMP_TIMES = ("datetimeoriginal", "datecreated", "datetimedigitized", "createdate")
_XMP_BYTES = 5_000_000


@dataclass(frozen=True)
class Capture:
    latitude: float | None = None  # both or neither
    longitude: float | None = None
    accuracy_m: float | None = None
    taken_at: datetime | None = None  # the camera's clock; with a zone only if the file has one


def read_capture(source: Path | bytes, limits: Limits = DEFAULT_LIMITS) -> Capture:
    """A sidecar holds a person's corrections, so it goes before the EXIF and the photo's XMP."""
    gps: Tags = {}
    tags: Tags = {}
    embedded = b""
    with suppress(Exception):  # Pillow raises many kinds on damaged metadata
        # A pipe can be read only once, and the decoder needs it.
        if isinstance(source, bytes) or source.is_file():
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
                image = open_checked(file, limits)[1]
                embedded, exif = image.info.get("xmp", b""), image.getexif()
                embedded = image.info.get("xmp", embedded)  # a PNG may keep it after its pixels
                gps, tags = exif.get_ifd(IFD.GPSInfo), {**exif, **exif.get_ifd(IFD.Exif)}
    original = _exif_time(tags, Base.DateTimeOriginal, Base.OffsetTimeOriginal)
    digitized = _exif_time(tags, Base.DateTimeDigitized, Base.OffsetTimeDigitized)
    sources = [
        _from_xmp(_sidecar(source)) if isinstance(source, Path) else Capture(),
        replace(_position(gps), taken_at=original or digitized),
        _from_xmp(embedded),
        # `DateTime` comes last, since an editor sets it to the time of the edit.
        Capture(taken_at=_gps_time(gps) or _exif_time(tags, Base.DateTime, Base.OffsetTime)),
    ]
    place = next((each for each in sources if each.latitude is not None), Capture())
    return replace(place, taken_at=next(filter(None, (each.taken_at for each in sources)), None))


def _position(gps: Tags) -> Capture:
    latitude = _degrees(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef, "NS", 90)
    longitude = _degrees(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef, "EW", 180)
    # Without a fix, a camera writes the status "void", or zeros.
    has_fix = _text(gps.get(GPS.GPSStatus)) != "V" and (latitude or longitude)
    if latitude is None or longitude is None or not has_fix:
        return Capture()
    error = _number(gps.get(GPS.GPSHPositioningError))
    return Capture(latitude, longitude, round(error, 1) if error > 0 else None)


def _sidecar(path: Path) -> bytes:
    """As darktable and digiKam name it, "tree.jpg.xmp", or as Lightroom does, "tree.xmp"."""
    for name in (path.name, path.stem):
        for file in (path.parent / f"{name}.xmp", path.parent / f"{name}.XMP"):
            with suppress(OSError):
                if file.is_file() and file.stat().st_size <= _XMP_BYTES:
                    return file.read_bytes()
    return b""


def _from_xmp(packet: bytes | str) -> Capture:
    if not packet:  # the parser's error would keep the caller's whole file in a reference cycle
        return Capture()
    said: dict[str, str] = {}
    with suppress(Exception):  # no XML, or XML with entities
        root = fromstring(packet.strip(b"\0 \r\n") if isinstance(packet, bytes) else packet)
        # Only the photo's own properties count, and not those of a place that it shows.
        for about in (each for rdf in root.iter(f"{_RDF}RDF") for each in rdf):
            for name, value in [*about.attrib.items(), *((it.tag, it.text) for it in about)]:
                said.setdefault(name.rpartition("}")[2].lower(), (value or "").strip())
    gps: dict[int, Any] = {GPS.GPSStatus: said.get("gpsstatus")}
    above, _, below = said.get("gpshpositioningerror", "").partition("/")
    gps[GPS.GPSHPositioningError] = _number(above) / (_number(below or 1) or math.nan)
    for name, sides in (("GPSLatitude", "NS"), ("GPSLongitude", "EW")):
        # "48,8.4N" or "48,8,24N" by the standard; drones and some editors write "+48.14".
        if match := re.fullmatch(r"([+-]?)([\d.,]+) ?([NSEW]?)", said.get(name.lower(), "")):
            side = sides[1] if match[1] == "-" else match[3] or said.get(f"{name.lower()}ref")
            gps[GPS[name]], gps[GPS[f"{name}Ref"]] = tuple(match[2].split(",")), side or sides[0]
    return replace(_position(gps), taken_at=_first_time(said.get(key, "") for key in _XMP_TIMES))


def _degrees(gps: Tags, tag: int, side_tag: int, sides: str, most: int) -> float | None:
    parts, side = gps.get(tag), _text(gps.get(side_tag))[:1]
    if not side or side not in sides:
        return None
    degrees, *rest = map(_number, parts if isinstance(parts, tuple) and parts else (parts,))
    # Some cameras write decimal minutes, and 0/0 for the seconds.
    value = degrees + sum(part / 60**n for n, part in enumerate(rest[:2], 1) if part > 0)
    if not 0 <= value <= most:
        return None
    return round(value if side == sides[0] else -value, _DECIMALS)


def _exif_time(tags: Tags, time_tag: int, zone_tag: int) -> datetime | None:
    written = _text(tags.get(time_tag))
    return _first_time([written + _text(tags.get(zone_tag)), written])


def _gps_time(gps: Tags) -> datetime | None:
    day = _first_time([_text(gps.get(GPS.GPSDateStamp))])
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        hours, minutes, seconds = map(_number, gps[GPS.GPSTimeStamp])
        if day and day.year > 1980:  # a receiver with no fix counts from 1970 or 1980
            since = timedelta(hours=hours, minutes=minutes, seconds=int(seconds))
            return day.replace(tzinfo=UTC) + since
    return None


def _first_time(texts: Iterable[str]) -> datetime | None:
    for text in texts:
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", text))
    return None


def _number(value: Any) -> float:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        if math.isfinite(number := float(value)):
            return number
    return math.nan


def _text(value: object) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    return text.strip("\0 ").upper()
