"""Index versions: which one serves a region, what each holds, pruning, and orders for new ones."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from sqlalchemy import bindparam, insert, select

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise_db import paging
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import activations, packs, revisions
from leafwise_db.schema.tables import GLOBAL, IndexVersion, Install, Job, LeafSet, MemberRun
from leafwise_db.state import Transaction
from leafwise_db.storage import trash

_SERVING = (
    select(IndexVersion)
    .where(IndexVersion.active, IndexVersion.region_id.in_([GLOBAL, bindparam("region")]))
    .order_by(IndexVersion.region_id.desc())
    .limit(1)
)
_POSITION = select(Install.revision, _SERVING.with_only_columns(IndexVersion.id).scalar_subquery())


def add(tx: Transaction, index: IndexVersion, specimen_ids: Iterable[int]) -> None:
    tx.add(index)
    tx.flush()
    numbered = enumerate(sorted(specimen_ids))
    runs = [list(run) for _, run in groupby(numbered, key=lambda pair: pair[1] - pair[0])]
    rows = [{"index_id": index.id, "first_id": run[0][1], "last_id": run[-1][1]} for run in runs]
    if rows:
        tx.execute(insert(MemberRun), rows)


def member_ids(tx: Transaction, index_id: int) -> set[int]:
    runs = tx.execute(select(MemberRun.first_id, MemberRun.last_id).filter_by(index_id=index_id))
    return {id_ for first, last in runs for id_ in range(first, last + 1)}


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


def activate(tx: Transaction, index: IndexVersion) -> None:
    """An admin's choice: from now on this index's own leaves answer, and no others."""
    revisions.lock(tx)
    tx.refresh(index)
    if not index.active:
        activations.activate(tx, index.region_id, index)


def roll_back(tx: Transaction, region_id: int, seen: int | None = None) -> IndexVersion:
    """Returns the index that serves now. `seen` is the one that the admin means to leave."""
    revisions.lock(tx)
    if seen not in (None, current := position(tx, region_id)[1]):
        raise ConflictError(
            f"Index {current} has become active meanwhile. Nothing was changed.", "index_changed"
        )
    activations.roll_back(tx, region_id)
    return require_serving(tx, region_id)


def prune(tx: Transaction, region_id: int, keep: int) -> None:
    """Keep the newest inactive indexes, and however old it is, the one that a rollback needs."""
    inactive = select(IndexVersion).filter_by(region_id=region_id, active=False)
    step = activations.previous(tx, region_id)
    needed = step.index_id if step and keep else None
    old = tx.scalars(inactive.order_by(IndexVersion.id.desc()).offset(keep))
    pruned = [index for index in old if index.id != needed]
    activations.forget(tx, region_id, [index.id for index in pruned])
    _delete(tx, pruned)


def drop_all(tx: Transaction, region_id: int) -> None:
    packs.turn_off(tx, region_id)
    queues.drop_once(tx, "refit", region_id)
    activations.forget(tx, region_id)
    _delete(tx, tx.scalars(select(IndexVersion).filter_by(region_id=region_id)).all())


def _delete(tx: Transaction, indexes: Iterable[IndexVersion]) -> None:
    for index in indexes:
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
    held_sets: Collection[int] = (),
    held_contributions: bool = False,
) -> Job:
    """`features` names the outline features to fit on: none for all, None for as before.

    Held leaves stay out, but for those named here, which are checked again.
    """
    own_sets = tx.scalars(select(LeafSet.id).filter_by(region_id=region_id))
    if strangers := set(held_sets).difference(own_sets):
        raise InputError(f"The region has no leaf set {min(strangers)}.", "unknown_leaf_set")
    if model is not None and region_id != GLOBAL:
        raise InputError("A model serves the whole library, so name no region with it.")
    if study is not None:
        job = queues.get(tx, study)
        if job.kind != "study" or job.state != "done" or job.report is None:
            raise InputError("That job is not a finished study. Run a study first.", "not_a_study")
        features = job.report["selected"]
    payload = payloads.Reindex(
        everything=everything,
        features=None if features is None else list(features),
        model=model,
        held_sets=list(held_sets),
        held_contributions=held_contributions,
    )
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
