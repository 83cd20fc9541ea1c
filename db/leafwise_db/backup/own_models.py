"""The operator's own models, which a backup must hold: nothing else could fetch them again."""

import hashlib
from collections.abc import Sequence
from typing import Any

from leafwise.models.catalogue import id_of

# By table, the column that names a model's version. These hold for every released schema.
_COLUMNS = {"indexes": "extractor", "install": "model"}


def is_own(version: str) -> bool:
    """A folder's path or a repository's name, unlike an id of the catalogue."""
    return "/" in id_of(version)


def folder_in_store(version: str) -> str:
    return f"models/{hashlib.sha256(version.encode(errors='replace')).hexdigest()[:16]}"


def named_in(table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> set[str]:
    if _COLUMNS.get(table) not in columns:
        return set()
    at = columns.index(_COLUMNS[table])
    return {row[at] for row in rows if row[at] and is_own(row[at])}
