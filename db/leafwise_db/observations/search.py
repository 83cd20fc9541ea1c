"""Finding observations: as a list, and as the clusters of a map."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import ColumnElement, case, cast, func, select

from leafwise.errors import InputError
from leafwise.names import parse_name
from leafwise_db import paging
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import species
from leafwise_db.schema.columns import BigInt
from leafwise_db.schema.tables import Observation, Species
from leafwise_db.state import Transaction

Order = Literal["newest", "doubtful"]

_SMALLEST_CELL = 1e-6  # degrees; about 10 cm


@dataclass(frozen=True)
class Box:
    """As in GeoJSON: where `west` is greater than `east`, it spans the antimeridian."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def parse(cls, text: str) -> "Box":
        try:
            west, south, east, north = map(float, text.split(","))
        except ValueError:
            west = south = east = north = math.nan
        if not (abs(west) <= 180 and abs(east) <= 180 and -90 <= south <= north <= 90):
            raise InputError(
                "A bbox is west,south,east,north in degrees, such as 9.9,49.7,10.0,49.8.",
                "invalid_bbox",
            )
        return cls(west, south, east, north)

    @property
    def width(self) -> float:
        return self.east - self.west + (360 if self.west > self.east else 0)

    def holds(self, lat: float, lon: float) -> bool:
        sides = (lon >= self.west, lon <= self.east)
        return self.south <= lat <= self.north and (any if self.west > self.east else all)(sides)

    def condition(self) -> ColumnElement[bool]:
        eastwards, westwards = Observation.lon >= self.west, Observation.lon <= self.east
        along = eastwards | westwards if self.west > self.east else eastwards & westwards
        return Observation.lat.between(self.south, self.north) & along


@dataclass(frozen=True)
class Filter:
    region_ids: frozenset[int] | None = None
    box: Box | None = None
    species: int | str | None = None
    status: str | None = None
    since: datetime | None = None

    def conditions(self, tx: Transaction) -> list[ColumnElement[bool]]:
        found: list[ColumnElement[bool]] = []
        if self.region_ids is not None:
            found.append(Observation.region_id.in_(self.region_ids))
        if self.box:
            found.append(self.box.condition())
        if self.species is not None:
            found.append(_is_named(tx, self.species))
        if self.status:
            found.append(Observation.status == self.status)
        if self.since:
            found.append(Observation.observed_at >= self.since.astimezone(UTC))
        return found


def _is_named(tx: Transaction, reference: int | str) -> ColumnElement[bool]:
    """A genus covers its species."""
    known = species.find(tx, reference)
    name = parse_name(known.scientific_name if known else str(reference))
    is_new = Observation.species_id.is_(None)
    if name.rank != "genus":
        return (
            Observation.species_id == known.id
            if known
            else is_new & (Observation.given_key == name.key)
        )
    of_genus = Observation.species_id.in_(select(Species.id).filter_by(genus=name.genus))
    begins_so = (Observation.given_key + " ").startswith(f"{name.key} ", autoescape=True)
    return of_genus | (is_new & begins_so)


def listing(
    tx: Transaction,
    caller: Caller,
    wanted: Filter,
    window: paging.Window,
    order: Order = "newest",
    *,
    own: bool = False,
) -> paging.Page[Observation]:
    """An admin's regions, or anyone else's own."""
    query = select(Observation).where(*wanted.conditions(tx))
    if own or caller.role != "admin":
        caller.require_identity()
        query = query.where(Observation.sender.in_(keys.senders_of(tx, caller)))
    else:
        query = query.where(*Filter(caller.region_ids).conditions(tx))
    key = Observation.doubt if order == "doubtful" else Observation.observed_at
    page = paging.page(tx, query, window, key, Observation.id, descending=True)
    # The species are read in one query. The session caches them only while `tx.info` holds them.
    named = {each["species"] for row in page.rows for each in row.answer["results"]}
    named |= {row.species_id for row in page.rows}
    tx.info[__name__] = tx.scalars(select(Species).where(Species.id.in_(named - {None}))).all()
    return page


@dataclass(frozen=True)
class Cluster:
    lat: float
    lon: float
    count: int
    unconfirmed: int
    rejected: int
    box: Box
    observation_id: str | None  # where it is just one


def clusters(tx: Transaction, wanted: Filter, across: int) -> list[Cluster]:
    """The observations in each cell of a grid, which has at most `across` cells each way.

    The cells halve with each step of zoom and are fixed to the globe, so panning moves no cluster.
    """
    where = wanted.conditions(tx)
    lat, lon = Observation.lat, Observation.lon
    extent = (func.min(lon), func.min(lat), func.max(lon), func.max(lat))
    box = wanted.box or Box(
        *(edge or 0 for edge in tx.execute(select(*extent).where(*where)).one())
    )
    # On a Mercator map, a degree of latitude is the longer the further from the equator.
    squeeze = max(math.cos(math.radians(round((box.south + box.north) / 2, -1))), 0.1)
    span = max(box.width, (box.north - box.south) / squeeze)
    cell = 2 ** math.ceil(math.log2(max(span / across, _SMALLEST_CELL)))
    cells = (cast((lon + 180) / cell, BigInt), cast((lat + 90) / (cell * squeeze), BigInt))
    tallies = [
        func.count(case((Observation.status == status, 1)))
        for status in ("unconfirmed", "rejected")
    ]
    query = select(func.avg(lat), func.avg(lon), func.count(), *tallies, func.min(Observation.id))
    return [
        Cluster(north, east, count, waiting, rejected, Box(*edges), id_ if count == 1 else None)
        for north, east, count, waiting, rejected, id_, *edges in tx.execute(
            query.add_columns(*extent).where(*where).group_by(*cells)
        )
    ]
