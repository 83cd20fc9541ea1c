"""Finding a table's columns, however their headers are spelt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_ERRORS = ("#n/a", "#ref!", "#value!", "#name?", "#div/0!", "#null!", "#num!", "#nv", "#bezug!")
_BLANK = frozenset(["", "-", "–", "?", "na", "n/a", "nan", "null", "none", "\\n", *_ERRORS])


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Equal for "Scientific name *", "dwc:scientificName" and "SCIENTIFIC_NAME (Latin)"."""
    header = re.sub(r"(?i)^(https?://\S+/|(dwc|dc|dcterms|ac|gbif):)", "", header.strip())
    header = re.sub(r"(?<=\w) ?[(\[][^()\[\]]*[)\]]", "", header)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header.casefold())))


def find_columns(header: Sequence[str], spellings: str) -> list[int]:
    """The columns with any of these space-separated header keys, the preferred first."""
    order = {key: place for place, key in enumerate(spellings.split())}
    keys = [header_key(text) for text in header]
    return sorted(
        (at for at, key in enumerate(keys) if key in order), key=lambda at: order[keys[at]]
    )


def find_column(header: Sequence[str], spellings: str) -> int | None:
    return next(iter(find_columns(header, spellings)), None)


def cell(row: Sequence[str], column: int | None) -> str:
    """A cell's text; empty if there is no such column, or it has no value."""
    return row[column] if column is not None and has_value(row[column]) else ""


def has_value(text: str) -> bool:
    """False for an empty cell, and for marks such as "NA" or "#REF!"."""
    return text.casefold() not in _BLANK


def listed(header: Sequence[str]) -> str:
    """The headers, shortened for a message."""
    return ", ".join(text[:30] for text in header[:20]) + (", …" if len(header) > 20 else "")
