"""Arrays kept on disk by key. Losing the cache costs time and nothing else."""

import hashlib
import io
import os
import re
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CHECKSUM_BYTES = 4


class ArrayCache:
    """One file for each array, written whole and then renamed, so that processes can share it.

    Put the version of whatever computes the arrays into `namespace`.
    """

    def __init__(self, folder: Path, namespace: str) -> None:
        self.folder = Path(folder) / re.sub(r"[^\w.+-]|^\.", "_", namespace)

    def get(self, key: str) -> NDArray[Any] | None:
        """The array stored under `key`; None if it is absent or damaged."""
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        content = stored[:-_CHECKSUM_BYTES]
        if not content or stored[-_CHECKSUM_BYTES:] != _checksum(content):
            return None
        return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))

    def put(self, key: str, array: NDArray[Any]) -> None:
        """Store the array if the folder can be written, and do nothing if not."""
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        content = buffer.getvalue()
        path = self._path(key)
        partial = path.with_suffix(f".{os.getpid()}-{uuid.uuid4().hex}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content + _checksum(content))
            partial.replace(path)
        except OSError:
            with suppress(OSError):
                partial.unlink()

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
        return self.folder / name[:2] / f"{name[2:40]}.npy"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)
