"""Which models a library is on. Each is named by its version, as indexes and descriptors are."""

from sqlalchemy import select

from leafwise_db.jobs import payloads, queues
from leafwise_db.schema.tables import Descriptor, IndexVersion, Install, Job, Pack
from leafwise_db.state import Transaction

_ACTIVE = select(IndexVersion.model).where(IndexVersion.active).order_by(IndexVersion.region_id)


def current(tx: Transaction) -> str | None:
    """That of the global library's index, or else of a region's, or else the recorded one.

    None only until a worker or a command has first opened the install.
    """
    return tx.scalar(_ACTIVE.limit(1)) or tx.scalar(select(Install.model))


def is_fixed(tx: Transaction) -> bool:
    """Whether it takes a re-index to change the model: there is an index, or a described photo."""
    return bool(tx.scalar(select(_ACTIVE.exists() | select(Descriptor.id).exists())))


def in_use(tx: Transaction) -> list[str]:
    """Those that a new specimen needs: the current one, other active ones, those of re-indexes."""
    versions = [current(tx), *tx.scalars(_ACTIVE), *_under_way(tx, "reindex")]
    return list(dict.fromkeys(filter(None, versions)))


def _under_way(tx: Transaction, kind: str) -> list[str]:
    jobs = select(Job).where(Job.kind == kind, Job.state.not_in(queues.FINAL))
    return [version for job in tx.scalars(jobs) if (version := payloads.ByModel.of(job).version)]


def kept(tx: Transaction) -> set[str]:
    """Those in use, and those of the indexes that can be gone back to."""
    return {*in_use(tx), *tx.scalars(select(IndexVersion.model))}


def packed(tx: Transaction) -> set[str]:
    """Those that packs are built from, which may not be the library's own."""
    return {*filter(None, tx.scalars(select(Pack.model))), *_under_way(tx, "pack")}
