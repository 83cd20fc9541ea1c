"""Which part of a plant each specimen shows."""

from collections.abc import Collection

import numpy as np
from sqlalchemy import select

from leafwise.models.descriptor import KIND, Kind
from leafwise.photos.organs import ORGANS
from leafwise_db.schema.tables import Descriptor, Specimen
from leafwise_db.state import Transaction


def of_specimens(tx: Transaction, ids: Collection[int]) -> dict[int, str]:
    """The organ that was stated; else `leaf` if its newest descriptor traced one; else `auto`."""
    rows = tx.execute(
        select(Specimen.id, Specimen.provenance, Descriptor.vector)
        .join(Descriptor)
        .where(Specimen.id.in_(ids))
        .order_by(Descriptor.id)
    )
    organs = dict.fromkeys(ids, "auto")
    for specimen_id, provenance, vector in rows:
        stated = provenance.get("organ")
        is_whole = np.frombuffer(vector, "<f2")[KIND] in (Kind.UNTRACED, Kind.CLUTTERED)
        organs[specimen_id] = stated if stated in ORGANS[1:] else "auto" if is_whole else "leaf"
    return organs
