"""The way in to everything that a service keeps: its database and its photo store."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sqlalchemy import Engine, exc
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from leafwise.errors import InputError, UnavailableError
from leafwise.settings import Settings
from leafwise_db.engines import open_engine
from leafwise_db.engines import sqlite_file as sqlite_file
from leafwise_db.schema.tables import Base
from leafwise_db.storage.store import FolderStore, Store, require_space

log = logging.getLogger(__name__)

# Tells workers that the named queue has work. It must not block, and may be lost.
Nudge = Callable[[str], None]

# What a PostgreSQL server answers to a write while it is a standby, as during a failover.
_READ_ONLY = "25006"
TOMBSTONES_FOLDER = "tombstones"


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
        self.store = open_store(settings.storage_url or str(settings.home / "store"))
        self.engine = open_engine(settings)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._writer = self.engine.execution_options(writes=True)
        # On PostgreSQL reads use no transaction. One would cost two round trips, and its rollback
        # would make the driver forget its prepared statements.
        untransacted = {} if self.is_sqlite else {"isolation_level": "AUTOCOMMIT"}
        self._reader = self.engine.execution_options(**untransacted)

    @cached_property
    def tombstones(self) -> Store:
        return open_store(tombstones_place(self.settings))

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """On PostgreSQL, each statement sees what is committed when it starts."""
        with _reaching_database(), Transaction(self, self._reader) as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with _reaching_database(), Transaction(self, self._writer) as tx, tx.begin():
            yield tx
        while tx.after_commit:
            tx.after_commit.pop(0)()

    def write_once(self) -> AbstractContextManager[Transaction]:
        """For a write of one statement, which on PostgreSQL then takes one round trip."""
        return self.write() if self.is_sqlite else self.read()

    def require_space(self, size: int = 0) -> None:
        """Refuse new work of `size` bytes if it would use a local disk's reserve."""
        if isinstance(self.store, FolderStore):
            require_space(self.store.root, size)
        if self.is_sqlite:
            require_space(Path(str(self.engine.url.database)), 0)

    def close(self) -> None:
        self.engine.dispose()
        self.store.close()
        if "tombstones" in vars(self):
            self.tombstones.close()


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


def tombstones_place(settings: Settings) -> str:
    """By default they lie in a store that was named, since all machines reach that."""
    if settings.tombstones_url:
        return settings.tombstones_url
    base = settings.storage_url or str(settings.home)
    if not (url := urlsplit(base)).scheme:
        return str(Path(base, TOMBSTONES_FOLDER))
    return url._replace(path=f"{url.path.rstrip('/')}/{TOMBSTONES_FOLDER}").geturl()


def open_store(place: str) -> Store:
    url = urlsplit(place)
    if url.scheme == "s3":
        from leafwise_db.storage.s3 import S3Store

        return S3Store(place)
    if url.scheme == "file":
        return FolderStore(Path(unquote(url.path)))
    if not url.scheme:
        return FolderStore(Path(place).expanduser().absolute())
    raise InputError(
        "LEAFWISE_STORAGE_URL and LEAFWISE_TOMBSTONES_URL must each be a folder, a file:// URL "
        "or an s3:// URL."
    )
