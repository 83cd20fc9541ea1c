"""The backup file: a tar stream, written and read in one pass.

    leafwise-backup.json        the format, the schema's revision and the release that wrote it
    tables/NAME/N.json.gz       rows, parents before the tables that refer to them
    sequences.json              the last id that each table handed out
    store/PATH                  the photo store's files
    end.json                    a digest of all the above, in order

Each member's own SHA-256 is in its PAX header's comment, which other tar programs ignore.
"""

import hashlib
import io
import json
import shutil
import tarfile
import time
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from leafwise.errors import InputError

FORMAT = 1
HEAD = "leafwise-backup.json"
_END = "end.json"
_IN_MEMORY_BYTES = 16 << 20
_BLOCK = 1 << 20


def damaged(how: str) -> InputError:
    return InputError(f"The backup is damaged: {how}. Use another copy.", "backup_damaged")


def _digest(content: IO[bytes]) -> str:
    digest = hashlib.sha256()
    content.seek(0)
    while block := content.read(_BLOCK):
        digest.update(block)
    content.seek(0)
    return digest.hexdigest()


def _forget_members(archive: tarfile.TarFile) -> None:
    """The module keeps every header that it has seen, and a store has millions of files."""
    vars(archive)["members"].clear()


class Writer:
    def __init__(self, stream: IO[bytes]) -> None:
        self._archive = tarfile.open(fileobj=stream, mode="w|", format=tarfile.PAX_FORMAT)  # noqa: SIM115
        self._whole = hashlib.sha256()

    def add(self, name: str, content: IO[bytes]) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = (
            content.seek(0, io.SEEK_END),
            0o600,
            int(time.time()),
        )
        digest = _digest(content)
        member.pax_headers = {"comment": digest}
        self._archive.addfile(member, content)
        self._whole.update(f"{name} {digest}\n".encode())
        _forget_members(self._archive)

    def add_document(self, name: str, document: object) -> None:
        self.add(name, io.BytesIO(json.dumps(document, indent=2).encode()))

    def finish(self) -> None:
        """Without this, a reader takes the backup for one that was cut short."""
        self.add_document(_END, {"sha256": self._whole.hexdigest()})
        self._archive.close()


def read(stream: IO[bytes]) -> tuple[dict[str, Any], Iterator[tuple[str, IO[bytes]]]]:
    """The head, and the other members, each checked. The whole is checked only at their end."""
    members = _members(stream)
    head: dict[str, Any] = json.load(next(members)[1])
    if head["format"] > FORMAT:
        raise too_new(head)
    return head, members


def too_new(head: dict[str, Any]) -> InputError:
    return InputError(
        f"The backup was made by a newer Leafwise ({head['release']}). Upgrade this one.",
        "backup_too_new",
    )


def _members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    whole, last = hashlib.sha256(), None
    try:
        with tarfile.open(fileobj=stream, mode="r|*", bufsize=1 << 16) as archive:
            while (member := archive.next()) and (last or member.name == HEAD):
                last = member.name
                source = archive.extractfile(member) if member.isfile() else None
                if source is None or {"", ".", ".."} & set(last.split("/")):
                    raise damaged(f"{last} does not belong in it")
                with SpooledTemporaryFile(_IN_MEMORY_BYTES) as content:
                    shutil.copyfileobj(source, content, _BLOCK)
                    digest = _digest(content)
                    if digest != member.pax_headers.get("comment"):
                        raise damaged(f"{last} has the wrong checksum")
                    if last == _END:
                        if json.load(content)["sha256"] != whole.hexdigest():
                            raise damaged("a part of it is missing")
                        return
                    yield last, content
                whole.update(f"{last} {digest}\n".encode())
                _forget_members(archive)
    except (tarfile.TarError, EOFError):
        pass
    if last is None:
        raise InputError("This is not a file that `leafwise backup` wrote.", "not_a_backup")
    raise damaged(f"it breaks off at {last}")
