"""Observations as they may leave the service: whole, or coarsened if their species is sensitive.

Whatever selects or orders them goes by what is published too. Otherwise a series of ever smaller
boxes, or a record's place among its neighbours in time, would give away what was taken out.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import Row, Select, and_, case, select, true

from leafwise.errors import NotFoundError
from leafwise_db.library import regions, species
from leafwise_db.observations import records, sensitive
from leafwise_db.observations.search import Box, Filter
from leafwise_db.schema.tables import Observation, Region, Species
from leafwise_db.state import State, Transaction
from leafwise_db.submissions.identifications import coarse

GENERALISED = "The position is rounded to 0.1 degrees, and the date to the month."
WITHHELD = (
    "Sensitive species: the exact position and time, the region, the observer, the tree id, the "
    "notes and the photos are withheld."
)
_CELL = 0.1  # degrees, as `coarse` rounds; a second grid would narrow the place down
_METRES_A_DEGREE = 111_700  # at most
_BATCH = 1000

_Row = Row[*tuple[Any, ...]]

_COLUMNS = (
    *(Observation.id, Observation.status, Observation.region_id, Observation.stays_sensitive),
    *(Observation.species_id, Observation.owners_species_id, Observation.given_name),
    *(Observation.lat, Observation.lon, Observation.accuracy_m),
    *(Observation.observed_at, Observation.utc_offset_minutes, Observation.reviewed_at),
    *(Observation.tree_id, Observation.notes, Observation.credit, Observation.licence),
    *(Observation.photos, Observation.is_chosen),
)


@dataclass(frozen=True)
class Published:
    id: str
    status: str
    name: str
    species: Species | None  # None while the name is new
    corrected_from: str | None
    is_chosen: bool
    licence: str
    lat: float
    lon: float
    uncertainty_m: float | None
    when: str  # ISO 8601: a local time, or just a month
    days: tuple[date, date]  # the first and the last that `when` covers
    is_coarsened: bool = False
    region: str | None = None
    confirmed_at: datetime | None = None
    tree_id: str = ""
    notes: str = ""
    credit: str = ""
    photos: tuple[tuple[str, str], ...] = ()  # of each, the path to sign and the media type


def read(tx: Transaction, wanted: Filter) -> Iterator[Published]:
    """In the order of their random ids. Rejected ones come only if they are asked for.

    A faulty filter is refused at once. Each batch is then read in a transaction of its own, so
    a slow download holds nothing in the database.
    """
    roughly = replace(
        wanted,
        box=wanted.box and _widened(wanted.box),
        since=wanted.since and wanted.since - timedelta(days=34),
    )
    is_kept = true() if wanted.status else Observation.status != "rejected"
    # Wrapped so that no index fits it: through one, all matches would be sorted for each batch.
    matches = case((and_(is_kept, *roughly.conditions(tx)), True), else_=False)
    query = select(*_COLUMNS).where(matches)
    return (each for row, each in _batches(tx.state, query) if _is_wanted(wanted, row, each))


def _is_wanted(wanted: Filter, row: _Row, each: Published) -> bool:
    if wanted.box and not wanted.box.holds(each.lat, each.lon):
        return False
    if wanted.since and each.is_coarsened:
        return each.days[1] >= wanted.since.date()
    return not wanted.since or bool(row.observed_at >= wanted.since)


def _widened(box: Box) -> Box:
    south, north = box.south - _CELL, box.north + _CELL
    if box.west > box.east:
        return Box(-180, south, 180, north)
    return Box(box.west - _CELL, south, box.east + _CELL, north)


def _batches(state: State, query: Select[*tuple[Any, ...]]) -> Iterator[tuple[_Row, Published]]:
    named: dict[int, Species] = {}
    last = ""
    while True:
        with state.read() as tx:
            later = query.where(Observation.id > last).order_by(Observation.id)
            rows = tx.execute(later.limit(_BATCH)).all()
            lists = sensitive.Lists(tx)
            slugs = {each.id: regions.slug_of(each) for each in tx.scalars(select(Region))}
            new = {row.species_id for row in rows} - named.keys() - {None}
            named |= {id_: species.get(tx, id_) for id_ in new}
        if not rows:
            return
        for row in rows:
            yield row, _publish(row, named.get(row.species_id), slugs[row.region_id], lists)
        last = rows[-1].id


def _publish(
    row: _Row, named: Species | None, region: str | None, lists: sensitive.Lists
) -> Published:
    name = named.scientific_name if named else row.given_name
    moment = records.local_time(row.observed_at, row.utc_offset_minutes)
    corrected_from = row.given_name if row.species_id != row.owners_species_id else None
    label = (row.id, row.status, name, named, corrected_from, row.is_chosen, row.licence)
    if row.stays_sensitive or lists.hold(name, row.region_id, row.lat, row.lon):
        lat, lon = coarse(row.lat) or 0.0, coarse(row.lon) or 0.0
        first = moment.date().replace(day=1)
        days = (first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1))
        uncertainty = _to_corner(lat) + 1000 * math.ceil((row.accuracy_m or 0) / 1000)
        return Published(*label, lat, lon, uncertainty, f"{first:%Y-%m}", days, is_coarsened=True)
    return Published(
        *label,
        row.lat,
        row.lon,
        row.accuracy_m,
        moment.isoformat(timespec="seconds").replace("+00:00", "Z"),
        (moment.date(), moment.date()),
        region=region,
        confirmed_at=row.reviewed_at if row.status == "confirmed" else None,
        tree_id=row.tree_id,
        notes=row.notes,
        credit=row.credit,
        photos=tuple(
            (f"observations/{row.id}/{position}/published", photo["media_type"])
            for position, photo in enumerate(row.photos)
        ),
    )


def _to_corner(lat: float) -> int:
    """Metres from a cell's middle to its furthest corner."""
    squeeze = math.cos(math.radians(max(abs(lat) - _CELL / 2, 0)))
    return math.ceil(_METRES_A_DEGREE * _CELL / 2 * math.hypot(1, squeeze))


def require_photos(tx: Transaction, observation: Observation) -> None:
    """A link in an old export stops once a new export would leave the photo out."""
    if observation.status == "rejected" or sensitive.is_sensitive(tx, observation):
        raise NotFoundError("The picture is no longer published.")
