"""Connecting to SQLite or PostgreSQL."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from leafwise.errors import InputError
from leafwise.settings import Settings

# An unused connection is closed after this long. Connecting for every burst of queries would be
# slow, and keeping connections for ever would use up a pooler's few places.
IDLE_SECONDS = 10.0
_TRUSTED_SECONDS = 0.5
_ENGINE_OPTIONS = {
    "pool_size": 10,
    "max_overflow": 0,
    "pool_use_lifo": True,
    # Otherwise an error's traceback would put users' data in the log.
    "hide_parameters": True,
}
_LIBPQ_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "15",
    # Otherwise a SQL_ASCII database returns bytes.
    "client_encoding": "utf8",
}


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


def open_engine(settings: Settings) -> Engine:
    url = _database_url(settings)
    if file := sqlite_file(settings):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _open_sqlite(url)
    return _open_postgresql(url, settings.lease_seconds)


def _open_sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 30}, **_ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another wrote meanwhile, so lock up front.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _open_postgresql(url: URL, lease_seconds: float) -> Engine:
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={**_LIBPQ_DEFAULTS, **url.query}),
        pool_timeout=10,
        **_ENGINE_OPTIONS,
    )
    driver, resting = engine.dialect.loaded_dbapi, _Resting()
    frozen_seconds = round(max(10, 1.5 * lease_seconds))

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, args: Any, options: Any) -> Any:
        try:
            return driver.connect(*args, **options)
        except driver.ProgrammingError as error:
            raise InputError(
                f"LEAFWISE_DATABASE_URL cannot be used: {str(error).strip()}. After its `?` it "
                "takes only libpq's options, such as sslmode. PgBouncer needs none, but must be "
                "in session mode."
            ) from error

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A process frozen inside a transaction would otherwise hold its row locks for ever.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{frozen_seconds}s'")
        connection.commit()

    @event.listens_for(engine, "checkin")
    def rest(connection: Any, _record: object) -> None:
        if connection is not None:
            resting.add(connection)

    @event.listens_for(engine, "checkout")
    def ping_if_rested(connection: Any, _record: object, _proxy: object) -> None:
        # The pool's own pre-ping would add a round trip to every transaction of a busy process.
        if resting.remove(connection) > _TRUSTED_SECONDS or connection.closed:
            try:
                engine.dialect.do_ping(connection)
            except driver.Error as error:
                raise exc.DisconnectionError from error

    return engine


class _Resting:
    """A pool's unused connections. One that rests too long is closed, and the pool replaces it
    when it is next wanted.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._since: dict[Any, float] = {}
        self._watched = False

    def add(self, connection: Any) -> None:
        with self._lock:
            self._since[connection] = time.monotonic()
            starts, self._watched = not self._watched, True
        if starts:
            threading.Thread(target=self._close_idle, daemon=True).start()

    def remove(self, connection: Any) -> float:
        """For how many seconds it has rested."""
        with self._lock:
            moment = time.monotonic()
            return moment - self._since.pop(connection, moment)

    def _close_idle(self) -> None:
        while True:
            time.sleep(IDLE_SECONDS / 4)
            with self._lock:
                for connection, since in list(self._since.items()):
                    if time.monotonic() - since > IDLE_SECONDS:
                        del self._since[connection]
                        connection.close()
                if not self._since:
                    self._watched = False
                    return
