"""The descriptor matrices that all indexes in all of one worker's processes share.

Each is a memory-mapped file with a row for each descriptor id, filled from the database on demand.
The file has no name and dies with the worker, so it can be neither stale nor left behind.
"""

import fcntl
import mmap
import os
import tempfile
from collections.abc import Callable, Sequence
from multiprocessing import reduction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Ints
from leafwise.index.references import References
from leafwise.models.catalogue import Model
from leafwise_db.library import descriptors
from leafwise_db.library.descriptors import Member
from leafwise_db.schema.tables import GLOBAL
from leafwise_db.state import State
from leafwise_worker.search.describers import VECTOR_TYPE

_FETCH = 1000
# Two numbers follow each vector: a mark that it is complete, and one that is never used.
_TRAILER = 2
_COMPLETE = b"\1"
_FILES = 8  # more sizes of descriptor than a worker meets in its life


class SharedFile:
    """An open, nameless file that child processes get whether they are forked or spawned."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    @classmethod
    def create(cls, folder: Path) -> "SharedFile":
        # The cache is on disk, where the system's temporary folder is often memory.
        try:
            folder.mkdir(parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(dir=folder)
        except OSError:
            descriptor, name = tempfile.mkstemp()
        Path(name).unlink()
        return cls(descriptor)

    def __reduce__(self) -> tuple[Callable[[Any], "SharedFile"], tuple[Any]]:
        return _inherit, (reduction.DupFd(self.descriptor),)

    def claim(self, size: int) -> bool:
        """Whether it is for descriptors of this size. The first caller writes its size in row 0."""
        mark = size.to_bytes(4)
        fcntl.lockf(self.descriptor, fcntl.LOCK_EX)
        try:
            if not os.pread(self.descriptor, len(mark), 0):
                os.pwrite(self.descriptor, mark, 0)
            return os.pread(self.descriptor, len(mark), 0) == mark
        finally:
            fcntl.lockf(self.descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self.descriptor)


def _inherit(duplicate: Any) -> SharedFile:
    return SharedFile(duplicate.detach())


MatrixFiles = list[SharedFile]


def create_files(folder: Path) -> MatrixFiles:
    """Children inherit these, so they are made up front, before the models are known."""
    return [SharedFile.create(folder) for _ in range(_FILES)]


class Matrix:
    """Needs no lock: a descriptor never changes, so processes that race write the same bytes."""

    def __init__(self, state: State, file: SharedFile, size: int) -> None:
        self._state = state
        self._file = file.descriptor
        self._size = size
        self._stride = (size + _TRAILER) * VECTOR_TYPE.itemsize
        self._present = np.zeros(0, bool)
        self._grow(1024)

    def holding(self, rows: Ints) -> NDArray[np.float16]:
        """The matrix, with these rows loaded. The row of a deleted descriptor may be zeros."""
        if len(rows) and rows.max() >= len(self._present):
            self._grow(2 * (int(rows.max()) + 1))
        unknown = rows[~self._present[rows]].tolist()
        absent = [row for row in unknown if os.pread(self._file, 1, self._mark(row)) != _COMPLETE]
        for start in range(0, len(absent), _FETCH):
            with self._state.read() as tx:
                vectors = descriptors.vectors(tx, absent[start : start + _FETCH])
            for row, vector in vectors.items():
                os.pwrite(self._file, vector, row * self._stride)
                os.pwrite(self._file, _COMPLETE, self._mark(row))
        self._present[unknown] = True
        return self._view

    def _mark(self, row: int) -> int:
        return row * self._stride + self._size * VECTOR_TYPE.itemsize

    def _grow(self, rows: int) -> None:
        # Truncating could cut off what another process has just written; this only extends.
        os.pwrite(self._file, b"\0", rows * self._stride - 1)
        mapped = mmap.mmap(self._file, rows * self._stride, access=mmap.ACCESS_READ)
        self._view = np.frombuffer(mapped, VECTOR_TYPE).reshape(rows, -1)[:, : self._size]
        self._present = np.pad(self._present, (0, rows - len(self._present)))


class Matrices:
    def __init__(self, state: State, files: MatrixFiles) -> None:
        self._state, self._files = state, files
        self._by_size: dict[int, Matrix] = {}

    def of(self, model: Model) -> Matrix:
        size = model.layout.size
        if size not in self._by_size:
            shared = next((file for file in self._files if file.claim(size)), None)
            file = shared or SharedFile.create(self._state.settings.cache)
            self._by_size[size] = Matrix(self._state, file, size)
        return self._by_size[size]

    def references(self, model: Model, members: Sequence[Member]) -> References:
        table = np.array(members, np.int64).reshape(-1, len(Member._fields))
        rows, specimens, species, groups, collections, regions = np.ascontiguousarray(table.T)
        return References(
            model=model,
            matrix=self.of(model).holding(rows),
            rows=rows,
            specimens=specimens,
            species=species,
            groups=groups,
            collections=collections,
            local=regions != GLOBAL,
        )
