"""Finding trees: by number, nearest first, and as the clusters of a map."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from sqlalchemy import ColumnElement, Double, case, false, func, literal, select, tuple_

from leafwise.names import parse_name, split_cultivar
from leafwise_db import maps, paging
from leafwise_db.access.keys import Caller
from leafwise_db.library import species
from leafwise_db.maps import Box
from leafwise_db.observations import sensitive
from leafwise_db.schema.tables import Region, Species, Tree
from leafwise_db.state import Transaction
from leafwise_db.trees.records import METRES_A_DEGREE

Position = tuple[float, float]
# A tree's sort key: the square of its distance in degrees, or 0, and its id.
_Key = tuple[float, int]

# The nearest are looked for within each of these many metres in turn, and then everywhere.
_REACHES = (150, 500, 1500, 5000)
_BATCH = 1000
_START: _Key = (0.0, 0)


@dataclass(frozen=True)
class Filter:
    region_ids: frozenset[int] | None = None
    box: Box | None = None
    tree_id: str | None = None
    species: int | str | None = None
    photo_check: str | None = None
    not_visited_since: date | None = None
    state: str | None = None

    def conditions(self, tx: Transaction) -> list[ColumnElement[bool]]:
        # The indexes start with the region, so all regions are asked for by name.
        region_ids = tx.scalars(select(Region.id)) if self.region_ids is None else self.region_ids
        found: list[ColumnElement[bool]] = [Tree.region_id.in_(sorted(region_ids))]
        if self.box:
            found.append(self.box.condition(Tree))
        if self.species is not None:
            found += _is_named(tx, self.species)
        if self.not_visited_since:
            found.append(func.coalesce(Tree.last_visit, "") < self.not_visited_since.isoformat())
        for name in ("tree_id", "photo_check", "state"):
            if value := getattr(self, name):
                found.append(getattr(Tree, name) == value)
        return found


def _is_named(tx: Transaction, reference: int | str) -> list[ColumnElement[bool]]:
    """A genus covers its species, and a species its varieties and cultivars."""
    known = species.find(tx, reference)
    base, cultivar = split_cultivar(known.scientific_name if known else str(reference))
    known = species.by_name(tx, base)
    name = parse_name(known.scientific_name if known else base)
    kin = select(Species.id, Species.scientific_name).filter_by(genus=name.genus)
    ids = [
        id_
        for id_, other in tx.execute(kin)
        if f"{parse_name(other).key} ".startswith(f"{name.key} ")
    ]
    found: list[ColumnElement[bool]] = [Tree.species_id.in_(ids) if ids else false()]
    if cultivar:
        found.append(func.lower(Tree.cultivar) == func.lower(cultivar))
    return found


def listing(
    tx: Transaction,
    caller: Caller,
    wanted: Filter,
    window: paging.Window,
    near: Position | None = None,
) -> paging.Page[Tree]:
    """In the order in which they were added, or the nearest first of those that have a place.

    Anyone but an admin sees only the registers that are shown to apps, and no sensitive tree.
    """
    where = wanted.conditions(tx)
    if caller.region_ids is not None:
        where.append(Tree.region_id.in_(caller.region_ids))
    if caller.role != "admin":
        where.append(
            Tree.region_id.in_(tx.scalars(select(Region.id).where(Region.shows_trees)).all())
        )
    after = paging.decode(window.cursor, _square, paging.whole_number) if window.cursor else _START
    size = None if window.limit is None else window.limit + 1
    # A few more than that are read, since some may be sensitive.
    found = _in_order(tx, where, near, (after[0], after[1]), size + size // 16 if size else _BATCH)
    if caller.role != "admin":
        lists = sensitive.Lists(tx)
        found = (each for each in found if not lists.hides_tree(each[1]))
    rows = list(islice(found, size))
    has_more = len(rows) == size
    trees = [tree for _, tree in rows[: window.limit]]
    return paging.Page(trees, paging.encode(rows[-2][0]) if has_more else None)


def _square(text: str) -> float:
    if not 0 <= (value := float(text)) <= 360**2:
        raise ValueError(text)
    return value


def _in_order(
    tx: Transaction, where: list[ColumnElement[bool]], near: Position | None, after: _Key, size: int
) -> Iterator[tuple[_Key, Tree]]:
    square = _square_distance(near) if near else literal(0.0)
    for reach in (*_REACHES, None) if near else (None,):
        while True:
            query = select(square.label("square"), Tree.id).where(*where).limit(size)
            if near:
                query = query.where(Tree.lat.is_not(None)).order_by("square", Tree.id)
                if after != _START:
                    query = query.where(tuple_(square, Tree.id) > tuple_(*map(literal, after)))
                if reach:
                    radius = math.sqrt(after[0]) + reach / METRES_A_DEGREE
                    query = query.where(_around(near, radius).condition(Tree), square <= radius**2)
            else:
                query = query.where(Tree.id > after[1]).order_by(Tree.id)
            keys = tx.execute(query).all()
            by_id = _read(tx, [id_ for _, id_ in keys]) if keys else {}
            for square_degrees, id_ in keys:
                after = (square_degrees or 0.0, id_)
                if id_ in by_id:
                    yield after, by_id[id_]
            if len(keys) < size:
                break
            size = max(size, min(2 * size, _BATCH))


def _read(tx: Transaction, ids: list[int]) -> dict[int, Tree]:
    trees = tx.scalars(select(Tree).where(Tree.id.in_(ids))).all()
    species.hold(tx, {id_ for it in trees for id_ in (it.species_id, it.answer_species_id)})
    return {tree.id: tree for tree in trees}


def _square_distance(near: Position) -> ColumnElement[float | None]:
    """The haversine formula for small angles. SQLite may have no cosine, so it takes a tangent."""
    cos, sin = math.cos(math.radians(near[0])), math.sin(math.radians(near[0]))
    north, apart = Tree.lat - near[0], func.abs(Tree.lon - near[1], type_=Double)
    east = case((apart > 180, 360 - apart), else_=apart)
    squeeze = func.abs(cos * cos - math.radians(cos * sin) * north, type_=Double)
    return north * north + east * east * squeeze


def _around(near: Position, radius: float) -> Box:
    """It holds all that `_square_distance` puts within so many degrees."""
    lat, lon = near
    cos, sin = math.cos(math.radians(lat)), math.sin(math.radians(lat))
    squeeze = cos * (cos - abs(sin) * math.radians(radius))
    reach = radius / math.sqrt(squeeze) if squeeze > 0 else 180
    if reach >= 180:
        return Box(-180, lat - radius, 180, lat + radius)
    west, east = ((edge + 180) % 360 - 180 for edge in (lon - reach, lon + reach))
    return Box(west, lat - radius, east, lat + radius)


def clusters(tx: Transaction, wanted: Filter, across: int) -> list[maps.Cluster]:
    where = [*wanted.conditions(tx), Tree.lat.is_not(None), Tree.lon.is_not(None)]
    tallies = {
        "contradicts": Tree.photo_check == "contradicts",
        "unvisited": Tree.last_visit.is_(None),
    }
    return maps.clusters(tx, Tree, where, wanted.box, across, tallies)
