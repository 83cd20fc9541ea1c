"""An index in the store: an .npz of plain arrays, checked against the digest in its row."""

import hashlib
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.errors import NotFoundError
from leafwise.index.fitted import Index
from leafwise_db.jobs import queues
from leafwise_db.schema.tables import IndexVersion
from leafwise_db.storage.store import Store


def write(store: Store, index: Index) -> tuple[str, str]:
    """Returns the file's path and digest."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **index.to_arrays())
    path = f"indexes/{queues.new_id()}.npz"
    store.put(path, buffer.getvalue())
    return path, hashlib.sha256(buffer.getbuffer()).hexdigest()


def read(store: Store, version: IndexVersion) -> dict[str, NDArray[Any]] | None:
    """None if the file is lost or damaged."""
    try:
        content = store.get(version.file)
    except NotFoundError:
        return None
    if hashlib.sha256(content).hexdigest() != version.digest:
        return None
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)
