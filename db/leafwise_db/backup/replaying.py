"""Doing again, to a restored database, the deletions and revocations made since its backup."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from sqlalchemy import select

from leafwise_db.access.keys import Caller
from leafwise_db.operations import contributions, erasure, keys, observations
from leafwise_db.schema.tables import Contribution, Job, Key, Observation
from leafwise_db.state import Transaction
from leafwise_db.storage import tombstones
from leafwise_db.submissions import identifications, senders

Id = TypeVar("Id", int, str)

_RESTORER = Caller(None, "admin", action="leafwise restore")


@dataclass
class Replayed:
    erased: int = 0  # senders
    deleted: int = 0  # single identifications, contributions and observations
    revoked_keys: list[int] = field(default_factory=list)
    # Their secrets were replaced after the backup. They now have one that nobody knows.
    keys_to_rotate: list[int] = field(default_factory=list)


def replay(tx: Transaction, stones: set[str]) -> Replayed:
    def ended(event: tombstones.Event, ids: Iterable[Id]) -> list[Id]:
        ids = list(ids)
        hashed = zip(ids, tombstones.of(tx, event, ids), strict=True)
        return [id_ for id_, stone in hashed if stone in stones]

    done = Replayed()
    # A backup that has one of the things that were erased is older than that erasure, and so is
    # all else that it has of their sender.
    sender_of = dict(senders.things(tx))
    for sender in {sender_of[id_] for id_ in ended("erased", sender_of)}:
        erasure.erase(tx, _RESTORER, [sender])
        done.erased += 1
    for id_ in ended("deleted", tx.scalars(select(Observation.id))):
        observations.withdraw(tx, _RESTORER, id_)
        done.deleted += 1
    standing = select(Contribution.id).where(Contribution.status != "withdrawn")
    for id_ in ended("deleted", tx.scalars(standing)):
        contributions.withdraw(tx, _RESTORER, id_)
        done.deleted += 1
    for id_ in ended("deleted", tx.scalars(select(Job.id).filter_by(kind="identify"))):
        identifications.delete_all(tx, Job.id == id_)
        done.deleted += 1
    for key in tx.scalars(select(Key).where(Key.revoked_at.is_(None)).order_by(Key.id)).all():
        if ended("revoked", [keys.lasting_name(key)]):
            done.revoked_keys.append(keys.revoke(tx, _RESTORER, key.id).id)
        elif ended("replaced", [key.digest]):
            done.keys_to_rotate.append(keys.rotate(tx, _RESTORER, key.id)[0].id)
    return done
