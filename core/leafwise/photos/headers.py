"""What a photo is and how large, told from its first bytes without decoding it."""

import io
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from PIL import (
    AvifImagePlugin,
    ExifTags,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from leafwise.errors import LeafwiseError, PhotoError, TooLargeError
from leafwise.photos.file_types import FORMATS, START_BYTES, format_of
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

_ACCEPTED = "Send a JPEG, HEIC, AVIF, WebP, PNG or TIFF photo."
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SEQUENTIAL = {0xC0, 0xC1}
_JPEG_PROGRESSIVE = 0xC2
_JPEG_SCAN = 0xDA
_JPEG_HEADER_STEPS = 20_000
_LONGEST_SIDE = 65_535
_MOST_FRAMES = 10_000
_NO_PAGE = 0b101  # of a TIFF's NewSubfileType: a reduced copy, or a mask

_Opener = Callable[[BinaryIO], Image.Image]


@dataclass(frozen=True)
class Header:
    format: str  # JPEG, HEIC, AVIF, WEBP, PNG or TIFF
    width: int  # as stored: a photo on its side has not been turned yet
    height: int


def sniff(source: BinaryIO, limits: Limits = DEFAULT_LIMITS) -> Header:
    """Check a photo's header against the limits, and rewind the stream."""
    try:
        return open_checked(source, limits)[0]
    finally:
        source.seek(0)


def check_size(size: int, limits: Limits) -> None:
    if size == 0:
        raise PhotoError(f"The photo is empty (0 bytes). {_ACCEPTED}", "empty_photo")
    if size > limits.photo_bytes:
        raise TooLargeError(
            f"The photo is too large: {size:,} bytes, and the limit is {limits.photo_bytes:,}. "
            "Send a smaller one.",
            "photo_too_large",
        )


def count_pages(path: Path, limits: Limits = DEFAULT_LIMITS) -> int:
    """More than one only for a TIFF. A file that cannot be read has one, which then says why."""
    with suppress(LeafwiseError, OSError):
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                if format_of(file.read(START_BYTES)) == "TIFF":
                    return len(_page_frames(open_checked(file, limits)[1]))
    return 1


def _page_frames(image: Image.Image) -> list[int]:
    """The frames of a TIFF that are pages, and no previews or masks of one."""
    frames = [0]
    for frame in range(1, _MOST_FRAMES + 1):
        try:
            with warnings.catch_warnings(action="ignore"):
                image.seek(frame)
        except EOFError:
            break
        except Exception:  # a damaged page counts, so that reading it says what is wrong
            return [*frames, frame]
        if not getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & _NO_PAGE:
            frames.append(frame)
    return frames


def open_checked(source: BinaryIO, limits: Limits, page: int = 1) -> tuple[Header, Image.Image]:
    """Open a photo that is within the limits. No pixel is decoded yet."""
    check_size(source.seek(0, io.SEEK_END), limits)
    source.seek(0)
    start = source.read(START_BYTES)
    kind = format_of(start)
    if kind is None:
        raise PhotoError(f"The file is not an image. {_ACCEPTED}", "not_an_image")
    if kind not in FORMATS:
        raise PhotoError(f"{kind} files are not supported. {_ACCEPTED}", "unsupported_format")
    with photo_errors(kind):
        streams = kind == "JPEG" and _decodes_in_one_pass(source)
        most = limits.jpeg_pixels if streams else limits.other_pixels
        if kind == "WEBP" and (size := _webp_size(start)):
            _check_pixels(Header(kind, *size), most)  # opening a WebP allocates its canvas
        source.seek(0)
        try:
            image = _open(source, kind)
            if page > 1:
                frames = _page_frames(image)
                source.seek(0)
                image = _open(source, kind)
                image.info.clear()  # or a page that states no resolution gets the first's
                image.seek(frames[page - 1])
        except (OSError, SyntaxError, RuntimeError, ValueError):
            if is_cut_short(source, kind):
                raise truncated(kind) from None
            raise
    header = Header(kind, *image.size)
    _check_pixels(header, most)
    return header, image


@contextmanager
def photo_errors(kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises into an error that names the cause."""
    try:
        with warnings.catch_warnings():
            # Damaged metadata is no reason to refuse a photo, and the limits here are our own.
            warnings.filterwarnings("ignore", module=r"PIL\.")
            yield
    except LeafwiseError:
        raise
    except (Image.DecompressionBombError, MemoryError) as error:
        message = f"The {kind} photo has too many pixels to decode. Send a smaller one."
        raise TooLargeError(message, "too_many_pixels") from error
    except Exception as error:  # on damaged input, decoders raise nearly every built-in class
        if isinstance(error, EOFError) or "truncated" in str(error).lower():
            raise truncated(kind) from error
        cause = str(error).strip()[:200] or type(error).__name__
        raise PhotoError(
            f"The {kind} photo is damaged and cannot be decoded ({cause}). Save or send it again."
        ) from error


def truncated(kind: str) -> PhotoError:
    message = f"The {kind} photo is truncated: it ends before the picture does. Send it again."
    return PhotoError(message, "truncated_photo")


def is_cut_short(source: BinaryIO, kind: str) -> bool:
    """Whether the container promises more bytes than the file holds."""
    size = source.seek(0, io.SEEK_END)
    source.seek(0)
    start = source.read(16)
    if len(start) < 16:
        return True
    if kind == "WEBP":
        return int.from_bytes(start[4:8], "little") + 8 > size
    if kind == "TIFF":
        return int.from_bytes(start[4:8], "little" if start[:2] == b"II" else "big") >= size
    if kind == "PNG":
        source.seek(-12, io.SEEK_END)
        return b"IEND" not in source.read()
    if kind == "JPEG":
        return False
    position = 0
    for _ in range(64):
        source.seek(position)
        box = source.read(16)
        length = int.from_bytes(box[:4], "big")
        if length == 1:
            length = int.from_bytes(box[8:], "big")
        if length < 8:
            break
        position += length
        if position >= size:
            break
    return position > size


def _open(source: BinaryIO, kind: str) -> Image.Image:
    # The plugins are called directly: `Image.open` would apply Pillow's process-wide pixel limit,
    # which a 200 MP phone photo exceeds. The JPEG plugin reads the first frame of an MPO.
    if kind == "HEIC":
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise PhotoError(
                "HEIC photos need Leafwise's heic extra: install it, or send a JPEG.",
                "unsupported_format",
            ) from None
        open_heif: _Opener = HeifImageFile
        return open_heif(source)
    openers: dict[str, _Opener] = {
        "JPEG": JpegImagePlugin.JpegImageFile,
        "PNG": PngImagePlugin.PngImageFile,
        "WEBP": WebPImagePlugin.WebPImageFile,
        "AVIF": AvifImagePlugin.AvifImageFile,
        "TIFF": TiffImagePlugin.TiffImageFile,
    }
    return openers[kind](source)


def _decodes_in_one_pass(source: BinaryIO) -> bool:
    """Whether a JPEG is baseline with one scan. For any other, libjpeg holds the whole picture."""
    source.seek(2)
    frame = components = 0
    for _ in range(_JPEG_HEADER_STEPS):
        marker = source.read(4)
        if len(marker) < 4:
            raise truncated("JPEG")
        if marker[0] != 0xFF or marker[1] in (0x00, 0xFF) or 0xD0 <= marker[1] <= 0xD9:
            source.seek(-3, io.SEEK_CUR)  # padding between segments
            continue
        end = source.tell() + max(int.from_bytes(marker[2:], "big") - 2, 0)
        body = source.read(6)
        if len(body) < 6:
            raise truncated("JPEG")
        if marker[1] == _JPEG_SCAN:
            return frame in _JPEG_SEQUENTIAL and body[0] == components
        if marker[1] in _JPEG_FRAMES:
            frame, components = marker[1], body[5]
            if body[0] != 8 or frame not in {*_JPEG_SEQUENTIAL, _JPEG_PROGRESSIVE}:
                raise PhotoError(
                    "Lossless, arithmetic-coded and 12-bit JPEG files are not supported. "
                    "Save the photo as an ordinary JPEG.",
                    "unsupported_format",
                )
        source.seek(end)
    raise ValueError("no picture follows its header")


def _webp_size(start: bytes) -> tuple[int, int] | None:
    if len(start) < 30:
        return None
    if start[12:16] == b"VP8X":
        width, height = (int.from_bytes(start[at : at + 3], "little") for at in (24, 27))
        return width + 1, height + 1
    if start[12:16] == b"VP8L":
        bits = int.from_bytes(start[21:25], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack("<HH", start[26:30])
    return width & 0x3FFF, height & 0x3FFF


def _check_pixels(header: Header, most: int) -> None:
    pixels = header.width * header.height
    if pixels > most:
        limit = f"the limit for this kind of {header.format} is {most / 1e6:g} MP"
    elif max(header.width, header.height) > _LONGEST_SIDE:
        limit = f"no side may pass {_LONGEST_SIDE:,}"
    else:
        return
    raise TooLargeError(
        f"The photo has too many pixels: {header.width:,} × {header.height:,} "
        f"({pixels / 1e6:.1f} MP), and {limit}. Send a smaller one.",
        "too_many_pixels",
    )
