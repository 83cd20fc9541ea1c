"""What one transaction changed, with old and new values.

A row is read just before the transaction first writes to it, and again at the end. So a change
is seen whether it came from an object or from a bulk statement, and no operation reports its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import Delete, Result, Row, Update, event, select
from sqlalchemy.orm import ORMExecuteState

from leafwise_db.access import audited
from leafwise_db.access.audited import Kind
from leafwise_db.schema.tables import Document, Region
from leafwise_db.state import Transaction

# A kind of thing, and its id.
Subject = tuple[Kind, int | str]

_NAMED = 5  # of each kind; the rest are counted
_LONGEST_VALUE = 300
_BATCH = 10_000  # a statement takes only so many values


class Journal:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        # By the kind's word and the id. None for a row that the transaction made.
        self._before: dict[str, dict[Any, Row[Any] | None]] = defaultdict(dict)
        event.listen(tx, "before_flush", self._before_flush)
        event.listen(tx, "after_flush", self._after_flush)
        event.listen(tx, "do_orm_execute", self._before_statement)

    def things(self, subject: Subject | None = None) -> list[Document]:
        """What has changed so far. The subject comes first, and is named even if it has not."""
        self._tx.flush()
        found = [thing for kind in audited.KINDS for thing in self._changed(kind, subject)]
        if subject is None:
            return found
        kind, id_ = subject
        own = [thing for thing in found if (thing["kind"], thing["id"]) == (kind.word, id_)]
        rest = [thing for thing in found if thing not in own]
        return (own or [self._thing(kind, row, row) for row in self._read(kind, [id_])]) + rest

    def _read(self, kind: Kind, ids: Iterable[Any]) -> Iterator[Row[Any]]:
        columns = {"id": kind.key, **kind.fields, **kind.context}
        query = select(*(column.label(label) for label, column in columns.items()))
        rest = iter(ids)
        while batch := list(islice(rest, _BATCH)):
            yield from self._tx.connection().execute(query.where(kind.key.in_(batch)))

    def _remember(self, kind: Kind, ids: Iterable[Any]) -> None:
        known = self._before[kind.word]
        known.update({row.id: row for row in self._read(kind, set(ids).difference(known))})

    def _before_flush(self, *_: object) -> None:
        for kind, ids in _watched([*self._tx.new, *self._tx.dirty, *self._tx.deleted]):
            self._remember(kind, ids - {None})

    def _after_flush(self, *_: object) -> None:
        for kind, ids in _watched(self._tx.new):
            self._note_made(kind, ids)

    def _note_made(self, kind: Kind, ids: Iterable[Any]) -> None:
        for id_ in ids:
            self._before[kind.word].setdefault(id_, None)

    def _before_statement(self, call: ORMExecuteState) -> Result[Any] | None:
        if call.is_select or not call.bind_mapper or call.bind_mapper.class_ not in audited.WATCHED:
            return None
        kind, column = audited.WATCHED[call.bind_mapper.class_]
        statement = call.statement
        if isinstance(statement, Update | Delete):
            matched = select(column)
            if statement.whereclause is not None:
                matched = matched.where(statement.whereclause)
            self._remember(kind, self._tx.scalars(matched).all())
        elif column is not kind.key:
            rows = call.parameters if isinstance(call.parameters, list) else []
            self._remember(kind, (row[column.key] for row in rows))
        elif column.key in statement.exported_columns:  # type: ignore[attr-defined]
            made = call.invoke_statement().freeze()
            self._note_made(kind, made().scalars(column.key))
            return made()
        return None

    def _changed(self, kind: Kind, subject: Subject | None) -> Iterator[Document]:
        before = self._before[kind.word]
        after = {row.id: row for row in self._read(kind, before)}
        rest: Counter[str] = Counter()
        named = 0
        for id_ in sorted(before):
            old, new = before[id_], after.get(id_)
            row = new or old
            if row is None or old == new or audited.is_routine(kind, row):
                continue
            thing = self._thing(kind, old, new)
            if thing["event"] == "unchanged":
                continue
            if named < _NAMED or subject == (kind, id_):
                named += 1
                yield thing
            else:
                rest[thing["event"]] += 1
        for happened, count in rest.items():
            name = f"{count:,} more"
            yield {"kind": kind.word, "id": None, "name": name, "event": happened, "changes": []}

    def _thing(self, kind: Kind, old: Row[Any] | None, new: Row[Any] | None) -> Document:
        changes = []
        for label in kind.fields:
            was, now = ((row and row._mapping[label]) or None for row in (old, new))
            if was == now:
                continue
            if label in kind.sealed:
                was, now = was and "the old one", now and "a new one"
            elif kind is audited.KEY and label == "regions":
                was, now = self._region_names(was), self._region_names(now)
            changes.append({"field": label, "old": as_text(was), "new": as_text(now)})
        row = old or new
        assert row is not None
        happened = "changed" if changes else "unchanged"
        return {
            "kind": kind.word,
            "id": row.id,
            "name": kind.name(row),
            "event": "created" if old is None else "removed" if new is None else happened,
            "changes": changes,
        }

    def _region_names(self, ids: list[int] | None) -> list[str]:
        return [self._tx.get_one(Region, id_).name for id_ in ids or ()]


def _watched(objects: Iterable[object]) -> Iterator[tuple[Kind, set[Any]]]:
    objects = list(objects)
    for table, (kind, column) in audited.WATCHED.items():
        if ids := {getattr(each, column.key) for each in objects if isinstance(each, table)}:
            yield kind, ids


def as_text(value: object) -> str | None:
    if isinstance(value, dict):
        value = "; ".join(f"{name}: {as_text(each)}" for name, each in value.items())
    elif isinstance(value, list):
        value = ", ".join(map(str, value))
    text = "" if value is None else str(value)
    return (text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…") or None
