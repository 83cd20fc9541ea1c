"""All the observations of one person, for their export and their erasure."""

from collections.abc import Collection

from sqlalchemy import func, select

from leafwise_db.library import revisions
from leafwise_db.observations import records
from leafwise_db.observations.records import photo_paths as photo_paths
from leafwise_db.schema.tables import Observation
from leafwise_db.state import Transaction


def sent_by(tx: Transaction, senders: Collection[str]) -> list[Observation]:
    """Oldest first."""
    own = select(Observation).where(Observation.sender.in_(senders))
    return list(tx.scalars(own.order_by(Observation.created_at, Observation.id)))


def count(tx: Transaction, senders: Collection[str]) -> int:
    return tx.execute(select(func.count()).where(Observation.sender.in_(senders))).scalar_one()


def erase(tx: Transaction, senders: Collection[str]) -> None:
    """Their rows, their photos, and the specimens made of them."""
    revisions.lock(tx)
    for observation in sent_by(tx, senders):
        records.withdraw(tx, observation)
    tx.flush()
