"""Reading bytes as text, in the encoding that chardet detects."""

import io
from collections.abc import Sequence
from typing import IO

import chardet

from leafwise.errors import InputError

_EAST_ASIAN = ("cp932", "gb18030", "cp949", "big5hkscs")
# One code page for each script: a few accents cannot tell Windows-1250 from Windows-1252.
_CONTENTS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252", "cp1251", "cp866", *_EAST_ASIAN),
)
FILE_NAMES = ("utf-8", "cp850", "cp1252", "cp866", *_EAST_ASIAN)
_BLOCK = 1 << 18


def encoding_of(data: bytes, candidates: Sequence[str] = _CONTENTS) -> str | None:
    """The name of a Python codec, or None if the bytes are no text."""
    found = chardet.detect(data, max_bytes=2 * _BLOCK, include_encodings=candidates)
    return found["encoding"]


def open_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """A seekable stream as text, with its line ends as they are."""
    start = sample = stream.read(_BLOCK)
    while sample.isascii() and sample:  # the first accent may come a million rows down
        sample = stream.read(_BLOCK)
    encoding = encoding_of(sample + stream.read(_BLOCK + 1) or start)
    if encoding is None:
        raise InputError(
            "This is not a CSV, TSV or XLSX table. Save it as XLSX, or as CSV in UTF-8.",
            "unreadable_table",
        )
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, newline="")


def assumed(encoding: str, what: str = "The text") -> list[str]:
    """A note for the user if the encoding is a guess, or else no note."""
    if encoding.lower().startswith(("utf", "ascii")):
        return []
    return [f"{what} is not Unicode, and was read as {encoding}. If letters look wrong, use UTF-8."]


def mixed(error: UnicodeDecodeError) -> InputError:
    """The error for a file whose encoding changes after the part that was sampled."""
    near = error.object[max(error.start - 30, 0) : error.end + 10].decode("ascii", "replace")
    return InputError(
        f"The text mixes encodings, or is cut short, near {near!r}. Save it again as UTF-8.",
        "unreadable_table",
    )
