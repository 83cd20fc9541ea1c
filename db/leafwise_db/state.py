"""The way in to everything that a service keeps: its database and its photo store."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session
from sqlalchemy.pool import ConnectionPoolEntry

from leafwise.errors import InputError, UnavailableError
from leafwise.settings import Settings
from leafwise_db.schema.tables import Base
from leafwise_db.storage.store import FolderStore, Store

log = logging.getLogger(__name__)

# Tells workers that the named queue has work. It must not block, and may be lost.
Nudge = Callable[[str], None]

# What a PostgreSQL server answers to a write while it is a standby, as during a failover.
_READ_ONLY = "25006"
_TRUSTED_SECONDS = 0.5
_ENGINE_OPTIONS = {
    # Kept open once made: a connection made for each burst would cost more than its queries.
    "pool_size": 10,
    "max_overflow": 0,
    "pool_use_lifo": True,
    # Or an error's traceback would put users' data in the log.
    "hide_parameters": True,
}


class Transaction(Session):
    """A session that knows its state, and runs callbacks once its writes are committed."""

    def __init__(self, state: "State", engine: Engine) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.state = state
        self.after_commit: list[Callable[[], object]] = []

    def upsert(self, table: type[Base]) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that takes an ON CONFLICT clause."""
        return sqlite.insert(table) if self.state.is_sqlite else postgresql.insert(table)


class State:
    """Make one in each process, after any fork."""

    def __init__(self, settings: Settings, nudge: Nudge | None = None) -> None:
        self.settings = settings
        self.nudge: Nudge = nudge or (lambda queue: None)
        # Runs deletions after a commit. A service's worker has a thread do so.
        self.clean_up: Callable[[Callable[[], None]], object] = lambda deletion: deletion()
        self.store = _open_store(settings)
        self.engine = _open_engine(settings)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._writer = self.engine.execution_options(writes=True)
        # There a transaction adds nothing to reads but two round trips, and its rollback makes
        # the driver forget its prepared statements.
        untransacted = {} if self.is_sqlite else {"isolation_level": "AUTOCOMMIT"}
        self._reader = self.engine.execution_options(**untransacted)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """On PostgreSQL, each statement sees what is committed when it starts."""
        with _reaching_database(), Transaction(self, self._reader) as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with _reaching_database(), Transaction(self, self._writer) as tx, tx.begin():
            yield tx
        for callback in tx.after_commit:
            callback()

    def close(self) -> None:
        self.engine.dispose()
        self.store.close()


@contextmanager
def _reaching_database() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError) as error:
        if not _is_outage(error):
            raise
        # The driver's words name hosts and users: they go to the log and not to a client.
        log.warning("Database error: %s", getattr(error, "orig", error))
        raise UnavailableError(
            "The database is unavailable. Try again shortly.", "database_unavailable"
        ) from error


def _is_outage(error: exc.DBAPIError | exc.TimeoutError) -> bool:
    if isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError):
        return True
    return error.connection_invalidated or getattr(error.orig, "sqlstate", None) == _READ_ONLY


def _open_store(settings: Settings) -> Store:
    if settings.storage_url is None:
        return FolderStore(settings.home / "store")
    url = urlsplit(settings.storage_url)
    if url.scheme == "s3":
        from leafwise_db.storage.s3 import S3Store

        return S3Store(settings.storage_url)
    if url.scheme == "file":
        return FolderStore(Path(unquote(url.path)))
    if not url.scheme:
        return FolderStore(Path(settings.storage_url).expanduser().absolute())
    raise InputError("LEAFWISE_STORAGE_URL must be a folder, a file:// URL or an s3:// URL.")


def _database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home / "leafwise.db"))
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(settings.database_url)
        kind = url.get_backend_name()
        is_file = kind == "sqlite" and url.database not in (None, "", ":memory:")
        if is_file or kind in ("postgres", "postgresql"):
            return url
    raise InputError("LEAFWISE_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DB.")


def sqlite_file(settings: Settings) -> Path | None:
    """Where the database is or would be, unless it is PostgreSQL."""
    url = _database_url(settings)
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def _open_engine(settings: Settings) -> Engine:
    url = _database_url(settings)
    if file := sqlite_file(settings):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _open_sqlite(url)
    timeouts = {"connect_timeout": "3", "tcp_user_timeout": "15000", "keepalives_idle": "15"}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={**timeouts, **url.query}),
        pool_timeout=10,
        **_ENGINE_OPTIONS,
    )
    idle_seconds = round(max(10, 1.5 * settings.lease_seconds))

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A process frozen inside a transaction would otherwise hold its row locks for ever.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{idle_seconds}s'")
        connection.commit()

    @event.listens_for(engine, "checkin")
    def note_use(_connection: object, record: ConnectionPoolEntry) -> None:
        record.info["used_at"] = time.monotonic()

    @event.listens_for(engine, "checkout")
    def ping_if_rested(connection: Any, record: ConnectionPoolEntry, _proxy: object) -> None:
        # The pool's own pre-ping would add a round trip to every transaction of a busy process.
        if time.monotonic() - record.info.get("used_at", math.inf) > _TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except engine.dialect.loaded_dbapi.Error as error:
                raise exc.DisconnectionError from error

    return engine


def _open_sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 30}, **_ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = FAST")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another wrote meanwhile, so lock up front.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
