"""Lists paged by cursor: the sort key of the last row seen, so that inserts shift no page."""

import base64
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from sqlalchemy import Select, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute

from leafwise.errors import InputError
from leafwise_db.schema.columns import AnyText, Moment
from leafwise_db.state import Transaction

Row = TypeVar("Row")
Column = InstrumentedAttribute[Any]


@dataclass(frozen=True)
class Window:
    """The part of a list that is asked for; by default all of it."""

    cursor: str | None = None
    limit: int | None = None


EVERYTHING = Window()


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    next_cursor: str | None


def page(
    tx: Transaction, query: Select[Row], window: Window, *keys: Column, descending: bool = False
) -> Page[Row]:
    query = query.order_by(*(key.desc() if descending else key for key in keys))
    if window.cursor:
        values = decode(window.cursor, *map(_parser, keys))
        last = tuple_(*(literal(value, key.type) for value, key in zip(values, keys, strict=True)))
        query = query.where(tuple_(*keys) < last if descending else tuple_(*keys) > last)
    if window.limit is None:
        return Page(list(tx.scalars(query)), None)
    rows = list(tx.scalars(query.limit(window.limit + 1)))
    if len(rows) <= window.limit:
        return Page(rows, None)
    return Page(rows[:-1], encode(getattr(rows[-2], key.key) for key in keys))


def encode(values: Iterable[object]) -> str:
    text = json.dumps([str(value) for value in values])
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def decode(cursor: str, *parsers: Callable[[str], Any]) -> list[Any]:
    try:
        values = json.loads(base64.urlsafe_b64decode(cursor + "=="))
        return [parse(str(value)) for value, parse in zip(values, parsers, strict=True)]
    except (ValueError, TypeError):
        raise InputError(
            "The cursor is not one that this list gave. Start again without it.", "invalid_cursor"
        ) from None


def whole_number(value: str) -> int:
    """One that a database can hold."""
    if len(value) > 18:
        raise ValueError(value)
    return int(value)


def _parser(key: Column) -> Callable[[str], object]:
    if isinstance(key.type, AnyText):
        return str
    return datetime.fromisoformat if isinstance(key.type, Moment) else whole_number
