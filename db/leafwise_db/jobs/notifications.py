"""Word from PostgreSQL that a photo has its answer. Like a nudge, it saves time and may be lost."""

from collections.abc import Iterator
from typing import Any

from leafwise.errors import UnavailableError
from leafwise_db.state import State

CHANNEL = "leafwise_answered"


def listen(state: State) -> Iterator[str]:
    """The ids of jobs as they are done, on a connection of its own, until that is lost."""
    import psycopg

    args, options = state.engine.dialect.create_connect_args(state.engine.url)
    connect: Any = psycopg.connect
    try:
        with connect(*args, **options, autocommit=True) as connection:
            connection.execute(f"LISTEN {CHANNEL}")
            for notice in connection.notifies():
                yield notice.payload
    except psycopg.Error as error:
        raise UnavailableError("The database is unavailable.", "database_unavailable") from error
