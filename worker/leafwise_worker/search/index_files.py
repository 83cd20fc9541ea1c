"""An index in the store: an .npz of plain arrays, checked against the digest in its row."""

import hashlib
import io
from collections.abc import Sequence

import numpy as np

from leafwise.errors import InputError, NotFoundError
from leafwise.features import OUTLINE_CLASSES, feature_names
from leafwise.index.fitted import Index, OutdatedIndexError
from leafwise.models.catalogue import Model
from leafwise_db.jobs import queues
from leafwise_db.schema.tables import IndexVersion
from leafwise_db.storage.store import Store
from leafwise_worker.search.matrix import Matrices

OUTLINE_NAMES = feature_names(OUTLINE_CLASSES)


def write(store: Store, index: Index) -> tuple[str, str]:
    """Returns the file's path and digest."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **index.to_arrays())
    path = f"indexes/{queues.new_id()}.npz"
    store.put(path, buffer.getvalue())
    return path, hashlib.sha256(buffer.getbuffer()).hexdigest()


def read(store: Store, version: IndexVersion, model: Model, matrices: Matrices) -> Index | None:
    """The index without its names. None if the file is lost, damaged or of an earlier release."""
    try:
        content = store.get(version.file)
    except NotFoundError:
        return None
    if hashlib.sha256(content).hexdigest() != version.digest:
        return None
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        arrays = dict(file)
    try:
        return Index.from_arrays(arrays, model, matrices.of(model).holding(arrays["rows"]))
    except OutdatedIndexError:
        return None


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
