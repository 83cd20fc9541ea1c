"""Restoring a backup into an unused install, of either database and either store.

The rows go into the schema that they were saved from, and the migrations since then run on them.
"""

import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

from sqlalchemy import delete, select

from leafwise.errors import ConflictError, UnavailableError
from leafwise_db.backup import backup_file, table_copies
from leafwise_db.backup.saving import SEQUENCES, Contents
from leafwise_db.jobs import workers
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import (
    GLOBAL,
    AuditEntry,
    Base,
    Job,
    Key,
    Region,
    Specimen,
    TrashHold,
    Worker,
)
from leafwise_db.state import State, Transaction

Members = Iterator[tuple[str, IO[bytes]]]


def _open(stream: IO[bytes]) -> tuple[dict[str, Any], Contents, Members]:
    head, members = backup_file.read(stream)
    if head["schema"] not in migrate.revisions():
        raise backup_file.too_new(head)
    return head, Contents(head["created_at"], head["release"]), members


def check(stream: IO[bytes]) -> Contents:
    """Read a backup to its end, and change nothing."""
    _, contents, members = _open(stream)
    _unpack(members, contents, lambda *_: None, lambda _: None, lambda *_: None)
    return contents


def restore(state: State, stream: IO[bytes]) -> Contents:
    """All or nothing: the rows are committed only once the whole backup has been checked."""
    head, contents, members = _open(stream)
    with migrate.alone(state) as tx:
        had_schema = _require_unused(tx)
        state.store.prepare()
        for path, _ in state.store.walk():
            raise _in_use(f"The photo store is not empty (it has {path})")
        try:
            if had_schema:
                Base.metadata.drop_all(tx.connection())
                tx.connection().exec_driver_sql("DROP TABLE alembic_version")
            others = table_copies.table_names(tx)
            migrate.apply(tx, head["schema"])
            loader = table_copies.Loader(tx, table_copies.table_names(tx) - others)
            _unpack(members, contents, loader.load, loader.finish, state.store.put)
            migrate.apply(tx)
        except BaseException:
            _empty_store(state)
            raise
        tx.execute(delete(Worker))
        tx.execute(delete(TrashHold))
    return contents


def _unpack(
    members: Members,
    contents: Contents,
    load_rows: Callable[[str, list[str], list[table_copies.Row]], None],
    finish_rows: Callable[[dict[str, int]], None],
    put_file: Callable[[str, IO[bytes]], None],
) -> None:
    for name, content in members:
        kind, _, path = name.partition("/")
        if kind == "tables":
            batch = json.loads(gzip.decompress(content.read()))
            load_rows(path.partition("/")[0], batch["columns"], batch["rows"])
            contents.rows += len(batch["rows"])
        elif name == SEQUENCES:
            finish_rows(json.load(content))
        elif kind == "store":
            put_file(path, content)
            contents.files += 1


def _in_use(what: str) -> ConflictError:
    return ConflictError(
        f"{what}, and a restore overwrites nothing. Restore into a new LEAFWISE_HOME, "
        "or a new database and an empty store.",
        "install_not_empty",
    )


def _require_unused(tx: Transaction) -> bool:
    """Whether there are tables to replace: `migrate` alone leaves nothing of anyone's in them."""
    schema = migrate.revision_of(tx)
    if schema is None:
        return False
    signs_of_use = (
        select(Key.id),
        select(AuditEntry.id),
        select(Job.id).where(Job.kind != "names"),
        select(Region.id).where(Region.id != GLOBAL),
        select(Specimen.id),
    )
    if schema != migrate.revisions()[0] or any(tx.scalar(q.limit(1)) for q in signs_of_use):
        raise _in_use("This install is not empty")
    if workers.alive(tx):
        raise ConflictError("A worker is running on this database. Stop it first.")
    return True


def _empty_store(state: State) -> None:
    with suppress(UnavailableError):
        for path, _ in state.store.walk():
            state.store.delete(path)
