"""Arrays kept on disk by key. Losing the cache costs time and nothing else."""

import hashlib
import uuid
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


class ArrayCache:
    """An .npz for each key, never pickle, written whole and then renamed: processes can share it.

    Put the version of whatever computes the arrays into `namespace`.
    """

    def __init__(self, folder: Path, namespace: str) -> None:
        self.folder = folder / namespace

    def get(self, key: str) -> Arrays | None:
        """None if the entry is absent or damaged."""
        try:
            with self._path(key).open("rb") as file, np.load(file) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def put(self, key: str, arrays: Arrays) -> bool:
        """False if the folder cannot be written."""
        path = self._path(key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            partial.replace(path)
        except OSError:
            with suppress(OSError):
                partial.unlink()
            return False
        return True

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
        return self.folder / name[:2] / f"{name[2:40]}.npz"
