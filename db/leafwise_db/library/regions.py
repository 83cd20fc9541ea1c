"""Regions, and which one a request means."""

import hashlib
import json
import re
from collections.abc import Iterable

from sqlalchemy import delete, exists, func, or_, select, update

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise_db import paging
from leafwise_db.access.keys import Caller
from leafwise_db.library import areas, species_counts
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import (
    GLOBAL,
    Document,
    Key,
    Region,
    RegionSpecies,
    Specimen,
    answering,
)
from leafwise_db.state import Transaction

SLUG_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"
# `all` is what Pl@ntNet's clients call the global library.
_GLOBAL_SLUGS = ("global", "all")

# By region id: the digest of its area, and that area parsed.
_parsed: dict[int, tuple[str, areas.Area]] = {}

_HAS_PHOTOS = exists().where(
    Specimen.region_id == Region.id,
    Specimen.stage != "withdrawn",  # so that the index of a region's photos can be used
    answering.ANSWERS,
)
_HAS_LIST = exists().where(RegionSpecies.region_id == Region.id, Region.id != GLOBAL)
_DEFAULT = (
    select(Region)
    .where(Region.slug.is_not(None), or_(Region.is_chosen_default, _HAS_LIST, _HAS_PHOTOS))
    .order_by(Region.is_chosen_default.desc(), Region.id != GLOBAL)
    .order_by(Region.first_species_at.nulls_last(), Region.id)
    .limit(1)
)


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


def resolve(tx: Transaction, slug: str | None) -> int:
    """The id of the named region. Without a name, that of the global library."""
    return GLOBAL if not slug or slug.lower() in _GLOBAL_SLUGS else get(tx, slug).id


def own(tx: Transaction, caller: Caller, slug: str | None) -> int:
    """As `resolve`, but refuses a region that the caller's key does not act in."""
    region_id = resolve(tx, slug)
    caller.require_region(region_id)
    return region_id


def visible(tx: Transaction, caller: Caller, slug: str | None) -> frozenset[int] | None:
    """The regions that a list is narrowed to: the named one, or the caller's. None means all."""
    return frozenset([own(tx, caller, slug)]) if slug else caller.region_ids


def for_photo(
    tx: Transaction,
    slug: str | None = None,
    lat: float | None = None,
    lon: float | None = None,
    key_region_id: int | None = None,
) -> int:
    """The id of the region that answers a photo, or takes it as a contribution.

    That is the one it names; else the smallest around its position; else its key's, unless that
    has been removed; else the install's default.
    """
    require_whole_position(lat, lon)
    if slug:
        return resolve(tx, slug)
    if lat is not None and lon is not None and (found := around(tx, lat, lon)):
        return found[0].id
    if key_region_id is not None and tx.get_one(Region, key_region_id).slug:
        return key_region_id
    return default(tx).id


def require_whole_position(lat: float | None, lon: float | None) -> None:
    if (lat is None) != (lon is None):
        raise InputError("Give both lat and lon, or neither.", "incomplete_position")


def default(tx: Transaction) -> Region:
    """The region that an admin chose; else the global library if it has photos; else the first
    region that got photos or a list of species, and still has them; else the global library.
    """
    return tx.scalar(_DEFAULT) or tx.get_one(Region, GLOBAL)


def note_first_species(tx: Transaction, region_id: int) -> None:
    first = update(Region).where(Region.id == region_id, Region.first_species_at.is_(None))
    tx.execute(first.where(or_(_HAS_LIST, _HAS_PHOTOS)).values(first_species_at=now()))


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


def set_species(tx: Transaction, region: Region, species_ids: Iterable[int]) -> None:
    tx.execute(delete(RegionSpecies).where(RegionSpecies.region_id == region.id))
    add_species(tx, region.id, listed := set(species_ids))
    species_counts.keep_only(tx, region.id, listed)


def add_species(tx: Transaction, region_id: int, species_ids: Iterable[int]) -> None:
    rows = [{"region_id": region_id, "species_id": each} for each in species_ids]
    if rows:
        tx.execute(tx.upsert(RegionSpecies).on_conflict_do_nothing(), rows)
        note_first_species(tx, region_id)


def limited_keys(tx: Transaction, region_id: int) -> list[Key]:
    """The keys in use that name this region, perhaps among others."""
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
