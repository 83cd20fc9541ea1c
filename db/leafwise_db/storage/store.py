"""The photo store: photos, masks, staged uploads and index files, by slash-separated path."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import IO, Protocol

from leafwise.errors import NotFoundError, UnavailableError

_LEAST_FREE_BYTES = 10_000_000


class Store(Protocol):
    """Every method raises UnavailableError while the store is down."""

    def prepare(self) -> None:
        """Create the store if it is new."""

    def check(self) -> None: ...

    def put(self, path: str, content: bytes | IO[bytes]) -> None:
        """Write a file durably, whole or not at all. A stream is seekable, and at its start."""

    def get(self, path: str) -> bytes: ...

    def local_copy(self, path: str) -> AbstractContextManager[Path]:
        """The file on this machine's disk, for one too large for memory."""

    def delete(self, path: str) -> None:
        """Remove a file, or a folder with all in it. One that is already gone is no error."""

    def walk(self, folder: str = "") -> Iterator[tuple[str, datetime]]:
        """Each file below a folder, with the time it was written."""

    def close(self) -> None:
        """Let go of any connections. The store can still be used."""


def missing_file(path: str) -> NotFoundError:
    return NotFoundError(f"The photo store has no file {path}.", "file_missing")


def store_down(cause: object) -> UnavailableError:
    return UnavailableError(
        f"The photo store is unavailable ({cause}). Try again shortly.", "store_unavailable"
    )


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Tells a lost file from a share that is not mounted.
        self._marker = root / ".leafwise-store"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            if not self._marker.exists():
                raise store_down("its folder is not mounted, or is new: see `leafwise migrate`")
            yield
        except OSError as error:
            raise store_down(error.strerror) from error

    def prepare(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._marker.touch()
        except OSError as error:
            raise store_down(f"{self.root}: {error.strerror}") from error

    def check(self) -> None:
        with self._reaching():
            self._marker.touch()
            if shutil.disk_usage(self.root).free < _LEAST_FREE_BYTES:
                raise store_down("its disk is full")

    def put(self, path: str, content: bytes | IO[bytes]) -> None:
        target = self.root / path
        partial = target.with_name(f".{secrets.token_hex(8)}.partial")
        with self._reaching():
            new_folders = list(takewhile(lambda folder: not folder.is_dir(), target.parents))
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as stream:
                    if isinstance(content, bytes):
                        stream.write(content)
                    else:
                        shutil.copyfileobj(content, stream, 1 << 20)
                    stream.flush()
                    os.fsync(stream.fileno())
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
            for new in (target, *new_folders):
                _sync_folder(new.parent)

    def get(self, path: str) -> bytes:
        with self._reaching(), suppress(FileNotFoundError):
            return (self.root / path).read_bytes()
        with self._reaching():
            raise missing_file(path)

    @contextmanager
    def local_copy(self, path: str) -> Iterator[Path]:
        with self._reaching():
            if not (self.root / path).is_file():
                raise missing_file(path)
        yield self.root / path

    def delete(self, path: str) -> None:
        target = self.root / path
        with self._reaching(), suppress(FileNotFoundError):
            if target.is_dir():
                shutil.rmtree(target)
            else:
                target.unlink()

    def walk(self, folder: str = "") -> Iterator[tuple[str, datetime]]:
        with self._reaching():
            for parent, _, names in os.walk(self.root / folder, onerror=_raise_unless_gone):
                for file in (Path(parent, name) for name in names if not name.startswith(".")):
                    with suppress(FileNotFoundError):
                        written = datetime.fromtimestamp(file.stat().st_mtime, UTC)
                        yield file.relative_to(self.root).as_posix(), written

    def close(self) -> None:
        """A folder keeps nothing open."""


_RESERVED_SHARE = 0.05
_LEAST_RESERVE_BYTES = 30_000_000
_MOST_RESERVE_BYTES = 1_000_000_000


def require_space(folder: Path, size: int) -> None:
    """Raise unless so many bytes fit beside the disk's reserve.

    The reserve is kept free so that accepted photos can still be answered and deleted.
    """
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return  # an outage, which whatever uses the folder next will name
    reserve = min(max(_RESERVED_SHARE * disk.total, _LEAST_RESERVE_BYTES), _MOST_RESERVE_BYTES)
    if disk.free - size < reserve:
        raise UnavailableError(
            f"The service's disk is too full to take more: it keeps {reserve / 1e6:,.0f} MB free "
            "to finish what it has accepted. Try again when space has been freed.",
            "no_space",
        )
