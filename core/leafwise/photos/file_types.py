"""Whether a file is a photo, and in which format, by its name or by its first bytes."""

import re
from pathlib import Path

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC")  # those that are decoded
# Their file extensions, with those of lossless formats first.
SUFFIXES = (
    *(".png", ".tif", ".tiff", ".webp", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    *(".heic", ".heif", ".hif", ".avif"),
)
_RAW_SUFFIXES = (".dng", ".cr2", ".nef", ".nrw", ".arw", ".pef", ".srw")
START_BYTES = 256

# Formats that are not decoded are listed too, so that a refusal can name them.
# The first match counts.
_BRANDS = rb"....ftyp(....){0,12}?"
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": _BRANDS + rb"avi[fs]",
    "HEIC": _BRANDS + rb"(hei[cxms]|hev[cx]|mif1|msf1)",
    "video or camera raw": rb"....ftyp",
    "GIF": rb"GIF8",
    "BMP": rb"BM",
    "PDF": rb"%PDF",
    "Photoshop": rb"8BPS",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\0\0\0\x0cjP  ",
    "SVG": rb"<svg",
}


def named_as_photo(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def is_photo(name: str, path: Path) -> bool:
    """A broken file with a photo's extension counts, so that the decoder can say what is wrong."""
    if named_as_photo(name):
        return True
    try:
        with path.open("rb") as stream:
            kind = format_of(stream.read(START_BYTES))
    except OSError:
        return False
    # Most cameras' raw files begin as a TIFF does, and would give only their thumbnail.
    return kind in FORMATS and not name.lower().endswith(_RAW_SUFFIXES)


def format_of(start: bytes) -> str | None:
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.S)), None)
