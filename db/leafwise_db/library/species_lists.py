"""Listing and searching species, with how many leaves each has."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Select, func, or_, select

from leafwise.errors import InputError
from leafwise_db import paging
from leafwise_db.library import regions, species
from leafwise_db.library.species_facts import searchable
from leafwise_db.schema.tables import GLOBAL, RegionSpecies, Species, Specimen
from leafwise_db.state import Transaction


def _with_leaves(region_ids: Collection[int] | None) -> Select[int | None]:
    live = select(Specimen.species_id).where(Specimen.state == "live")
    return live if region_ids is None else live.where(Specimen.region_id.in_(region_ids))


def _on_list(region_id: int | None) -> ColumnElement[bool]:
    if region_id in (None, GLOBAL):
        return Species.listed.is_(True)
    return Species.id.in_(select(RegionSpecies.species_id).filter_by(region_id=region_id))


def _shown(region_id: int | None) -> Select[Species]:
    """Species with leaves or on a list; with a region, with leaves that answer there."""
    scope = None if region_id is None else regions.scope(region_id)
    present = or_(Species.id.in_(_with_leaves(scope)), _on_list(region_id))
    return select(Species).where(present, Species.merged_into_id.is_(None))


def listing(
    tx: Transaction,
    window: paging.Window,
    search: str | None = None,
    region_id: int | None = None,
    fewer_than: int | None = None,
) -> paging.Page[Species]:
    """With a region, `fewer_than` keeps its own species that are short of local leaves."""
    query = _shown(region_id)
    if search and search.strip():
        matches = Species.search_text.contains(searchable(search), autoescape=True)
        query = query.where(or_(matches, Species.id.in_(_ids_named(tx, search))))
    if fewer_than is not None:
        own = _with_leaves(None if region_id is None else [region_id])
        enough = own.group_by(Specimen.species_id).having(func.count() >= fewer_than)
        query = query.where(
            or_(Species.id.in_(own), _on_list(region_id)), Species.id.not_in(enough)
        )
    return paging.page(tx, query, window, Species.scientific_name, Species.id)


def _ids_named(tx: Transaction, text: str) -> list[int]:
    try:
        named = species.by_name(tx, text)
    except InputError:
        return []
    return [named.id] if named else []


def count(tx: Transaction, region_id: int) -> int:
    return tx.execute(select(func.count()).select_from(_shown(region_id).subquery())).scalar_one()


def starting_with(
    tx: Transaction, region_id: int, prefix: str, offset: int, limit: int | None
) -> list[Species]:
    # The scientific name comes first in the search text.
    begins = Species.search_text.startswith(searchable(prefix), autoescape=True)
    query = _shown(region_id).where(begins).order_by(Species.scientific_name, Species.id)
    return list(tx.scalars(query.offset(offset).limit(limit)))


def languages(tx: Transaction) -> list[str]:
    names = tx.scalars(select(Species.common_names).filter_by(merged_into_id=None))
    return sorted({species.FALLBACK_LANGUAGE}.union(*names))


def leaf_counts(tx: Transaction, region_ids: Collection[int] | None = None) -> dict[int, int]:
    query = _with_leaves(region_ids).add_columns(func.count()).group_by(Specimen.species_id)
    return {species_id: leaves for species_id, leaves in tx.execute(query) if species_id}
