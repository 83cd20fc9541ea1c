"""From a photo's bytes to upright sRGB pixels at working size."""

import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, JpegImagePlugin

from leafwise.arrays import Pixels
from leafwise.errors import PhotoError
from leafwise.imaging.srgb import from_coded_colours, to_srgb
from leafwise.photos.headers import check_size, is_cut_short, open_checked, photo_errors, truncated
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

# A photo up to the longest side is kept as it is. A larger one is reduced by a whole factor
# where that lands in this range, since a JPEG decodes several times faster at 1/2, 1/4 or 1/8.
SHORTEST_WORKING_SIDE = 1000
LONGEST_WORKING_SIDE = 1600

_BAND_PIXELS = 2_000_000
_LARGE_PIXELS = 16_000_000
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_JPEG_END = b"\xff\xd9"

_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])")
_LONGEST_SCAN_HEADER = 16
_COEFFICIENTS = 64


@dataclass(frozen=True)
class Photo:
    """A photo at working size: upright, 8-bit sRGB, and over white where it is transparent."""

    rgb: Pixels
    alpha: Pixels | None  # None if the photo is opaque
    width: int  # of the upright original
    height: int


def read_photo(source: bytes | Path, limits: Limits = DEFAULT_LIMITS, page: int = 1) -> Photo:
    """Decode a photo of any supported format. Raises `PhotoError` or `TooLargeError`."""
    content = source if isinstance(source, bytes) else _read_file(Path(source), limits)
    header, image = open_checked(io.BytesIO(content), limits, page)
    width, height = header.width, header.height
    with photo_errors(header.format):
        if header.format == "JPEG" and _lacks_only_its_end(content):
            image = JpegImagePlugin.JpegImageFile(io.BytesIO(content + _JPEG_END))
        try:
            small = _decode(image, header.format, content)
        except (OSError, SyntaxError, RuntimeError, ValueError):
            if is_cut_short(io.BytesIO(content), header.format):
                raise truncated(header.format) from None
            raise
        turn = _TURNS.get(_orientation(image))
        if turn is not None:
            small = small.transpose(turn)
            if turn in (_TURNS[5], _TURNS[6], _TURNS[7], _TURNS[8]):
                width, height = height, width
        alpha = None
        if small.mode == "RGBA":
            alpha = np.asarray(small.getchannel("A"))
            small = small.convert("RGB")
        profile = image.info.get("icc_profile")
        rgb = np.array(to_srgb(small, profile if isinstance(profile, bytes) else None))
    if header.format in ("AVIF", "HEIC") and not profile:
        rgb = from_coded_colours(rgb, content[:65_536])
    if alpha is None or alpha.min() == 255:
        return Photo(rgb, None, width, height)
    rgb[alpha < 128] = 255  # what is hidden differs between encoders, and may be private
    return Photo(rgb, alpha, width, height)


def _read_file(path: Path, limits: Limits) -> bytes:
    try:
        if path.is_file():
            check_size(path.stat().st_size, limits)
        with path.open("rb") as file:
            return file.read(limits.photo_bytes + 1)
    except OSError as error:
        raise PhotoError(f"The photo cannot be read: {error.strerror}.") from error


def _working_size(width: int, height: int) -> tuple[int, int]:
    longest = max(width, height)
    if longest <= LONGEST_WORKING_SIDE:
        return width, height
    factor = longest // SHORTEST_WORKING_SIDE
    scale = factor if factor > 1 else longest / SHORTEST_WORKING_SIDE
    return math.ceil(width / scale - 1e-6), math.ceil(height / scale - 1e-6)


def _decode(image: Image.Image, kind: str, content: bytes) -> Image.Image:
    """The picture at working size, not yet turned, in mode L, RGB, RGBA, CMYK or LAB."""
    width, height = image.size
    if kind == "JPEG" and max(width, height) > LONGEST_WORKING_SIDE:
        factor = max(width, height) // SHORTEST_WORKING_SIDE
        image.draft(None, (max(width // factor, 1), max(height // factor, 1)))
    elif kind == "WEBP" and width * height > _LARGE_PIXELS:
        small = _decode_with_opencv(content, image.has_transparency_data)
        if small is not None:
            return small
    image.load()
    size = _working_size(*image.size)
    levels = _levels(image)
    if size == image.size:
        return _eight_bit(image, levels)
    return _reduce(image, levels).resize(size, Image.Resampling.BOX)


def _reduce(image: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    """Convert and shrink a band at a time, so that there is never a second full-size copy."""
    width, height = image.size
    factor = max(width, height) // SHORTEST_WORKING_SIDE
    rows = max(_BAND_PIXELS // width // factor, 1) * factor
    bands = [
        _eight_bit(image.crop((0, top, width, min(top + rows, height))), levels).reduce(factor)
        for top in range(0, height, rows)
    ]
    small = Image.new(bands[0].mode, (bands[0].width, sum(band.height for band in bands)))
    for number, band in enumerate(bands):
        small.paste(band, (0, number * rows // factor))
    return small


def _decode_with_opencv(content: bytes, transparent: bool) -> Image.Image | None:
    """Decode a large WebP with two full-size copies in memory, where Pillow would hold four."""
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(
        np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED if transparent else flags
    )
    if pixels is None or pixels.dtype != np.uint8 or pixels.shape[2:] not in ((3,), (4,)):
        return None
    size = _working_size(pixels.shape[1], pixels.shape[0])
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    order = cv2.COLOR_BGRA2RGBA if small.shape[2] == 4 else cv2.COLOR_BGR2RGB
    return Image.fromarray(cv2.cvtColor(small, order))


def _levels(image: Image.Image) -> tuple[float, float] | None:
    """The black and white levels of a grey image of over 8 bits, which Pillow would clip."""
    if not image.mode.startswith(("I", "F")):
        return None
    top = 0.0
    for row in range(0, image.height, 256):
        band = np.asarray(image.crop((0, row, image.width, min(row + 256, image.height))))
        top = max(top, float(band.max(where=np.isfinite(band), initial=0)))
    # Scanners and scientific cameras store 8 to 14 bits in a 16-bit file.
    whites = (1, 255, 65_535) if image.mode == "F" else (255, 4095, 65_535)
    white = next((white for white in whites if top <= white), top)
    tags = getattr(image, "tag_v2", {})
    white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    return (white, 0) if white_is_zero else (0, white)


def _eight_bit(image: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    if levels is not None:
        black, white = levels
        grey = (np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0) - black) / (
            white - black
        )
        return Image.fromarray((grey.clip(0, 1) * 255 + 0.5).astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK", "LAB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _orientation(image: Image.Image) -> int:
    # These decoders turn the picture themselves. An iPhone's HEIC repeats the turn in its EXIF.
    if image.format in ("TIFF", "HEIF"):
        return 1
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # damaged metadata is no reason to refuse the picture
        return 1
    return orientation if isinstance(orientation, int) else 1


def _lacks_only_its_end(content: bytes) -> bool:
    """Whether a JPEG is whole but for its end marker, which some cameras leave out.

    The marker cannot be added blindly, since Pillow would then fill in a truncated picture.
    """
    if content.endswith(_JPEG_END):
        return False
    stream = io.BytesIO(content)
    channels = len(JpegImagePlugin.JpegImageFile(stream).getbands())
    scans = content[stream.tell() - _LONGEST_SCAN_HEADER :]  # skips a thumbnail's scans
    if _JPEG_END in scans or _complete_coefficients(scans) != channels * _COEFFICIENTS:
        return False
    try:
        # In strict mode, libjpeg's warning that a scan ends early becomes an error.
        colours = "CMYK" if channels == 4 else "GRAY"
        simplejpeg.decode_jpeg(content + _JPEG_END, colours, min_width=1, min_height=1, strict=True)
    except ValueError:
        return False
    return True


def _complete_coefficients(scans: bytes) -> int:
    """How many coefficients the scans give in full. libjpeg does not notice an absent scan."""
    total = 0
    for scan in _SCAN.finditer(scans):
        channels = scan[1][0]
        start = scan.end() + 2 * channels
        first, last, bits = scans[start : start + 3].ljust(3, b"\xff")
        total += 0 if bits & 0x0F else channels * (last - first + 1)
    return total
