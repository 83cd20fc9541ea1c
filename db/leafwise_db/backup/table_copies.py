"""Tables as JSON and back, alike on both databases.

The tables are reflected and not taken from the models, so that this works at any schema.
"""

import base64
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from leafwise_db.schema.columns import Moment
from leafwise_db.state import Transaction

Row = list[Any]

_ROWS_A_BATCH = 500


def table_names(tx: Transaction) -> set[str]:
    return set(sa.inspect(tx.connection()).get_table_names()) - {"alembic_version"}


def reflect(tx: Transaction, names: Collection[str]) -> dict[str, sa.Table]:
    """These tables, each before those that refer to it."""
    metadata = sa.MetaData()

    @sa.event.listens_for(metadata, "column_reflect")
    def use_portable_type(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        if isinstance(column["type"], sa.DateTime):
            column["type"] = Moment()
        elif isinstance(column["type"], sa.JSON):
            column["type"] = sa.JSON(none_as_null=True)
        elif isinstance(column["type"], sa.Float):
            column["type"] = sa.Double()

    metadata.reflect(tx.connection(), only=list(names))
    return {table.name: table for table in metadata.sorted_tables}


def _codec(column: sa.Column[Any]) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    if isinstance(column.type, Moment):
        return datetime.isoformat, datetime.fromisoformat
    if column.type.python_type is bytes:
        return lambda value: base64.b64encode(value).decode(), base64.b64decode
    return lambda value: value, lambda value: value


def _converted(row: Sequence[Any], converters: Sequence[Callable[[Any], Any]]) -> Row:
    return [None if v is None else convert(v) for v, convert in zip(row, converters, strict=True)]


def dump(tx: Transaction, table: sa.Table) -> Iterator[list[Row]]:
    """Batches of rows that are ready for JSON, in the order of the table's columns."""
    encoders = [_codec(column)[0] for column in table.columns]
    query = sa.select(table).order_by(*table.primary_key)
    with tx.connection().execute(query.execution_options(yield_per=_ROWS_A_BATCH)) as rows:
        for batch in rows.partitions():
            yield [_converted(row, encoders) for row in batch]


class Loader:
    def __init__(self, tx: Transaction, names: Collection[str]) -> None:
        """Empties these tables, in which migrations have put their first rows.

        Any other, in the database or in the backup, is another program's and is left alone.
        """
        self._connection = tx.connection()
        self._is_sqlite = tx.state.is_sqlite
        self._tables = reflect(tx, names)
        # A row may refer to a later one of its own table, so such references are set last.
        self._postponed: list[sa.Update] = []
        for table in reversed(self._tables.values()):
            self._connection.execute(table.delete())

    def load(self, name: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        if (table := self._tables.get(name)) is None:
            return
        decoders = [_codec(table.c[column])[1] for column in columns]
        records = [dict(zip(columns, _converted(row, decoders), strict=True)) for row in rows]
        for own in (key.parent.name for key in table.foreign_keys if key.references(table)):
            for record in records:
                if record[own] is not None:
                    this_row = (column == record[column.name] for column in table.primary_key)
                    self._postponed.append(
                        table.update().where(*this_row).values({own: record[own]})
                    )
                    record[own] = None
        self._connection.execute(table.insert(), records)

    def finish(self, last_ids: dict[str, int]) -> None:
        for statement in self._postponed:
            self._connection.execute(statement)
        for name in last_ids.keys() & self._tables.keys():
            last = last_ids[name]
            if self._is_sqlite:
                self._connection.execute(_SEQUENCES.delete().where(_SEQUENCES.c.name == name))
                self._connection.execute(_SEQUENCES.insert().values(name=name, seq=last))
            elif last:
                self._connection.execute(sa.select(sa.func.setval(_serial(name), last)))
        if not self._is_sqlite:
            self._connection.exec_driver_sql(f"ANALYZE {', '.join(self._tables)}")


_SEQUENCES = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def _serial(table: str) -> sa.ColumnElement[Any]:
    return sa.func.pg_get_serial_sequence(table, "id")


def last_ids(tx: Transaction, tables: dict[str, sa.Table]) -> dict[str, int]:
    """The highest id that each table has handed out: its row may have been deleted since."""
    found = {}
    for name, table in tables.items():
        if "id" in table.c and isinstance(table.c.id.type, sa.Integer):
            counter = (
                sa.select(_SEQUENCES.c.seq).where(_SEQUENCES.c.name == name)
                if tx.state.is_sqlite
                else sa.select(sa.func.pg_sequence_last_value(_serial(name)))
            )
            highest = sa.select(sa.func.max(table.c.id))
            found[name] = max(tx.scalar(counter) or 0, tx.scalar(highest) or 0)
    return found
