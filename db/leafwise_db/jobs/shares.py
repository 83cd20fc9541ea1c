"""Sharing the workers, and the room to wait for them, among those who ask.

An app's key is public and a client id can be made up, so shares nest: keys, the addresses that use
a key, and the clients at an address.
"""

import hashlib
import math
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sqlalchemy import bindparam, distinct, func, select

from leafwise.errors import BusyError
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues
from leafwise_db.schema.tables import Job
from leafwise_db.state import Transaction

MAX_PHOTOS = 5

# Where the request in hand came from.
address: ContextVar[str] = ContextVar("address", default="")

# Past a limit lie four reserves, each this share of it, for those who hold little.
_RESERVES = 4
_RESERVE = 1 / 8
_LITTLE = 1 / 32


@dataclass(frozen=True)
class Claimant:
    key: int
    origin: int  # stands for the key and the address together
    sender: str
    is_admin: bool

    @classmethod
    def of(cls, caller: Caller) -> Self:
        # Three bytes are too few to recover the address from, and enough that few share them.
        origin = hashlib.sha256(f"{caller.key_id} {address.get()}".encode()).digest()[:3]
        return cls(
            caller.key_id or 0, int.from_bytes(origin), caller.sender, caller.role == "admin"
        )


class Held(NamedTuple):
    """How much of something is taken: in all, and by a claimant's key, address and client."""

    total: int
    key: int
    origin: int
    client: int


def has_room(claimant: Claimant, held: Held, limit: int, largest: int = 1) -> bool:
    """Below the limit there is room for all. Past it, room is kept for those who hold little.

    A claimant may use one reserve for each of its client, address and key that holds little, and
    an admin one more. So whoever fills the room leaves some to others. `largest` is the most that
    one request can take.
    """
    little = _LITTLE * limit
    reserves = sum(each < little for each in (held.client, held.origin, held.key))
    reserves += claimant.is_admin and reserves > 0
    return held.total < limit + reserves * (math.ceil(_RESERVE * limit) + largest - 1)


def most_held(limit: int) -> int:
    """The most that can be held in all, with the reserves, if each request takes one place."""
    return limit + _RESERVES * math.ceil(_RESERVE * limit)


_WAITS = Job.state == "queued"
_SAME_KEY = Job.key_id == bindparam("key")
_SAME_ORIGIN = _SAME_KEY & (Job.origin == bindparam("origin"))
_SAME_CLIENT = _SAME_ORIGIN & (Job.sender == bindparam("sender"))
# Built once, as it runs for every upload.
_STANDING = select(
    *(
        func.coalesce(func.sum(Job.photos).filter(_WAITS, *whose), 0)
        for whose in ((), (_SAME_KEY,), (_SAME_ORIGIN,), (_SAME_CLIENT,))
    ),
    func.coalesce(func.max(Job.turn).filter(_SAME_CLIENT), func.min(Job.turn), 0),
    func.count(distinct(Job.origin)).filter(_SAME_KEY, ~_SAME_ORIGIN),
    func.count(distinct(Job.sender)).filter(_SAME_ORIGIN, ~_SAME_CLIENT),
).where(Job.state.in_(("queued", "running")), Job.queue == queues.PHOTOS)
_ONE_AT_A_TIME = select(func.pg_advisory_xact_lock(bindparam("origin")))


def next_turn(tx: Transaction, claimant: Claimant, photos: int) -> int:
    """The place in line of a request for so many photos. Raises if there is no room for it.

    This is self-clocked fair queueing. A request follows its client's last or, if there is none,
    the head of the line, by a step for each photo. The step grows with the others who are using
    its key and its address, so that all of them together advance about as one.
    """
    who = {"key": claimant.key, "origin": claimant.origin, "sender": claimant.sender}
    *held, follows, origins, clients = map(int, tx.connection().execute(_STANDING, who).one())
    limit = tx.state.settings.max_queued
    if not has_room(claimant, Held(*held), limit, MAX_PHOTOS):
        raise BusyError(
            f"{held[0]} photos are already waiting. Send this one again shortly.", "queue_full", 10
        )
    return follows + photos * max(1, origins) * max(1, clients)


def take_turn(tx: Transaction, claimant: Claimant, photos: int) -> dict[str, Any]:
    """The columns that put a new job in line."""
    if not tx.state.is_sqlite:
        # Or requests that are sent together would all get the same turn.
        tx.connection().execute(_ONE_AT_A_TIME, {"origin": claimant.origin})
    return {
        "turn": next_turn(tx, claimant, photos),
        "photos": photos,
        "key_id": claimant.key,
        "origin": claimant.origin,
        "sender": claimant.sender,
    }
