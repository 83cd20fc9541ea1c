"""Which models a library is on. Each is named by its version, as indexes and descriptors are."""

from sqlalchemy import select

from leafwise_db.jobs import queues
from leafwise_db.schema.tables import IndexVersion, Job
from leafwise_db.state import Transaction

_ACTIVE = select(IndexVersion.extractor).where(IndexVersion.active).order_by(IndexVersion.region_id)


def current(tx: Transaction) -> str | None:
    """That of the global library's index, or else of a region's. None before the first index."""
    return tx.scalar(_ACTIVE.limit(1))


def in_use(tx: Transaction) -> list[str]:
    """Those that a new specimen needs: of active indexes, then of re-indexes under way."""
    under_way = select(Job.payload).where(Job.kind == "reindex", Job.state.not_in(queues.FINAL))
    moves = (payload["version"] for payload in tx.scalars(under_way) if "version" in payload)
    return list(dict.fromkeys([*tx.scalars(_ACTIVE), *moves]))


def kept(tx: Transaction) -> set[str]:
    """Those in use, and those of the indexes that can be gone back to."""
    return {*in_use(tx), *tx.scalars(select(IndexVersion.extractor))}
