"""An index in the store: an .npz of plain arrays, checked against the digest in its row."""

import hashlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.errors import InputError, NotFoundError
from leafwise.features import OUTLINE_CLASSES, feature_names
from leafwise.index.fitted import Index
from leafwise_db.jobs import queues
from leafwise_db.schema.tables import IndexVersion
from leafwise_db.storage.store import Store

OUTLINE_NAMES = feature_names(OUTLINE_CLASSES)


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


def columns(names: Sequence[str] | None) -> list[int] | None:
    """An index's row names its outline features, and a fit takes them as columns."""
    if not names:
        return None
    if unknown := sorted(set(names) - set(OUTLINE_NAMES)):
        raise InputError(
            f"These are not outline features: {', '.join(unknown[:5])}. Take names from a study.",
            "unknown_feature",
        )
    return sorted({OUTLINE_NAMES.index(name) for name in names})
