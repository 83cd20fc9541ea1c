"""Bringing a database to this release's schema."""

import fcntl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from leafwise.errors import UnavailableError
from leafwise.settings import Settings
from leafwise_db.state import Nudge, State, Transaction

_ADVISORY_LOCK = int.from_bytes(b"leaf")


def alembic_config() -> Config:
    package = Path(__file__).parent
    # In the wheel the scripts are inside this package; in a checkout they are at the top.
    folder = package / "migrations"
    if not folder.is_dir():
        folder = package.parents[1] / "migrations"
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _is_current(tx: Transaction) -> bool:
    found = MigrationContext.configure(tx.connection()).get_current_revision()
    scripts = ScriptDirectory.from_config(alembic_config())
    if found is not None and found not in {each.revision for each in scripts.walk_revisions()}:
        raise UnavailableError(
            "The database was written by a newer Leafwise. Upgrade this one.", "schema_too_new"
        )
    return found == scripts.get_current_head()


def require_current(state: State) -> None:
    with state.read() as tx:
        if not _is_current(tx):
            raise UnavailableError(
                "The database's schema is not this release's. Run `leafwise migrate`.",
                "schema_outdated",
            )


def upgrade(state: State, revision: str = "head") -> None:
    """Apply the migrations that are due, and create the store. Safe to run twice at once."""
    with _alone(state) as tx:
        if not _is_current(tx):
            config = alembic_config()
            config.attributes["connection"] = tx.connection()
            command.upgrade(config, revision)
    state.store.prepare()


@contextmanager
def _alone(state: State) -> Iterator[Transaction]:
    if not state.is_sqlite:
        with state.write() as tx:
            tx.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield tx
        return
    # Switching to WAL ignores SQLite's busy timeout, so a file lock keeps first starts apart.
    with Path(f"{state.engine.url.database}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(state.engine.raw_connection()) as connection:
            connection.cursor().execute("PRAGMA journal_mode = WAL")
        with state.write() as tx:
            yield tx


def open_state(settings: Settings, nudge: Nudge | None = None) -> State:
    """An embedded install migrates itself. A shared database does so only when it is new:
    other machines may still run the older release, so an upgrade is the operator's step.
    """
    state = State(settings, nudge)
    try:
        if state.is_sqlite or _is_new(state):
            upgrade(state)
        require_current(state)
    except UnavailableError:
        state.close()
        raise
    return state


def _is_new(state: State) -> bool:
    with state.read() as tx:
        return MigrationContext.configure(tx.connection()).get_current_revision() is None
