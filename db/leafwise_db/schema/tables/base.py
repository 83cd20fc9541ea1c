"""What all tables share: column types, the names of constraints, and shorthands for them."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    CheckConstraint,
    Double,
    Index,
    LargeBinary,
    MetaData,
    text,
)
from sqlalchemy.orm import DeclarativeBase

from leafwise_db.schema.columns import AnyText, BigInt, Moment

Document = dict[str, Any]

# Caches and links go by id, so SQLite must never hand out the id of a deleted row again.
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


def unique_where(name: str, condition: str, *columns: str) -> Index:
    where = text(condition)
    return Index(name, *columns, unique=True, sqlite_where=where, postgresql_where=where)


def one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInt,
        float: Double,
        str: AnyText,
        bytes: LargeBinary,
        datetime: Moment,
        **dict.fromkeys(
            (Document, list[Document], list[int], list[str], list[list[float]]),
            JSON(none_as_null=True),
        ),
    }
