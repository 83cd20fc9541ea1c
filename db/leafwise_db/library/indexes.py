"""Index versions: which one serves a region, what each holds, and pruning old ones."""

from collections.abc import Collection, Iterable
from itertools import groupby

from sqlalchemy import bindparam, delete, insert, select

from leafwise.errors import NotFoundError
from leafwise_db import paging
from leafwise_db.jobs import queues
from leafwise_db.library import activations, packs
from leafwise_db.schema.tables import GLOBAL, Activation, IndexVersion, Install, MemberRun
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


def prune(tx: Transaction, region_id: int, keep: int) -> None:
    """Keep the newest inactive indexes, and however old it is, the one that a rollback needs."""
    inactive = select(IndexVersion).filter_by(region_id=region_id, active=False)
    step = activations.previous(tx, region_id)
    needed = step.index_id if step and keep else None
    old = tx.scalars(inactive.order_by(IndexVersion.id.desc()).offset(keep))
    pruned = [index for index in old if index.id != needed]
    activations.forget(tx, region_id, [index.id for index in pruned])
    _delete(tx, pruned)


def drop_earlier_of_job(tx: Transaction, region_id: int, latest: Collection[IndexVersion]) -> None:
    """A job that activates indexes as it goes leaves only its last, so one rollback undoes it."""
    inactive = tx.scalars(select(IndexVersion).filter_by(region_id=region_id, active=False))
    origins = [each.origin for each in latest]
    earlier = [each for each in inactive if each.origin in origins and each not in latest]
    tx.execute(delete(Activation).where(Activation.index_id.in_([each.id for each in earlier])))
    _delete(tx, earlier)


def drop_all(tx: Transaction, region_id: int) -> None:
    packs.turn_off(tx, region_id)
    queues.drop_once(tx, "refit", region_id)
    activations.forget(tx, region_id)
    _delete(tx, tx.scalars(select(IndexVersion).filter_by(region_id=region_id)).all())


def _delete(tx: Transaction, indexes: Iterable[IndexVersion]) -> None:
    for index in indexes:
        trash.discard(tx, index.file)
        tx.delete(index)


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


def note(index: IndexVersion) -> str | None:
    """What its fit could not do, if its model ships with no weights."""
    return (index.origin or {}).get("note")
