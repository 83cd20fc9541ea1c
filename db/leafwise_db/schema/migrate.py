"""Bringing a database to this release's schema."""

import fcntl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import exc, func, select, text

from leafwise.errors import ConflictError, ForbiddenError, UnavailableError
from leafwise.settings import Settings
from leafwise_db.state import Nudge, State, Transaction

_ADVISORY_LOCK = int.from_bytes(b"leaf")
# PostgreSQL's codes for a lack of rights, and for having no schema to create tables in.
_NOT_ALLOWED = ("42501", "3F000")
# SQL_ASCII keeps whatever bytes it is given.
_ENCODINGS = ("UTF8", "SQL_ASCII")


def alembic_config() -> Config:
    package = Path(__file__).parents[1]
    # In the wheel the scripts are inside this package; in a checkout they are at the top.
    folder = package / "migrations"
    if not folder.is_dir():
        folder = package.parents[1] / "migrations"
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def revisions() -> list[str]:
    """Every schema that this release knows, its own first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [each.revision for each in scripts.walk_revisions()]


def revision_of(tx: Transaction) -> str | None:
    """The database's schema; None if it has none yet."""
    found = MigrationContext.configure(tx.connection()).get_current_revision()
    if found is not None and found not in revisions():
        raise UnavailableError(
            "The database was written by a newer Leafwise. Upgrade this one.", "schema_too_new"
        )
    return found


def require_current(state: State) -> None:
    with state.read() as tx:
        if revision_of(tx) != revisions()[0]:
            raise UnavailableError(
                "The database's schema is not this release's. Run `leafwise migrate`.",
                "schema_outdated",
            )


def apply(tx: Transaction, revision: str = "head") -> None:
    """Run the migrations up to a revision, in a transaction from `alone`."""
    if not tx.state.is_sqlite and revision_of(tx) is None:
        _require_unicode(tx)
    config = alembic_config()
    config.attributes["connection"] = tx.connection()
    config.attributes["store"] = tx.state.store
    command.upgrade(config, revision)


def _require_unicode(tx: Transaction) -> None:
    if (encoding := tx.scalar(text("SHOW server_encoding"))) not in _ENCODINGS:
        raise ConflictError(
            f"The database's encoding is {encoding}, which cannot hold names in every language. "
            "Make one with: CREATE DATABASE leafwise ENCODING 'UTF8' TEMPLATE template0"
        )


def upgrade(state: State) -> None:
    """Apply the migrations that are due, and create the store. Safe to run twice at once."""
    with alone(state) as tx:
        if revision_of(tx) != revisions()[0]:
            apply(tx)
        # Before the commit: whoever sees the schema then also finds the store.
        state.store.prepare()
        state.tombstones.prepare()


@contextmanager
def alone(state: State) -> Iterator[Transaction]:
    """A transaction for changing the schema, of which there is one at a time."""
    if not state.is_sqlite:
        with _explaining_rights(state), state.write() as tx:
            tx.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            tx.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield tx
        return
    with _file_locked(state), closing(State(state.settings)) as own:
        # SQLite alters a table by copying it, which its foreign keys would forbid.
        with closing(own.engine.raw_connection()) as connection:
            connection.cursor().execute("PRAGMA journal_mode = WAL").fetchall()
            connection.cursor().execute("PRAGMA foreign_keys = OFF")
        with own.write() as tx:
            yield tx
            if broken := tx.execute(text("PRAGMA foreign_key_check")).first():
                raise ConflictError(f"A row of {broken[0]} refers to none of {broken[2]}.")


@contextmanager
def _explaining_rights(state: State) -> Iterator[None]:
    try:
        yield
    except exc.ProgrammingError as error:
        if getattr(error.orig, "sqlstate", None) not in _NOT_ALLOWED:
            raise
        with state.read() as tx:
            user = tx.scalar(select(func.quote_ident(func.current_user())))
        raise ForbiddenError(
            f"PostgreSQL refused: {str(error.orig).splitlines()[0]}. Leafwise's user must own its "
            "tables and be allowed to create them. As the database's owner, run: "
            f"GRANT USAGE, CREATE ON SCHEMA public TO {user}"
        ) from error


@contextmanager
def _file_locked(state: State) -> Iterator[None]:
    # Switching to WAL ignores SQLite's busy timeout, so a file lock keeps first starts apart.
    with Path(f"{state.engine.url.database}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def open_state(settings: Settings, nudge: Nudge | None = None) -> State:
    """An embedded install migrates itself. A shared database does so only when it is new:
    other machines may still run the older release, so an upgrade is the operator's step.

    A store that has gone is not made again: it may be a share that is not mounted yet.
    """
    state = State(settings, nudge)
    try:
        guard = _file_locked if state.is_sqlite else _explaining_rights
        with guard(state), state.read() as tx:
            found = revision_of(tx)
        if found != revisions()[0]:
            if state.is_sqlite or found is None:
                upgrade(state)
            require_current(state)
    except BaseException:
        state.close()
        raise
    return state
