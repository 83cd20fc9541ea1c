"""Deleting from the store, which cannot take part in a database transaction."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete, select

from leafwise.errors import UnavailableError
from leafwise_db.columns import now
from leafwise_db.state import State, Transaction
from leafwise_db.tables import Trash

_BATCH = 500


def discard(tx: Transaction, path: str) -> None:
    """Delete a path right after the commit, and again later.

    The second pass covers a store that was down, and a worker that was still writing there.
    """
    discard_later(tx, path, timedelta(seconds=2 * tx.state.settings.lease_seconds))
    tx.after_commit.append(lambda: try_delete(tx.state, path))


def discard_later(tx: Transaction, path: str, delay: timedelta) -> None:
    tx.add(Trash(path=path, due_at=now() + delay))


def keep(tx: Transaction, path: str) -> None:
    tx.execute(delete(Trash).where(Trash.path == path))


def try_delete(state: State, path: str) -> None:
    with suppress(UnavailableError):
        state.store.delete(path)


def empty(state: State) -> None:
    with state.read() as tx:
        due = tx.scalars(select(Trash).where(Trash.due_at <= now()).limit(_BATCH)).all()
    for entry in due:
        state.store.delete(entry.path)
    if due:
        with state.write() as tx:
            tx.execute(delete(Trash).where(Trash.id.in_([entry.id for entry in due])))
