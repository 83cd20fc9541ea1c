"""Backing up an install while it runs: its database at one moment, and the files it names."""

import gzip
import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from sqlalchemy import Table, select, text

from leafwise.arrays import Progress
from leafwise.errors import NotFoundError
from leafwise.models.catalogue import id_of
from leafwise_db.backup import backup_file, own_models, table_copies
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Base, PendingTombstones
from leafwise_db.state import TOMBSTONES_FOLDER, State, Transaction
from leafwise_db.storage import tombstones, trash
from leafwise_db.storage.store import FolderStore

SEQUENCES = "sequences.json"
# Below these, each folder is named for a row of that table.
_TABLE_OF = dict.fromkeys(("uploads", "identifications", "contributions"), "jobs") | {
    "observations": "observations"
}


@dataclass
class Contents:
    created_at: str
    release: str
    rows: int = 0
    files: int = 0
    # By version, whether the backup holds each of the operator's own models that it needs.
    models: dict[str, bool] = field(default_factory=dict)

    def add_rows(self, table: str, columns: Sequence[str], rows: list[table_copies.Row]) -> None:
        self.rows += len(rows)
        self.models |= dict.fromkeys(own_models.named_in(table, columns, rows), False)

    def add_file(self, path: str) -> None:
        self.files += 1
        for model in self.models:
            self.models[model] |= path.startswith(own_models.folder_in_store(model))

    @property
    def missing_models(self) -> list[str]:
        return sorted(id_of(model) for model, is_held in self.models.items() if not is_held)


def write(
    state: State,
    stream: IO[bytes],
    progress: Progress = lambda *_: None,
    model_files: Callable[[str], Sequence[Path]] = lambda _: (),
) -> Contents:
    """Works at an older schema too, so that the release to come can back up before it migrates.

    `model_files` finds the files of an operator's own model, by its version.
    """
    with state.read() as tx:
        schema = migrate.revision_of(tx)
        keeps_tombstones = PendingTombstones.__tablename__ in table_copies.table_names(tx)
    if schema is None:
        raise nothing_to_back_up()
    writer = backup_file.Writer(stream)
    contents = Contents(now().isoformat(timespec="seconds"), version("leafwise"))
    head = {"created_at": contents.created_at, "release": contents.release}
    if keeps_tombstones:
        head["tombstones_mark"] = tombstones.leave_mark(state)
        if isinstance(state.tombstones, FolderStore):
            head["tombstones_folder"] = str(state.tombstones.root)
    with trash.held(state), TemporaryFile("w+", encoding="utf-8") as listing:
        with _snapshot(state) as tx:
            head |= {"schema": migrate.revision_of(tx) or schema}
            writer.add_document(backup_file.HEAD, {"format": backup_file.FORMAT, **head})
            names = table_copies.table_names(tx)
            if head["schema"] == migrate.revisions()[0]:
                names &= Base.metadata.tables.keys()
            tables = table_copies.reflect(tx, names)
            for table in tables.values():
                _write_table(tx, writer, table, contents)
            writer.add_document(SEQUENCES, table_copies.last_ids(tx, tables))
            # Listed now and copied afterwards, so that the snapshot is not kept for hours.
            total = 0
            for path in _files(tx, tables):
                listing.write(f"{path}\n")
                total += 1
        listing.seek(0)
        for done, line in enumerate(listing, 1):
            path = line.removesuffix("\n")
            # A deletion that was under way when the hold began is of a file that no row names.
            with (
                suppress(NotFoundError),
                state.store.local_copy(path) as copy,
                suppress(FileNotFoundError),
                copy.open("rb") as content,
            ):
                writer.add(f"store/{path}", content)
                contents.add_file(path)
            progress(done, total)
    for model in [model for model, is_held in contents.models.items() if not is_held]:
        for file in model_files(model):
            path = f"{own_models.folder_in_store(model)}/{file.name}"
            with file.open("rb") as content:
                writer.add(f"store/{path}", content)
            contents.add_file(path)
    writer.finish()
    return contents


def nothing_to_back_up() -> NotFoundError:
    return NotFoundError(
        "There is no install to back up. Check LEAFWISE_HOME or LEAFWISE_DATABASE_URL."
    )


@contextmanager
def _snapshot(state: State) -> Iterator[Transaction]:
    with state.read() if state.is_sqlite else state.write() as tx:
        if not state.is_sqlite:
            tx.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
            tx.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        yield tx


def _write_table(
    tx: Transaction, writer: backup_file.Writer, table: Table, contents: Contents
) -> None:
    for number, rows in enumerate(table_copies.dump(tx, table)):
        document = json.dumps({"columns": table.columns.keys(), "rows": rows}).encode()
        writer.add(f"tables/{table.name}/{number}.json.gz", io.BytesIO(gzip.compress(document, 1)))
        contents.add_rows(table.name, table.columns.keys(), rows)


def _files(tx: Transaction, tables: dict[str, Table]) -> Iterator[str]:
    """Leaves out photos that came after the snapshot: with no row, they would never expire."""

    @lru_cache(1)
    def is_known(table: Table, id_: str) -> bool:
        return tx.scalar(select(table.c.id).where(table.c.id == id_)) is not None

    for path, _written in tx.state.store.walk():
        top, _, rest = path.partition("/")
        if top == TOMBSTONES_FOLDER:
            continue
        table = tables.get(_TABLE_OF.get(top, ""))
        if table is None or is_known(table, rest.partition("/")[0]):
            yield path
