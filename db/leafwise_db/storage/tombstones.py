"""What was deleted or revoked, kept apart from the database so that a restore cannot undo it.

A tombstone is a keyed hash of an event and of the id of the thing that it ended. The ids are
random, the hash's key stays in the database, and no tombstone is made of a sender.

    marks/TOKEN     empty; left by a backup, which so recognises the folder that has all after it
    events/TOKEN    the tombstones of one transaction, one a line
    copies/TOKEN    where a restore has copied the folder to, and then the marks that it had
"""

import hmac
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from sqlalchemy import delete, select

from leafwise.errors import NotFoundError, UnavailableError
from leafwise_db.schema.tables import Install, PendingTombstones
from leafwise_db.state import State, Transaction
from leafwise_db.storage.store import Store

# `erased`: it went with all else of its sender. `replaced` is said of a key's secret.
Event = Literal["deleted", "erased", "revoked", "replaced"]


def of(tx: Transaction, event: Event, ids: Iterable[object]) -> list[str]:
    key = tx.execute(select(Install.link_secret)).scalar_one().encode()
    return [hmac.digest(key, f"tombstone {event} {id_}".encode(), "sha256").hex() for id_ in ids]


def add(tx: Transaction, event: Event, ids: Iterable[object]) -> None:
    """They wait in the database until they are written, so a store that is down delays no one."""
    if stones := sorted(of(tx, event, ids)):
        tx.add(PendingTombstones(token=secrets.token_hex(16), digests=stones))
        tx.after_commit.append(lambda: write_pending(tx.state))


def write_pending(state: State) -> None:
    """What cannot be written now is left for the sweeper."""
    with suppress(UnavailableError):
        with state.read() as tx:
            pending = tx.scalars(select(PendingTombstones)).all()
        for each in pending:
            state.tombstones.put(f"events/{each.token}", "\n".join(each.digests).encode())
            with state.write() as tx:
                tx.execute(delete(PendingTombstones).filter_by(token=each.token))


def leave_mark(state: State) -> str:
    token = secrets.token_hex(16)
    state.tombstones.prepare()
    state.tombstones.put(f"marks/{token}", b"")
    return token


def has_mark(folder: Store, token: str) -> bool:
    with suppress(NotFoundError, UnavailableError):
        return folder.get(f"marks/{token}") == b""
    return False


def read(folder: Store) -> set[str]:
    return {line for path, _ in folder.walk("events") for line in folder.get(path).decode().split()}


def copy(source: Store, target: Store) -> None:
    """The marks go last, so that a copy which broke off is not taken for a whole one."""
    for part in ("events", "marks"):
        present = {path for path, _ in target.walk(part)}
        for path in {path for path, _ in source.walk(part)} - present:
            target.put(path, source.get(path))


def note_copy(source: Store, place: str) -> None:
    """The install may live on there, and then this folder no longer has all of its tombstones."""
    with suppress(UnavailableError):  # an old disk may be mounted read-only
        marks = (path.removeprefix("marks/") for path, _ in source.walk("marks"))
        source.put(f"copies/{secrets.token_hex(16)}", "\n".join([place, *marks]).encode())


def copies(folder: Store, token: str) -> set[str]:
    """The places that it has been copied to since this mark was left."""
    notes = (folder.get(path).decode().split("\n") for path, _ in folder.walk("copies"))
    return {place for place, *marks in notes if token in marks}
