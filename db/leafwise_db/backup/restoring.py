"""Restoring a backup into an unused install, of either database and either store.

The rows go into the schema that they were saved from, and the migrations since then run on them.
"""

import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from sqlalchemy import delete, select

from leafwise.errors import ConflictError, UnavailableError
from leafwise.settings import Settings
from leafwise_db.backup import backup_file, table_copies
from leafwise_db.backup.replaying import Replayed, replay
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
from leafwise_db.state import TOMBSTONES_FOLDER, State, Transaction, open_store, tombstones_place
from leafwise_db.storage import tombstones

Members = Iterator[tuple[str, IO[bytes]]]


class Backup:
    """A backup whose head has been read. Then either check it or restore it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._head, self._members = backup_file.read(stream)
        if self._head["schema"] not in migrate.revisions():
            raise backup_file.too_new(self._head)
        self.contents = Contents(self._head["created_at"], self._head["release"])

    @property
    def predates_tombstones(self) -> bool:
        return "tombstones_mark" not in self._head

    def has_all_since(self, place: str) -> bool:
        """Whether this is where the tombstones went from the moment of the backup on."""
        with closing(open_store(place)) as folder:
            mark = self._head.get("tombstones_mark")
            return bool(mark and tombstones.has_mark(folder, mark))

    def find_tombstones(self, settings: Settings) -> str | None:
        """In the install that the settings name, or else where they were at the backup."""
        places = (tombstones_place(settings), self._head.get("tombstones_folder"))
        return next((place for place in places if place and self.has_all_since(place)), None)

    def carried_on_in(self, place: str, settings: Settings) -> str | None:
        """Another place, to which an earlier restore took these tombstones and may have added.

        One that is no folder is not looked into, since the operator has not named it.
        """
        with closing(open_store(place)) as folder:
            others = tombstones.copies(folder, self._head["tombstones_mark"])
            for other in sorted(others - {place, tombstones_place(settings)}):
                if not (Path(other).is_dir() and self.has_all_since(other)):
                    return other
                if tombstones.read(open_store(other)) - tombstones.read(folder):
                    return other
        return None

    def check(self) -> None:
        """Read it to its end, and change nothing."""
        _unpack(self._members, self.contents, lambda *_: None, lambda _: None, lambda *_: None)

    def restore(self, state: State, tombstones_from: str | None) -> Replayed:
        """All or nothing: the rows are committed only once the whole backup has been checked.

        The install takes over the tombstones, and what they and its own name is deleted again.
        """
        with migrate.alone(state) as tx:
            had_schema = _require_unused(tx)
            state.store.prepare()
            state.tombstones.prepare()
            for path in _stored(state):
                raise _in_use(f"The photo store is not empty (it has {path})")
            try:
                if had_schema:
                    Base.metadata.drop_all(tx.connection())
                    tx.connection().exec_driver_sql("DROP TABLE alembic_version")
                others = table_copies.table_names(tx)
                migrate.apply(tx, self._head["schema"])
                loader = table_copies.Loader(tx, table_copies.table_names(tx) - others)
                _unpack(self._members, self.contents, loader.load, loader.finish, state.store.put)
                migrate.apply(tx)
                tx.execute(delete(Worker))
                tx.execute(delete(TrashHold))
                if tombstones_from:
                    with closing(open_store(tombstones_from)) as folder:
                        tombstones.copy(folder, state.tombstones)
                        tombstones.note_copy(folder, tombstones_place(state.settings))
                return replay(tx, tombstones.read(state.tombstones))
            except BaseException:
                _empty_store(state)
                raise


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
            table = path.partition("/")[0]
            load_rows(table, batch["columns"], batch["rows"])
            contents.add_rows(table, batch["columns"], batch["rows"])
        elif name == SEQUENCES:
            finish_rows(json.load(content))
        elif kind == "store":
            put_file(path, content)
            contents.add_file(path)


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


def _stored(state: State) -> Iterator[str]:
    return (path for path, _ in state.store.walk() if path.partition("/")[0] != TOMBSTONES_FOLDER)


def _empty_store(state: State) -> None:
    with suppress(UnavailableError):
        for path in _stored(state):
            state.store.delete(path)
