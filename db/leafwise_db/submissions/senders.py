"""One person's data: finding whose it is, and counting it."""

import re
from collections.abc import Collection
from dataclasses import astuple, dataclass

from sqlalchemy import func, select

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise_db.access.keys import PUBLIC_ROLES, Caller
from leafwise_db.schema.tables import Contribution, Job, Key, Observation
from leafwise_db.state import Transaction


@dataclass(frozen=True)
class Counts:
    identifications: int
    contributions: int
    observations: int

    @property
    def total(self) -> int:
        return sum(astuple(self))


def count(tx: Transaction, senders: Collection[str]) -> Counts:
    asked = select(func.count()).where(Job.sender.in_(senders), Job.kind == "identify")
    given = select(func.count()).where(Contribution.sender.in_(senders))
    observed = select(func.count()).where(Observation.sender.in_(senders))
    return Counts(
        tx.execute(asked).scalar_one(),
        tx.execute(given).scalar_one(),
        tx.execute(observed).scalar_one(),
    )


def observations(tx: Transaction, senders: Collection[str]) -> list[Observation]:
    """Oldest first."""
    own = select(Observation).where(Observation.sender.in_(senders))
    return list(tx.scalars(own.order_by(Observation.created_at, Observation.id)))


def things(tx: Transaction, senders: Collection[str] | None = None) -> list[tuple[str, str]]:
    """The id and the sender of each identification, contribution and observation."""
    found: list[tuple[str, str]] = []
    for table in (Job, Contribution, Observation):
        query = select(table.id, table.sender)
        if table is Job:
            query = query.where(Job.kind == "identify")
        if senders is not None:
            query = query.where(table.sender.in_(senders))
        found += [(id_, sender) for id_, sender in tx.execute(query) if sender]
    return found


def with_data(tx: Transaction, senders: Collection[str]) -> list[str]:
    return [each for each in senders if count(tx, [each]).total]


def find(tx: Transaction, given: str) -> list[str]:
    """The senders that a text names: themselves, or by the id of something that they sent."""
    tokens = re.findall(r"\b[0-9a-f]{32}\b", given.lower())
    if not tokens:
        raise InputError(
            "Give the reference that the person's app shows, or the id of an identification, "
            "contribution or observation of theirs.",
            "invalid_reference",
        )
    senders = sorted({_sender_of(tx, token) or token for token in tokens})
    apps = tx.scalars(select(Key.id).where(Key.role.in_(PUBLIC_ROLES)))
    if any(Caller(key_id, "app").sender in senders for key_id in apps.all()):
        raise ConflictError(
            "This came without a client id, so its sender stands for many people. Withdraw what "
            "is theirs one by one.",
            "anonymous_sender",
        )
    if not count(tx, senders).total:
        raise NotFoundError("Nothing is stored under this reference.", "unknown_sender")
    return senders


def _sender_of(tx: Transaction, id_: str) -> str | None:
    # A contribution first: its job may be that of the admin who made it of an observation.
    for table in (Contribution, Observation, Job):
        if sender := tx.scalar(select(table.sender).where(table.id == id_)):
            return sender
    return None
