"""Where and when a photo was taken, as its EXIF says. What is damaged or unset counts as absent."""

import io
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from leafwise.photos.headers import open_checked
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

Tags = Mapping[int, Any]

_DECIMALS = 7  # about a centimetre
_TIMES = (
    (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
)


@dataclass(frozen=True)
class Capture:
    latitude: float | None = None  # both or neither
    longitude: float | None = None
    accuracy_m: float | None = None
    taken_at: datetime | None = None  # the camera's clock; with a zone only if the file has one


def read_capture(source: Path | bytes, limits: Limits = DEFAULT_LIMITS) -> Capture:
    try:
        # A pipe can be read only once, and the decoder needs it.
        if isinstance(source, Path) and not source.is_file():
            return Capture()
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            exif = open_checked(file, limits)[1].getexif()
            gps, tags = exif.get_ifd(IFD.GPSInfo), {**exif, **exif.get_ifd(IFD.Exif)}
    except Exception:  # Pillow raises many kinds on damaged metadata
        return Capture()
    latitude = _degrees(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef, "NS", 90)
    longitude = _degrees(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef, "EW", 180)
    # Without a fix, a camera writes the status "void", or zeros.
    has_fix = _text(gps.get(GPS.GPSStatus)) != "V" and (latitude or longitude)
    if latitude is None or longitude is None or not has_fix:
        return Capture(taken_at=_time(tags))
    error = _number(gps.get(GPS.GPSHPositioningError))
    return Capture(latitude, longitude, round(error, 1) if error > 0 else None, _time(tags))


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


def _time(tags: Tags) -> datetime | None:
    """When the photo was taken. The tag `DateTime` is not used, since it dates the last edit."""
    for time_tag, zone_tag in _TIMES:
        written = _text(tags.get(time_tag)).replace(":", "-", 2)
        for text in (written + _text(tags.get(zone_tag)), written):
            with suppress(ValueError):
                return datetime.fromisoformat(text)
    return None


def _number(value: Any) -> float:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        if math.isfinite(number := float(value)):
            return number
    return math.nan


def _text(value: object) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    return text.strip("\0 ").upper()
