"""Specimens whose labels the library contradicts, as a search for wrong labels found them."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import contains_eager

from leafwise.errors import ConflictError
from leafwise_db import paging
from leafwise_db.library import revisions
from leafwise_db.schema.tables import Specimen, Suspect
from leafwise_db.state import Transaction

_EXAMINABLE = Specimen.stage == "filed"
_CURRENT = select(Suspect).join(Specimen).where(Suspect.species_id == Specimen.species_id)


def examinable(tx: Transaction, *which: ColumnElement[bool]) -> dict[int, list[int]]:
    """The specimens' ids, by their region."""
    found: dict[int, list[int]] = {}
    query = select(Specimen.region_id, Specimen.id).where(_EXAMINABLE, *which)
    for region_id, specimen_id in tx.execute(query):
        found.setdefault(region_id, []).append(specimen_id)
    return found


def record(tx: Transaction, examined: Collection[int], found: Iterable[Suspect]) -> int:
    """Replace the findings on these specimens, except on the kept. Returns how many stand."""
    revisions.lock(tx)
    kept = set(tx.scalars(_CURRENT.where(Suspect.kept).with_only_columns(Suspect.specimen_id)))
    for earlier in tx.scalars(select(Suspect)).all():
        if earlier.specimen_id in examined and earlier.specimen_id not in kept:
            tx.delete(earlier)
    tx.flush()
    # Some may have been withdrawn while the audit ran.
    passed_over = kept.union(tx.scalars(select(Specimen.id).filter_by(stage="withdrawn")))
    standing = [each for each in found if each.specimen_id not in passed_over]
    tx.add_all(standing)
    return len(standing)


def listing(
    tx: Transaction, window: paging.Window, region_ids: Iterable[int] | None = None
) -> paging.Page[Suspect]:
    """Those that nobody has relabelled, removed or kept, the most doubtful first."""
    query = _CURRENT.where(~Suspect.kept, _EXAMINABLE).options(contains_eager(Suspect.specimen))
    if region_ids is not None:
        query = query.where(Specimen.region_id.in_(region_ids))
    return paging.page(tx, query, window, Suspect.doubt, Suspect.specimen_id, descending=True)


def get(tx: Transaction, specimen_id: int) -> Suspect:
    suspect = tx.scalar(_CURRENT.where(Specimen.id == specimen_id))
    if suspect is None:
        raise ConflictError(f"No audit doubts the label of specimen {specimen_id}.", "not_suspect")
    return suspect
