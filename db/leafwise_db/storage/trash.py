"""Deleting from the store, which cannot take part in a database transaction."""

import secrets
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, select, update

from leafwise.errors import UnavailableError
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Trash, TrashHold
from leafwise_db.state import State, Transaction

_ADD = insert(Trash).inline()
_BATCH = 100
_VALUES_A_STATEMENT = 10_000
RETRY_AFTER = timedelta(seconds=30)

_HOLD_FOR = timedelta(minutes=2)  # unless its holder renews it
_HELD_UNTIL = select(func.max(TrashHold.until))


def discard(tx: Transaction, *paths: str) -> None:
    """Delete paths right after the commit, and again later.

    The second pass covers a store that was down or held, and a worker still writing there.
    """
    if not paths:
        return
    due_at = now() + timedelta(seconds=2 * tx.state.settings.lease_seconds)
    tx.connection().execute(_ADD, [{"path": path, "due_at": due_at} for path in paths])
    tx.after_commit.append(lambda: tx.state.clean_up(lambda: try_delete(tx.state, *paths)))


def discard_later(tx: Transaction, path: str, delay: timedelta) -> None:
    tx.connection().execute(_ADD, {"path": path, "due_at": now() + delay})


def hasten(tx: Transaction, ids: Collection[str]) -> None:
    """Make the second pass right after the commit, for the folders named by these ids.

    No worker may still be writing there. Once it is made, no row has the ids.
    """
    entries = tx.execute(select(Trash.id, Trash.path))
    due = [id_ for id_, path in entries if any(part in ids for part in path.split("/"))]
    for start in range(0, len(due), _VALUES_A_STATEMENT):
        some = Trash.id.in_(due[start : start + _VALUES_A_STATEMENT])
        tx.connection().execute(update(Trash).where(some).values(due_at=now()))

    def empty_if_possible() -> None:
        with suppress(UnavailableError):
            empty(tx.state)

    tx.after_commit.append(empty_if_possible)


def keep(tx: Transaction, path: str) -> None:
    tx.execute(delete(Trash).where(Trash.path == path))


def try_delete(state: State, *paths: str) -> None:
    # This runs after the commit, so a backup that starts later has no row that names the path.
    with suppress(UnavailableError):
        with state.read() as tx:
            if _is_held(tx):
                return
        for path in paths:
            state.store.delete(path)


def empty(state: State) -> None:
    """Delete what is due. A path that cannot be deleted holds up no other, and is tried once."""
    start = now()
    while due := _take_due(state, start):
        deleted = []
        for entry_id, path in due:
            try:
                state.store.delete(path)
            except UnavailableError:
                state.store.check()
            else:
                deleted.append(entry_id)
        with state.write() as tx:
            tx.execute(delete(Trash).where(Trash.id.in_(deleted)))


def _take_due(state: State, by: datetime) -> list[tuple[int, str]]:
    due = select(Trash.id).where(Trash.due_at <= by).order_by(Trash.due_at).limit(_BATCH)
    take = update(Trash).where(Trash.id.in_(due.with_for_update(skip_locked=True)))
    with state.write() as tx:
        if _is_held(tx):
            return []
        taken = tx.execute(take.values(due_at=now() + RETRY_AFTER).returning(Trash.id, Trash.path))
        return [(entry_id, path) for entry_id, path in taken]


def _is_held(tx: Transaction) -> bool:
    until = tx.connection().scalar(_HELD_UNTIL)
    return until is not None and until > now()


def forget_lapsed_holds(tx: Transaction) -> None:
    tx.execute(delete(TrashHold).where(TrashHold.until < now()))


@contextmanager
def held(state: State) -> Iterator[None]:
    """Put off every deletion, so that what the database names now stays in the store."""
    name, ended = secrets.token_hex(8), threading.Event()

    def renew() -> None:
        while not ended.wait(_HOLD_FOR.total_seconds() / 8):
            with suppress(UnavailableError), state.write() as tx:
                unbroken = (TrashHold.name == name, TrashHold.until > now())
                tx.execute(update(TrashHold).where(*unbroken).values(until=now() + _HOLD_FOR))

    with state.write() as tx:
        tx.add(TrashHold(name=name, until=now() + _HOLD_FOR))
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        with state.write() as tx:
            until = tx.scalar(
                delete(TrashHold).where(TrashHold.name == name).returning(TrashHold.until)
            )
    if until is None or until < now():
        raise UnavailableError(
            "The database was out of reach for minutes, and files may have been deleted "
            "meanwhile. Start again."
        )
