"""Tells a whole JPEG with no end marker, as some cameras write, from one that is cut short."""

import io
import re

import simplejpeg
from PIL import JpegImagePlugin

JPEG_END = b"\xff\xd9"

_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])")
_LONGEST_SCAN_HEADER = 16
_COEFFICIENTS = 64


def lacks_only_its_end(content: bytes) -> bool:
    """For a JPEG that is within the limits. Given an end, Pillow would paint what is missing."""
    if content.endswith(JPEG_END):
        return False
    stream = io.BytesIO(content)
    channels = len(JpegImagePlugin.JpegImageFile(stream).getbands())
    scans = content[stream.tell() - _LONGEST_SCAN_HEADER :]  # past the thumbnail's
    if JPEG_END in scans or _finished(scans) != channels * _COEFFICIENTS:
        return False
    try:
        # Strictly, libjpeg's warning that a scan ends early is an error.
        colours = "CMYK" if channels == 4 else "GRAY"
        simplejpeg.decode_jpeg(content + JPEG_END, colours, min_width=1, min_height=1, strict=True)
    except ValueError:
        return False
    return True


def _finished(scans: bytes) -> int:
    """The coefficients whose last bit has a scan. libjpeg does not miss a scan that is absent."""
    total = 0
    for scan in _SCAN.finditer(scans):
        channels = scan[1][0]
        start = scan.end() + 2 * channels
        first, last, bits = scans[start : start + 3].ljust(3, b"\xff")
        total += 0 if bits & 0x0F else channels * (last - first + 1)
    return total
