import contextlib
import io
import struct
import subprocess
import sys
import zlib
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from leafwise.errors import InputError, PhotoError, TooLargeError
from leafwise.imaging import read_photo
from leafwise.photos.headers import Header, sniff
from leafwise.photos.limits import Limits
from tests.support.photos import drawn, saved

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")


@cache
def whole(kind, **options):
    return saved(drawn("oval", 0, 96)[0][:80], kind, **options)


def code_of(read, content, *limits):
    with pytest.raises(InputError) as raised:
        read(content, *limits)
    return raised.value.code


def sniff_bytes(content, *limits):
    return sniff(io.BytesIO(content), *limits)


def jpeg_declaring(width, height, **options):
    content = whole("JPEG", **options)
    return content.replace(struct.pack(">HH", 80, 96), struct.pack(">HH", height, width), 1)


@pytest.mark.parametrize("kind", FORMATS)
def test_the_header_is_read_and_the_stream_rewound(kind):
    stream = io.BytesIO(whole(kind))
    assert sniff(stream) == Header(kind.replace("HEIF", "HEIC"), 96, 80)
    assert stream.tell() == 0


@pytest.mark.parametrize("read", [sniff_bytes, read_photo])
@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty_photo"),
        (b"<html>Not found</html>", "not_an_image"),
        (b"%PDF-1.7", "unsupported_format"),
        (whole("GIF"), "unsupported_format"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "unsupported_format"),
        (whole("JPEG").replace(b"\xff\xc0", b"\xff\xc3", 1), "unsupported_format"),
        (whole("JPEG")[:100], "truncated_photo"),
    ],
    ids=["empty", "html", "pdf", "gif", "video", "lossless", "header"],
)
def test_the_cause_is_named(read, content, code):
    assert code_of(read, content) == code


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_truncated_photo_is_called_so(kind, share):
    content = whole(kind)
    assert code_of(read_photo, content[: int(share * len(content))]) == "truncated_photo"


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}], ids=str
)
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(mode, options):
    stream = io.BytesIO()
    Image.fromarray(drawn("oval", 0, 96)[0][24:56, 8:56]).convert(mode).save(
        stream, "JPEG", **options
    )
    content = stream.getvalue()
    for missing in (1, 2):
        assert (read_photo(content[:-missing]).rgb == read_photo(content).rgb).all()
    for end in range(content.index(b"\xff\xda") + 16, len(content) - 2):
        assert code_of(read_photo, content[:end]) == "truncated_photo", end


@pytest.mark.parametrize("kind", FORMATS)
def test_limits_are_settable_and_inclusive(kind):
    content = whole(kind)
    read_photo(content, Limits(len(content), 96 * 80, 96 * 80))
    assert code_of(sniff_bytes, content, Limits(len(content) - 1)) == "photo_too_large"
    assert code_of(sniff_bytes, content, Limits(10**6, 7679, 7679)) == "too_many_pixels"


def test_only_a_jpeg_that_decodes_in_one_pass_gets_the_higher_limit():
    baseline = jpeg_declaring(16320, 12240)
    assert sniff_bytes(baseline).width == 16320
    one_channel_a_scan = baseline.replace(b"\xff\xda\x00\x0c\x03", b"\xff\xda\x00\x0c\x01")
    for content in (
        jpeg_declaring(16320, 13000),
        jpeg_declaring(9000, 8000, progressive=True),
        one_channel_a_scan,
    ):
        assert code_of(sniff_bytes, content) == "too_many_pixels"


@pytest.mark.parametrize("size", [(30_000, 30_000), (60_000_000, 1)])
def test_a_declared_size_is_refused_with_no_picture_behind_it(size):
    content = whole("PNG")
    chunk = b"IHDR" + struct.pack(">II", *size) + content[24:29]
    content = content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]
    with pytest.raises(TooLargeError, match=f"{size[0]:,} × {size[1]:,}"):
        read_photo(content)


def test_a_missing_file_and_a_folder_are_photo_errors(tmp_path):
    for path in (tmp_path / "gone.jpg", tmp_path):
        with pytest.raises(PhotoError, match="cannot be read"):
            read_photo(path)


def test_without_its_decoder_heic_names_the_extra(monkeypatch):
    content = whole("HEIF")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(PhotoError, match="heic extra"):
        read_photo(content)


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(
    damage=st.lists(st.tuples(st.integers(0, 700), st.binary(max_size=4)), min_size=1, max_size=4)
)
def test_a_damaged_photo_decodes_or_is_refused(kind, damage):
    content = bytearray(whole(kind))
    for at, patch in damage:
        content[at : at + max(len(patch), 1)] = patch
    with contextlib.suppress(PhotoError, TooLargeError):
        photo = read_photo(bytes(content), Limits(10**6, 10**6, 10**6))
        assert photo.rgb.dtype == "uint8" and photo.rgb.shape[2] == 3 and photo.rgb.size


def test_sniffing_and_hints_load_no_heavy_library():
    script = (
        "import sys, leafwise.photos.headers, leafwise.photos.hint; sys.exit('cv2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
