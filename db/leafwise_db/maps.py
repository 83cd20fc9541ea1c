"""Boxes on the globe, and the clusters in which a map shows observations or trees."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, case, cast, func, select

from leafwise.errors import InputError
from leafwise_db.schema.columns import BigInt
from leafwise_db.schema.tables import Observation, Tree
from leafwise_db.state import Transaction

Placed = type[Observation] | type[Tree]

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

    def condition(self, table: Placed) -> ColumnElement[bool]:
        eastwards, westwards = table.lon >= self.west, table.lon <= self.east
        along = eastwards | westwards if self.west > self.east else eastwards & westwards
        return table.lat.between(self.south, self.north) & along


@dataclass(frozen=True)
class Cluster:
    lat: float
    lon: float
    count: int
    tallies: dict[str, int]
    box: Box
    only: int | str | None  # the id, where it is just one


def clusters(
    tx: Transaction,
    table: Placed,
    where: Sequence[ColumnElement[bool]],
    box: Box | None,
    across: int,
    tallies: Mapping[str, ColumnElement[bool]],
) -> list[Cluster]:
    """The rows in each cell of a grid, which has at most `across` cells each way.

    The cells halve with each step of zoom and are fixed to the globe, so panning moves no cluster.
    """
    lat, lon = table.lat, table.lon
    extent = (func.min(lon), func.min(lat), func.max(lon), func.max(lat))
    box = box or Box(*(edge or 0 for edge in tx.execute(select(*extent).where(*where)).one()))
    # On a Mercator map, a degree of latitude is the longer the further from the equator.
    squeeze = max(math.cos(math.radians(round((box.south + box.north) / 2, -1))), 0.1)
    span = max(box.width, (box.north - box.south) / squeeze)
    cell = 2 ** math.ceil(math.log2(max(span / across, _SMALLEST_CELL)))
    cells = (cast((lon + 180) / cell, BigInt), cast((lat + 90) / (cell * squeeze), BigInt))
    counts = [func.count(case((condition, 1))) for condition in tallies.values()]
    query = select(func.avg(lat), func.avg(lon), func.count(), func.min(table.id), *extent, *counts)
    found = []
    for north, east, count, id_, *rest in tx.execute(query.where(*where).group_by(*cells)):
        counted = dict(zip(tallies, rest[4:], strict=True))
        found.append(
            Cluster(north, east, count, counted, Box(*rest[:4]), id_ if count == 1 else None)
        )
    return found
