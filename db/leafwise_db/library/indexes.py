"""Index versions: which one answers in each region, holding back, rolling back and pruning.

Workers add new specimens to whatever index is active. So keeping an index from answering also
means keeping its new specimens out: they become `held`, until an index with them is activated.
"""

import zlib
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from itertools import islice

from sqlalchemy import bindparam, select, update

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise_db import paging
from leafwise_db.jobs import queues
from leafwise_db.library import descriptors, revisions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import GLOBAL, IndexVersion, Install, Job, Specimen
from leafwise_db.state import Transaction
from leafwise_db.storage import trash

_SERVING = (
    select(IndexVersion)
    .where(IndexVersion.active, IndexVersion.region_id.in_([GLOBAL, bindparam("region")]))
    .order_by(IndexVersion.region_id.desc())
    .limit(1)
)
_POSITION = select(Install.revision, _SERVING.with_only_columns(IndexVersion.id).scalar_subquery())


def pack(specimen_ids: Iterable[int]) -> bytes:
    """An index's members: decimal ids with spaces between, deflated."""
    return zlib.compress(" ".join(map(str, sorted(specimen_ids))).encode())


def member_ids(index: IndexVersion) -> set[int]:
    return set(map(int, zlib.decompress(index.members).split()))


def get(tx: Transaction, index_id: int) -> IndexVersion:
    index = tx.get(IndexVersion, index_id)
    if index is None:
        raise NotFoundError(f"There is no index {index_id}; it may have been pruned.")
    return index


def active(tx: Transaction, region_id: int) -> IndexVersion | None:
    return tx.scalar(select(IndexVersion).filter_by(region_id=region_id, active=True))


def serving(tx: Transaction, region_id: int) -> IndexVersion | None:
    """A region's own index or, until it has one, the global library's."""
    return tx.scalar(_SERVING, {"region": region_id})


def position(tx: Transaction, region_id: int) -> tuple[int, int | None]:
    """The library's revision and the id of `serving`. Every identification asks, so it is lean."""
    revision, index_id = tx.connection().execute(_POSITION, {"region": region_id}).one()
    return revision, index_id


def require_serving(tx: Transaction, region_id: int) -> IndexVersion:
    index = serving(tx, region_id)
    if index is None:
        raise NotFoundError("There is no index yet. Import a leaf set first.", "empty_library")
    return index


def _own(tx: Transaction, region_id: int, state: str) -> set[int]:
    return set(tx.scalars(select(Specimen.id).filter_by(region_id=region_id, state=state)))


def _set_state(tx: Transaction, ids: Collection[int], state: str) -> None:
    rest = iter(ids)
    while batch := list(islice(rest, 10_000)):  # a statement takes only so many values
        revisions.change(tx, Specimen.id.in_(batch), state=state)


def hold(tx: Transaction, region_id: int, specimen_ids: Collection[int]) -> int:
    """Keep a region's own specimens among these from answering. Returns how many."""
    revisions.lock(tx)
    held = _own(tx, region_id, "live").intersection(specimen_ids)
    _set_state(tx, held, "held")
    return len(held)


def activate(tx: Transaction, index: IndexVersion) -> None:
    """Let an index answer. Going back to an older one holds the leaves that came after it."""
    revisions.lock(tx)
    current = active(tx, index.region_id)
    members = member_ids(index)
    if current is not None and current is not index:
        if index.id < current.id:
            hold(tx, index.region_id, _own(tx, index.region_id, "live") - members)
        if index.extractor != current.extractor and descriptors.outdated(
            tx, index.extractor, embeds=False
        ):
            queues.add_once(tx, "reindex", GLOBAL, timedelta())  # for leaves that came meanwhile
        current.active = False
        tx.flush()
    _set_state(tx, _own(tx, index.region_id, "held") & members, "live")
    index.active, index.activated_at = True, now()
    if index.region_id == GLOBAL:
        revisions.request_refit(tx, revisions.fitted_regions(tx))


def deactivate(tx: Transaction, region_id: int) -> None:
    """Let the global index answer in a region again."""
    tx.execute(update(IndexVersion).filter_by(region_id=region_id).values(active=False))


def roll_back(tx: Transaction, region_id: int) -> IndexVersion:
    """Before a region's first index, the global one answered there."""
    revisions.lock(tx)
    current = active(tx, region_id)
    earlier = select(IndexVersion).where(
        IndexVersion.region_id == region_id,
        IndexVersion.id < (current.id if current else 0),
        IndexVersion.activated_at.is_not(None),
    )
    previous = tx.scalar(earlier.order_by(IndexVersion.id.desc()).limit(1))
    if previous is None and current is not None and region_id != GLOBAL:
        hold(tx, region_id, _own(tx, region_id, "live"))
        deactivate(tx, region_id)
        return require_serving(tx, region_id)
    if previous is None:
        raise ConflictError("There is no earlier index to go back to.", "no_earlier_index")
    activate(tx, previous)
    return previous


def prune(tx: Transaction, region_id: int, keep: int) -> None:
    inactive = select(IndexVersion).filter_by(region_id=region_id, active=False)
    for index in tx.scalars(inactive.order_by(IndexVersion.id.desc()).offset(keep)).all():
        _delete(tx, index)


def drop_all(tx: Transaction, region_id: int) -> None:
    queues.drop_once(tx, "refit", region_id)
    for index in tx.scalars(select(IndexVersion).filter_by(region_id=region_id)).all():
        _delete(tx, index)


def _delete(tx: Transaction, index: IndexVersion) -> None:
    trash.discard(tx, index.file)
    tx.delete(index)


def queue_reindex(
    tx: Transaction,
    region_id: int,
    *,
    everything: bool = False,
    features: Sequence[str] | None = None,
    study: str | None = None,
    model: str | None = None,
) -> Job:
    """`features` names the outline features to fit on: none for all, None for as before."""
    if model is not None and region_id != GLOBAL:
        raise InputError("A model serves the whole library, so name no region with it.")
    if study is not None:
        job = queues.get(tx, study)
        if job.kind != "study" or job.state != "done" or job.report is None:
            raise InputError("That job is not a finished study. Run a study first.", "not_a_study")
        features = job.report["selected"]
    chosen = None if features is None else list(features)
    payload = {"everything": everything, "features": chosen, "model": model}
    return queues.add(tx, "reindex", queues.BATCH, region_id=region_id, payload=payload)


def queue_study(tx: Transaction, region_id: int) -> Job:
    return queues.add(tx, "study", queues.BATCH, region_id=region_id)


def listing(
    tx: Transaction, window: paging.Window, region_ids: Iterable[int] | None = None
) -> paging.Page[IndexVersion]:
    query = select(IndexVersion)
    if region_ids is not None:
        query = query.where(IndexVersion.region_id.in_(region_ids))
    return paging.page(tx, query, window, IndexVersion.id, descending=True)


def status(index: IndexVersion) -> str:
    if index.active:
        return "active"
    return "retired" if index.activated_at or not index.check["worse"] else "held_back"
