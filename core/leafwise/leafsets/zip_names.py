"""The names in a ZIP, whose format says code page 437 or UTF-8 and whose writers do otherwise."""

import struct
import zlib
from collections.abc import Sequence
from zipfile import ZipInfo

import charset_normalizer

_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_WESTERN = ("cp850", "cp1252")
_OTHER = ["cp866", "cp1251", "cp932", "gbk", "cp949", "cp950"]


def member_names(members: Sequence[ZipInfo]) -> list[str]:
    """Each member's name as its maker saw it. One legacy code page serves the whole archive."""
    names = [_unicode_name(member) for member in members]
    legacy = [name for name in names if isinstance(name, bytes)]
    code_page = _code_page(legacy) if legacy else ""
    return [name if isinstance(name, str) else name.decode(code_page, "replace") for name in names]


def _unicode_name(member: ZipInfo) -> str | bytes:
    if member.flag_bits & _UTF8_FLAG:
        return member.orig_filename
    raw = member.orig_filename.encode("cp437")
    extra, start = member.extra, 0
    while start + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, start)
        field = extra[start + 4 : start + 4 + size]
        if kind == _UNICODE_PATH_FIELD and field[1:5] == struct.pack("<L", zlib.crc32(raw)):
            return field[5:].decode("utf-8", "replace")
        start += 4 + size
    try:
        return raw.decode("utf-8")  # macOS and Linux leave the flag unset
    except UnicodeDecodeError:
        return raw


def _code_page(names: list[bytes]) -> str:
    parts = {part for name in names[:2000] for part in name.split(b"/") if not part.isascii()}
    sample = b" ".join(sorted(parts))
    # Names are too short for a detector to tell Latin code pages apart, but in those the accents
    # are scattered, where other scripts have runs of high bytes.
    high = sum(byte > 127 for byte in sample)
    if high > sum(chr(byte).isalpha() for byte in sample if byte < 128) / 2 or any(
        min(sample[start : start + 4]) > 127 for start in range(len(sample) - 3)
    ):
        match = charset_normalizer.from_bytes(sample, cp_isolation=_OTHER, threshold=0.5).best()
        if match is not None and len(sample) > high / 2 >= 2:
            return match.encoding
    return max(_WESTERN, key=lambda page: _plausible_letters(sample.decode(page, "replace")))


def _plausible_letters(text: str) -> int:
    return sum(
        letter.islower() or letter in "×’–" or (letter.isupper() and not before.isalpha())
        for before, letter in zip(" " + text, text, strict=False)
        if not letter.isascii()
    )
