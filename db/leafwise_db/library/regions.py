"""Regions, and which one a request means."""

import hashlib
import json
import re
from collections.abc import Iterable

from sqlalchemy import delete, func, select

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise_db import paging
from leafwise_db.library import areas
from leafwise_db.schema.tables import (
    GLOBAL,
    Document,
    Key,
    LeafSet,
    Region,
    RegionSpecies,
    Specimen,
)
from leafwise_db.state import Transaction

SLUG_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"
# `all` is what Pl@ntNet's clients call the global library.
_GLOBAL_SLUGS = ("global", "all")

# By region id: the digest of its area, and that area parsed.
_parsed: dict[int, tuple[str, areas.Area]] = {}


def slug_of(region: Region) -> str | None:
    return None if region.id == GLOBAL else region.slug


def scope(region_id: int) -> set[int]:
    """The regions whose specimens answer in this one."""
    return {GLOBAL, region_id}


def get(tx: Transaction, slug: str) -> Region:
    region = tx.scalar(select(Region).where(Region.slug == slug.lower(), Region.id != GLOBAL))
    if region is None:
        raise NotFoundError(
            f"There is no region {slug!r}. List the regions, or create it first.", "unknown_region"
        )
    return region


def resolve(
    tx: Transaction, slug: str | None, lat: float | None = None, lon: float | None = None
) -> int:
    """The id of the named region, else of the smallest around a place, else the global one."""
    if (lat is None) != (lon is None):
        raise InputError("Give both lat and lon, or neither.", "incomplete_position")
    if slug:
        return GLOBAL if slug.lower() in _GLOBAL_SLUGS else get(tx, slug).id
    if lat is None or lon is None:
        return GLOBAL
    return next((region.id for region in around(tx, lat, lon)), GLOBAL)


def around(tx: Transaction, lat: float, lon: float) -> list[Region]:
    """The regions that hold a place, smallest first."""
    found = []
    for region in tx.scalars(select(Region).order_by(Region.id)).all():
        area = area_of(region)
        if area and area.covers(lat, lon):
            found.append((area.size, region))
    return [region for _, region in sorted(found, key=lambda pair: pair[0])]


def area_of(region: Region) -> areas.Area | None:
    if region.area_digest is None:
        return None
    digest, area = _parsed.get(region.id, (None, None))
    if area is None or digest != region.area_digest:
        area = areas.Area(region.area or {})
        _parsed[region.id] = (region.area_digest, area)
    return area


def create(tx: Transaction, slug: str, name: str, area: Document | None = None) -> Region:
    if not re.fullmatch(SLUG_PATTERN, slug) or slug in _GLOBAL_SLUGS:
        raise InputError(
            "A slug is up to 63 lower-case letters, digits, hyphens and underscores, "
            "and is not 'global' or 'all'.",
            "invalid_slug",
        )
    insert = tx.upsert(Region).values(slug=slug, name=name).on_conflict_do_nothing()
    region_id = tx.scalar(insert.returning(Region.id))
    if region_id is None:
        raise ConflictError(f"The region {slug!r} exists. Choose another slug.", "region_exists")
    region = tx.get_one(Region, region_id)
    set_area(region, area)
    return region


def set_area(region: Region, area: Document | None) -> None:
    region.area = None if area is None else areas.normalise(area)
    text = json.dumps(region.area).encode()
    region.area_digest = None if area is None else hashlib.sha256(text).hexdigest()


def retire(tx: Transaction, region: Region) -> None:
    """Free an empty region's slug. The row stays for the results that were given there."""
    in_use = select(Specimen.id).where(
        Specimen.region_id == region.id, Specimen.stage != "withdrawn"
    )
    has_sets = select(LeafSet.id).where(LeafSet.region_id == region.id)
    if tx.scalar(in_use.limit(1)) or tx.scalar(has_sets.limit(1)):
        raise ConflictError(
            "The region still has leaves. Remove its leaf sets and contributions first.",
            "region_in_use",
        )
    region.slug = None
    set_area(region, None)
    set_species(tx, region, ())


def set_species(tx: Transaction, region: Region, species_ids: Iterable[int]) -> None:
    tx.execute(delete(RegionSpecies).where(RegionSpecies.region_id == region.id))
    tx.add_all(RegionSpecies(region_id=region.id, species_id=each) for each in set(species_ids))


def add_species(tx: Transaction, region_id: int, species_ids: Iterable[int]) -> None:
    rows = [{"region_id": region_id, "species_id": each} for each in species_ids]
    tx.execute(tx.upsert(RegionSpecies).on_conflict_do_nothing(), rows)


def limited_keys(tx: Transaction, region_id: int) -> list[Key]:
    """The keys in use that are limited to this region, perhaps among others."""
    standing = select(Key).where(Key.revoked_at.is_(None)).order_by(Key.id)
    return [key for key in tx.scalars(standing) if region_id in (key.region_ids or ())]


def listed_species(tx: Transaction, region_id: int) -> set[int]:
    query = select(RegionSpecies.species_id).where(RegionSpecies.region_id == region_id)
    return set(tx.scalars(query))


def listing(tx: Transaction, window: paging.Window) -> paging.Page[Region]:
    query = select(Region).where(Region.id != GLOBAL, Region.slug.is_not(None))
    return paging.page(tx, query, window, Region.id)


def leaf_count(tx: Transaction, region_id: int) -> int:
    leaves = select(func.count()).where(Specimen.region_id == region_id, Specimen.state == "live")
    return tx.execute(leaves).scalar_one()
