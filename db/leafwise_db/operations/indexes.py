"""Activating an index, rolling back, re-indexing, and studying outline features."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.library import activations, indexes, regions, revisions
from leafwise_db.schema.tables import IndexVersion, Job
from leafwise_db.state import Transaction


@dataclass(frozen=True)
class ReindexOrder:
    everything: bool = False
    features: Sequence[str] | None = None  # empty for all of them, None for the same as before
    study: str | None = None
    model: str | None = None
    held_sets: Collection[int] = ()
    held_contributions: bool = False


def activate(tx: Transaction, caller: Caller, index_id: int) -> IndexVersion:
    """From now on this index's own leaves answer, and no others."""
    revisions.lock(tx)
    index = indexes.get(tx, index_id)
    caller.require_region(index.region_id)
    former = None if index.active else indexes.active(tx, index.region_id)
    with audit_log.entry(tx, caller, "Activate an index", index, former):
        indexes.activate(tx, index)
    return index


def roll_back(
    tx: Transaction, caller: Caller, slug: str | None, seen: int | None = None
) -> IndexVersion:
    """Returns the index that answers now. `seen` is the one that the admin means to leave."""
    revisions.lock(tx)
    region_id = regions.own(tx, caller, slug)
    step = activations.previous(tx, region_id)
    earlier = indexes.get(tx, step.index_id) if step and step.index_id else None
    rows = (earlier, indexes.active(tx, region_id))
    with audit_log.entry(tx, caller, "Go back to the index before", *rows, region=slug):
        return indexes.roll_back(tx, region_id, seen)


def reindex(tx: Transaction, caller: Caller, slug: str | None, order: ReindexOrder) -> Job:
    job = indexes.queue_reindex(tx, regions.own(tx, caller, slug), **asdict(order))
    title = "Move the library to another model" if order.model else "Re-index the library"
    audit_log.record(tx, caller, title, job, region=slug, study=order.study, model=order.model)
    return job


def study(tx: Transaction, caller: Caller, slug: str | None) -> Job:
    job = indexes.queue_study(tx, regions.own(tx, caller, slug))
    audit_log.record(tx, caller, "Study which outline features matter", job, region=slug)
    return job
