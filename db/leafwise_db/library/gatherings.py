"""Gatherings: what is ordered, and what earlier ones have taken."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select

from leafwise.errors import InputError, NotFoundError
from leafwise.leafsets import stream_checklist
from leafwise.leafsets.tables.choices import ANY_NAME
from leafwise.sources.inaturalist.photo_search import DEFAULT_PER_SPECIES
from leafwise.sources.inaturalist.places import DEFAULT_RADIUS_KM, Place, place_near, place_of_area
from leafwise.sources.licences import DEFAULT_LICENCES
from leafwise_db.library import regions, species_counts
from leafwise_db.schema.tables import GatheredPhoto, Region
from leafwise_db.state import Transaction

MAX_SPECIES = 5000
MAX_PER_SPECIES = 1000


@dataclass(frozen=True)
class GatherOrder:
    region: str  # a slug, which may be new
    lat: float | None = None
    lon: float | None = None
    radius: float | None = None
    place: str | None = None
    species: list[str] = field(default_factory=list)  # the most wanted first
    trees: dict[str, int] = field(default_factory=dict)  # of those, if an inventory names them
    taxa: list[str] = field(default_factory=list)
    max_species: int | None = None
    per_species: int = DEFAULT_PER_SPECIES
    licences: list[str] = field(default_factory=lambda: list(DEFAULT_LICENCES))
    dry_run: bool = False
    retire_starter: bool = False
    name: str | None = None  # of a new region, if it is not that of its place
    notes: list[str] = field(default_factory=list)  # from reading the species' file

    def __post_init__(self) -> None:
        if (self.lat is None) != (self.lon is None):
            raise InputError("Give both lat and lon, or neither.", "incomplete_position")
        if self.lat is None and self.radius is not None:
            raise InputError("A radius needs a position to be around.", "invalid_place")
        if self.around() and self.place:
            raise InputError("Give a position or a place's name, not both.", "invalid_place")
        if self.species and self.taxa:
            raise InputError("Give a list of species or taxa to look within, not both.")

    @property
    def set_name(self) -> str:
        return f"inaturalist-{self.region.lower()}"

    def around(self) -> Place | None:
        if self.lat is None or self.lon is None:
            return None
        radius = DEFAULT_RADIUS_KM if self.radius is None else self.radius
        return place_near(self.lat, self.lon, radius)


def split_names(text: str) -> list[str]:
    return list(filter(None, map(str.strip, re.split(r"[,;\n]", text))))


def read_species(
    source: Path | bytes, column: str | None = None
) -> tuple[dict[str, int], list[str]]:
    """The names in a checklist or an inventory, each with its trees, most first; and notes."""
    # iNaturalist is asked for every name, and knows better which are plants.
    with stream_checklist(source, species_column=column, accept=[ANY_NAME]) as checklist:
        rows = Counter({taxon.name: species_counts.trees_of(taxon) for taxon in checklist.taxa})
        reasons = Counter(each.reason for each in checklist.skipped)
    if not rows:
        raise InputError("The list names no species.", "not_a_checklist")
    notes = [f"Rows left out of the list: {n:,}. {why}" for why, n in reasons.most_common(5)]
    return dict(rows.most_common(MAX_SPECIES)), [*checklist.notes, *notes]


def region_of(tx: Transaction, order: GatherOrder) -> Region | None:
    """None if the region is new."""
    try:
        return tx.get_one(Region, regions.resolve(tx, order.region))
    except NotFoundError:
        return None


def own_area(tx: Transaction, order: GatherOrder) -> Place | None:
    region = region_of(tx, order)
    return place_of_area(region.name, region.area) if region and region.area else None


def remember(tx: Transaction, leaf_set_id: int, urls: Iterable[str]) -> None:
    for url in urls:
        insert = tx.upsert(GatheredPhoto).values(leaf_set_id=leaf_set_id, url=url)
        tx.execute(insert.on_conflict_do_nothing())


def remembered(tx: Transaction, leaf_set_id: int) -> set[str]:
    return set(tx.scalars(select(GatheredPhoto.url).filter_by(leaf_set_id=leaf_set_id)))
