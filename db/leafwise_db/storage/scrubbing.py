"""Scrubbing from SQLite's files what they still hold of deleted rows.

With `secure_delete` it overwrites a row as it deletes it. Two kinds of copy outlast that: older
versions of the page in the write-ahead log, and those left behind when rows moved between pages.
PostgreSQL offers a client no such control.
"""

import logging
import secrets
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import delete, select

from leafwise_db.jobs import chores
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Chore
from leafwise_db.state import State, Transaction

log = logging.getLogger(__name__)

# Writers wait while this waits for a reader, so it soon gives up. The sweeper tries again.
_PATIENCE_SECONDS = 0.25
# Rows of `chores`: each request to rewrite the file, and the pause after a rewrite.
_REQUEST_PREFIX, _PAUSE = "rewrite ", "rewritten"
# A rewrite stops all writers, and any user of a public key can cause one. The pause keeps that to
# a small share of the time.
_PAUSE_SECONDS_A_MEGABYTE = 5
_QUICK_MEGABYTES = 20  # a larger file is left to the sweeper, so that no request waits for it


def clear_after(tx: Transaction) -> None:
    """Empty the log once this transaction has committed."""
    if tx.state.is_sqlite and not tx.info.get(__name__):
        tx.info[__name__] = True
        tx.after_commit.append(lambda: _empty_log(tx.state))


def rewrite_later(tx: Transaction) -> None:
    """Also have the sweeper write the whole file anew, from the rows that exist."""
    clear_after(tx)
    if tx.state.is_sqlite:
        tx.add(Chore(name=_REQUEST_PREFIX + secrets.token_hex(8), due_at=now()))


def rewrite_after(tx: Transaction) -> None:
    """As `rewrite_later`, but right after the commit where that is quick."""
    rewrite_later(tx)
    if tx.state.is_sqlite and _megabytes(tx.state) < _QUICK_MEGABYTES:
        tx.after_commit.append(lambda: clear(tx.state))


def clear(state: State) -> None:
    """Rewrite the file if that is asked for and its turn has come, and empty the log."""
    if not state.is_sqlite:
        return
    with state.read() as tx:
        asked = tx.scalars(select(Chore.name).where(Chore.name.startswith(_REQUEST_PREFIX))).all()
    pause = timedelta(seconds=_PAUSE_SECONDS_A_MEGABYTE * _megabytes(state))
    if asked and chores.take(state, _PAUSE, pause) and _run(state, "VACUUM"):
        with state.write() as tx:
            tx.execute(delete(Chore).where(Chore.name.in_(asked)))
    _empty_log(state)


def _empty_log(state: State) -> None:
    _run(state, "PRAGMA wal_checkpoint(TRUNCATE)")


def _file(state: State) -> Path:
    return Path(str(state.engine.url.database))


def _megabytes(state: State) -> float:
    return _file(state).stat().st_size / 1e6


def _run(state: State, statement: str) -> bool:
    """Outside any transaction. A failure is not that of the deletion, which is committed."""
    try:
        with closing(sqlite3.connect(_file(state), timeout=_PATIENCE_SECONDS)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute(statement).fetchall()
    except sqlite3.OperationalError as error:
        log.warning("Deleted rows could not be cleared from the database's files yet: %s", error)
        return False
    return True
