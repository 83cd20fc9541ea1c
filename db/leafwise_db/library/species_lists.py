"""Listing and searching species, with how many leaves each has."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, func, or_, select
from sqlalchemy.orm import Bundle

from leafwise.errors import InputError
from leafwise_db import paging
from leafwise_db.library import models, regions, species
from leafwise_db.library.species_facts import mentions, searchable
from leafwise_db.schema.tables import GLOBAL, Document, RegionSpecies, Species, Specimen
from leafwise_db.state import Transaction


def _with_leaves(region_ids: Collection[int] | None) -> Select[int | None]:
    live = select(Specimen.species_id).where(Specimen.state == "live")
    return live if region_ids is None else live.where(Specimen.region_id.in_(region_ids))


def _on_list(region_id: int | None) -> ColumnElement[bool]:
    """Without a region, on any list."""
    regional = select(RegionSpecies.species_id)
    if region_id is None:
        return or_(Species.listed, Species.id.in_(regional))
    if region_id == GLOBAL:
        return Species.listed.is_(True)
    return Species.id.in_(regional.filter_by(region_id=region_id))


def _is_own(region_id: int | None) -> ColumnElement[bool]:
    """Whether a species has leaves or is on a list; with a region, leaves that answer there."""
    scope = None if region_id is None else regions.scope(region_id)
    return or_(Species.id.in_(_with_leaves(scope)), Species.listed, _on_list(region_id))


def _shown(region_id: int | None, *, starter: bool = True) -> Select[Species]:
    present = or_(_is_own(region_id), species.IN_STARTER) if starter else _is_own(region_id)
    return select(Species).where(present, Species.merged_into_id.is_(None))


def backdrop(tx: Transaction, region_id: int | None) -> set[int]:
    """The species that only the starter names: in this region or, without one, anywhere."""
    return set(tx.scalars(select(Species.id).where(species.IN_STARTER, ~_is_own(region_id))))


def listing(
    tx: Transaction,
    window: paging.Window,
    search: str | None = None,
    region_id: int | None = None,
    fewer_than: int | None = None,
    *,
    by_need: bool = False,
    starter: bool = True,
) -> paging.Page[Species]:
    """With a region, `fewer_than` keeps its own species that are short of local leaves.

    The starter's species need no leaves, so `fewer_than` and `by_need` leave them out.
    """
    query = _shown(region_id, starter=starter and fewer_than is None and not by_need)
    if search and search.strip():
        query = query.where(or_(mentions(search), Species.id.in_(_ids_named(tx, search))))
    own = _with_leaves(None if region_id is None else [region_id])
    if fewer_than is not None:
        enough = own.group_by(Specimen.species_id).having(func.count() >= fewer_than)
        query = query.where(
            or_(Species.id.in_(own), _on_list(region_id)), Species.id.not_in(enough)
        )
    if not by_need:
        return paging.page(tx, query, window, Species.scientific_name, Species.id)
    counted = own.add_columns(func.count().label("leaves")).group_by(Specimen.species_id).subquery()
    leaves: Any = func.coalesce(counted.c.leaves, 0).label("leaves")
    keys = (leaves, Species.scientific_name, Species.id)
    query = query.outerjoin(counted, counted.c.species_id == Species.id)
    ranked: Select[Any] = query.with_only_columns(Bundle("ranked", *keys))
    page = paging.page(tx, ranked, window, *keys)
    wanted = select(Species).where(Species.id.in_([row.id for row in page.rows]))
    rows = {each.id: each for each in tx.scalars(query if window.limit is None else wanted)}
    return paging.Page([rows[row.id] for row in page.rows], page.next_cursor)


def _ids_named(tx: Transaction, text: str) -> list[int]:
    try:
        named = species.by_name(tx, text)
    except InputError:
        return []
    return [named.id] if named else []


def count(tx: Transaction, region_id: int | None) -> int:
    return tx.execute(select(func.count()).select_from(_shown(region_id).subquery())).scalar_one()


def can_answer(tx: Transaction, region_id: int | None = None) -> bool:
    """Whether a region, or any, has a photo to answer with, or a name and a model for names."""
    if tx.scalar(_with_leaves(None if region_id is None else regions.scope(region_id)).limit(1)):
        return True
    named = select(Species.id).where(or_(Species.listed, _on_list(region_id), species.IN_STARTER))
    return models.knows_names(tx) and tx.scalar(named.limit(1)) is not None


class Entry(NamedTuple):
    id: int
    scientific_name: str
    authorship: str
    common_names: Document
    outside_ids: Document


def starting_with(
    tx: Transaction, region_id: int, prefix: str, offset: int, limit: int | None
) -> list[Entry]:
    # The scientific name comes first in the search text.
    begins = Species.search_text.startswith(searchable(prefix), autoescape=True)
    query = _shown(region_id).where(begins).order_by(Species.scientific_name, Species.id)
    query = query.with_only_columns(*(getattr(Species, name) for name in Entry._fields))
    return list(map(Entry._make, tx.execute(query.offset(offset).limit(limit))))


def languages(tx: Transaction) -> list[str]:
    names = tx.scalars(select(Species.common_names).filter_by(merged_into_id=None))
    return sorted({species.FALLBACK_LANGUAGE}.union(*names))


def leaf_counts(tx: Transaction, region_ids: Collection[int] | None = None) -> dict[int, int]:
    query = _with_leaves(region_ids).add_columns(func.count()).group_by(Specimen.species_id)
    return {species_id: leaves for species_id, leaves in tx.execute(query) if species_id}
