"""The names in a ZIP, whose format says code page 437 or UTF-8 and whose writers do otherwise."""

import struct
import zlib
from collections.abc import Sequence
from zipfile import ZipInfo

from leafwise.code_pages import code_page

_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075


def member_names(members: Sequence[ZipInfo]) -> list[str]:
    """Each member's name as its maker saw it. One legacy code page serves the whole archive."""
    names = [_unicode_name(member) for member in members]
    legacy = [name for name in names if isinstance(name, bytes)]
    page = code_page(b" ".join(legacy), western=("cp850", "cp1252"))
    return [name if isinstance(name, str) else name.decode(page, "replace") for name in names]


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
