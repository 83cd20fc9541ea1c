"""ZIP and tar archives: what is refused, and how the rest is unpacked.

A member's name never reaches the file system: members are written under numbers.
"""

import bz2
import gzip
import io
import lzma
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from leafwise.errors import InputError, TooLargeError, UnavailableError
from leafwise.formats import charsets
from leafwise.leafsets.files import Listing, is_litter, named_as_table, readable_name
from leafwise.leafsets.records import Skipped
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

MAX_MEMBERS = 100_000
# Photos hardly compress, so a high ratio means a decompression bomb. A small archive is exempt,
# since a manifest or a drawing does compress well.
_MAX_RATIO = 100
_ALWAYS_ALLOWED_BYTES = 64_000_000
_MAX_UNPACKED_OVER_LIMIT = 4
_MAX_DIRECTORY_BYTES = 30_000_000
_MAX_NAME = 1024
_CHUNK = 1 << 20
_UTF8_FLAG = 0x800
# How much of a tar the quick check reads. A tar has no directory, and may be compressed whole.
_QUICK_MEMBERS = 3000
_QUICK_COMPRESSED_BYTES = 2_000_000
_QUICK_UNPACKED_BYTES = 100_000_000

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream, mode="rb"),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, ValueError, OverflowError, IndexError, RuntimeError),
)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def is_archive(stream: IO[bytes]) -> bool:
    start = _start(stream)
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06", *_DECOMPRESSORS, *_UNSUPPORTED)) or (
        start[257:262] == b"ustar"
    )


def check_archive(stream: IO[bytes], limits: Limits = DEFAULT_LIMITS) -> None:
    """Refuse a bad archive without unpacking it, and rewind the stream.

    A ZIP is checked whole, and a large tar only at its start; unpacking checks the rest.
    """
    try:
        for _ in _members(stream, limits, [], quick=True):
            pass
    finally:
        stream.seek(0)


def unpack(stream: IO[bytes], folder: Path, limits: Limits) -> Listing:
    listing = Listing()
    for number, member in enumerate(_members(stream, limits, listing.notes, quick=False)):
        if is_litter(member.name):
            continue
        if member.size > limits.photo_bytes and not named_as_table(member.name):
            reason = f"Larger than the limit of {_size(limits.photo_bytes)} for a photo."
            listing.skipped.append(Skipped(member.name, reason))
            continue
        suffix = re.search(r"\.[A-Za-z0-9]{1,5}\Z|\Z", member.name)
        path = folder / f"{number}{suffix[0] if suffix else ''}"
        try:
            whole = _copy(member, path)
        except OSError as error:
            raise UnavailableError(
                f"Cannot unpack the archive in {folder.parent}: {error.strerror}. "
                "Make room there, or set TMPDIR.",
                "no_scratch_space",
            ) from error
        if whole:
            listing.add(member.name, path)
        else:
            path.unlink()
            listing.skipped.append(Skipped(member.name, "Damaged within the archive."))
    return listing


def _copy(member: _Member, path: Path) -> bool:
    """Whether the member could be read. An error in writing it is raised."""

    def chunks() -> Iterator[bytes | None]:
        try:
            with member.open() as source:
                yield from iter(partial(source.read, _CHUNK), b"")
        except _DAMAGE:
            yield None

    with path.open("wb") as target:
        for chunk in chunks():
            if chunk is None:
                return False
            target.write(chunk)
    return True


def _members(
    stream: IO[bytes], limits: Limits, notes: list[str], *, quick: bool
) -> Iterator[_Member]:
    size = stream.seek(0, io.SEEK_END)
    start = _start(stream)
    if size > limits.archive_bytes:
        raise TooLargeError(
            f"The archive is larger than {_size(limits.archive_bytes)}. Split it into several.",
            "archive_too_large",
        )
    other = next((kind for magic, kind in _UNSUPPORTED.items() if start.startswith(magic)), None)
    if other or not is_archive(stream):
        found = f"a {other} archive" if other else "not an archive" if size else "empty"
        raise InputError(f"The file is {found}. Send a ZIP or a tar.", "not_an_archive")
    allowed = min(
        max(_ALWAYS_ALLOWED_BYTES, _MAX_RATIO * size),
        _MAX_UNPACKED_OVER_LIMIT * limits.archive_bytes,
    )
    try:
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _zip_members(stream, size, allowed, notes)
        else:
            yield from _tar_members(stream, start, allowed, quick)
    except InputError:
        raise
    except _DAMAGE as error:
        raise _damaged() from error


def _zip_members(stream: IO[bytes], size: int, allowed: int, notes: list[str]) -> Iterator[_Member]:
    _check_zip_directory(stream, size)
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        _check_totals(len(members), sum(member.file_size for member in members), allowed)
        files = []
        for member, given in zip(members, _zip_names(members, notes), strict=True):
            name = _safe_name(given)
            if stat.S_ISLNK(member.external_attr >> 16):
                raise _link(name)
            if member.flag_bits & 1:
                raise InputError(
                    "The archive is encrypted. Make it again without a password.",
                    "encrypted_archive",
                )
            if not name or given.endswith(("/", "\\")):
                continue
            # zipfile puts no bound on the memory that the other methods take.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                method = zipfile.compressor_names.get(member.compress_type, "an unknown method")  # type: ignore[attr-defined]
                raise InputError(
                    f"'{name}' is compressed with {method}. Make the ZIP again with ordinary "
                    "(Deflate) compression or none, or send a tar.",
                    "unsupported_compression",
                )
            files.append((name, member))
        for name, member in files:
            yield _Member(name, member.file_size, partial(archive.open, member))


def _zip_names(members: list[zipfile.ZipInfo], notes: list[str]) -> list[str]:
    """A name that is not flagged as UTF-8 is in whatever encoding its maker's system used."""
    names = [_stated_name(member) for member in members]
    unstated = (part for name in names if isinstance(name, bytes) for part in name.split(b"/"))
    sample = b" ".join(dict.fromkeys(part for part in unstated if not part.isascii()))
    encoding = charsets.encoding_of(sample, charsets.FILE_NAMES) or "cp437"
    notes += charsets.assumed(encoding, "The archive's list of names")
    return [name if isinstance(name, str) else name.decode(encoding, "replace") for name in names]


def _stated_name(member: zipfile.ZipInfo) -> str | bytes:
    if member.flag_bits & _UTF8_FLAG:
        return member.orig_filename
    raw = member.orig_filename.encode("cp437")
    # Info-ZIP's Unicode Path field, which zipfile reads only from Python 3.12.
    at = member.extra.find(b"\x01" + struct.pack("<L", zlib.crc32(raw)))
    if at < 4 or member.extra[at - 4 : at - 2] != b"up":
        return raw
    end = at + int.from_bytes(member.extra[at - 2 : at], "little")
    return member.extra[at + 5 : end].decode("utf-8", "replace")


def _check_zip_directory(stream: IO[bytes], size: int) -> None:
    """Refuse a directory that is declared too large, before zipfile loads all of it."""
    stream.seek(max(0, size - 66_000))
    tail = stream.read()
    end = tail.rfind(b"PK\x05\x06")
    if end < 0:
        raise _damaged()
    count, directory_bytes = struct.unpack_from("<HL", tail, end + 10)
    if end >= 76 and tail[end - 76 : end - 72] == b"PK\x06\x06":
        count, directory_bytes = struct.unpack_from("<QQ", tail, end - 76 + 32)
    if count > MAX_MEMBERS or directory_bytes > _MAX_DIRECTORY_BYTES:
        raise _too_many()


class _TarStream:
    """Limits what tarfile reads: it would load a header of any declared size into memory.

    It also keeps the last block, since tarfile does not report an archive that is cut short.
    """

    def __init__(self, source: io.BufferedIOBase | IO[bytes], allowed: int) -> None:
        self.source, self.allowed = source, allowed
        self.last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * _CHUNK:
            raise _damaged()
        _check_totals(0, self.tell(), self.allowed)
        self.last = self.source.read(size)
        return self.last

    def seek(self, position: int) -> int:
        if position < self.tell():
            raise _damaged()
        _check_totals(0, position, self.allowed)
        return self.source.seek(position)

    def tell(self) -> int:
        return self.source.tell()

    def seekable(self) -> bool:
        return True


def _tar_members(stream: IO[bytes], start: bytes, allowed: int, quick: bool) -> Iterator[_Member]:
    openers = [opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)]
    compressed = bool(openers) and start[257:262] != b"ustar"
    source = _TarStream(openers[0](stream) if compressed else stream, allowed)
    with tarfile.open(fileobj=cast(IO[bytes], source), mode="r:", encoding="utf-8") as archive:
        count = total = 0
        while (member := archive.next()) is not None:
            archive.members.clear()  # type: ignore[attr-defined]  # it keeps every header
            if member.size < 0:
                raise _damaged()
            count, total = count + 1, total + member.size
            _check_totals(count, total, allowed)
            name = _safe_name(member.name)
            if not member.isfile() and not member.isdir():
                raise _link(name)
            if member.isfile() and name:
                opener = cast(Callable[[], IO[bytes]], partial(archive.extractfile, member))
                yield _Member(name, member.size, opener)
            costly = stream.tell() > _QUICK_COMPRESSED_BYTES or total > _QUICK_UNPACKED_BYTES
            if quick and (count >= _QUICK_MEMBERS or (compressed and costly)):
                return
    if source.last != bytes(tarfile.BLOCKSIZE):  # a whole tar ends with a block of zeros
        raise _damaged()
    while compressed and source.read(_CHUNK):  # the checksum comes last
        pass


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(tarfile.BLOCKSIZE)
    stream.seek(0)
    return start


def _safe_name(given: str) -> str:
    name = readable_name(given).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or (parts and re.match(r"/|[A-Za-z]:/", name)):
        raise InputError(
            f"The path '{name[:200]}' leads outside the archive. "
            "Make the archive again with relative paths.",
            "unsafe_archive",
        )
    if len(name) > _MAX_NAME:
        raise InputError(
            f"The path '{name[:60]}…' is longer than {_MAX_NAME} characters.", "unsafe_archive"
        )
    return "/".join(parts)


def _check_totals(count: int, total: int, allowed: int) -> None:
    if count > MAX_MEMBERS:
        raise _too_many()
    if total > allowed:
        raise TooLargeError(
            f"The archive expands to more than {_size(allowed)}, too much for its size. "
            "If it really holds photos, unpack it and import the folder.",
            "archive_expands_too_far",
        )


def _too_many() -> TooLargeError:
    return TooLargeError(
        f"The archive holds too many files (at most {MAX_MEMBERS:,}). Split it into several.",
        "too_many_files",
    )


def _link(name: str) -> InputError:
    return InputError(
        f"'{name}' is a link or a device. Make the archive again with the files themselves.",
        "unsafe_archive",
    )


def _damaged() -> InputError:
    return InputError(
        "The archive is cut short or damaged, or is no ZIP or tar. Copy or make it again.",
        "damaged_archive",
    )


def _size(count: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= factor:
            return f"{count / factor:.3g} {unit}"
    return f"{count} bytes"
