"""A picture's format, told by its first bytes."""

import re

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC")  # those that are decoded
START_BYTES = 256

# The others are here so that a refusal can name them. The first match counts.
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


def format_of(start: bytes) -> str | None:
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.S)), None)
