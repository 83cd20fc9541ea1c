"""What a name that an observer typed can be taken for."""

import csv
import re
from collections.abc import Collection
from difflib import SequenceMatcher
from functools import cache, lru_cache

from sqlalchemy import or_, select

from leafwise.models.starter import CHECKLIST
from leafwise.names import parse_name
from leafwise_db.library.species_facts import searchable
from leafwise_db.schema.tables import Species
from leafwise_db.state import Transaction

_ALIKE = 0.75  # one wrong letter in four
_ALIKE_AS_A_WHOLE = 0.9


@lru_cache(maxsize=65536)
def is_within(name: str, other: str) -> bool:
    """Whether it is the other name, or one of its species, varieties or cultivars."""
    return f"{parse_name(name).key} ".startswith(f"{parse_name(other).key} ")


@lru_cache(maxsize=4096)
def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", searchable(name))


def _alike(one: str, other: str, least: float) -> bool:
    matcher = SequenceMatcher(None, one, other)
    return matcher.real_quick_ratio() >= least and matcher.ratio() >= least


@lru_cache(maxsize=65536)
def may_mean(typed: str, name: str) -> bool:
    """Whether it has each word of the name, however misspelt, and whatever else is around them."""
    words, wanted = _words(typed), _words(parse_name(name).key)
    if not (words and wanted):
        return False
    if len(wanted) > 1 and wanted[0][0] in words:  # "B. nana"
        wanted = wanted[1:]
    has_each = all(any(_alike(word, each, _ALIKE) for word in words) for each in wanted)
    return has_each or _alike("".join(words), "".join(wanted), _ALIKE_AS_A_WHOLE)


@cache
def _starter_genera() -> frozenset[str]:
    with CHECKLIST.open(encoding="utf-8") as file:
        return frozenset(parse_name(row["scientific_name"]).genus for row in csv.DictReader(file))


def known_genera(tx: Transaction) -> frozenset[str]:
    """One word alone is no proof of a genus, even if an admin has made a species of it."""
    is_proof = or_(Species.scientific_name != Species.genus, Species.family != "", Species.listed)
    return _starter_genera().union(tx.scalars(select(Species.genus).where(is_proof).distinct()))


def is_scientific(name: str, genera: Collection[str]) -> bool:
    """Its form cannot tell: "Stieleiche" and "Quercia rossa" have that of a Latin name."""
    return bool(name) and (parsed := parse_name(name)).rank != "label" and parsed.genus in genera
