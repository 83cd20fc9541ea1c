"""Observations as they may leave the service: whole, or coarsened if their species is sensitive.

Whatever selects or orders them goes by what is published too. Otherwise a series of ever smaller
boxes, or a record's place among its neighbours in time, would give away what was taken out.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import and_, case, select, true

from leafwise.errors import NotFoundError
from leafwise_db.library import regions, species
from leafwise_db.library.areas import Area
from leafwise_db.maps import Box
from leafwise_db.observations import records, sensitive, typed_names
from leafwise_db.observations.search import Filter
from leafwise_db.schema.tables import GLOBAL, Document, Observation, Region, Species, Tree
from leafwise_db.state import Transaction
from leafwise_db.submissions.identifications import coarse
from leafwise_db.trees.visits import IS_VISIT

GENERALISED = "The position is rounded to 0.1 degrees, and the date to the month."
WITHHELD = (
    "Sensitive species: the exact position and time, the region, the observer, the tree id, the "
    "measurements, the notes and the photos are withheld."
)
_CELL = 0.1  # degrees, as `coarse` rounds; a second grid would narrow the place down
_LEAST_SHARE = 0.5  # of a cell, in the regions exported: they narrow the place down no further
_METRES_A_DEGREE = 111_700  # at most
ROWS_A_TRANSACTION = 1000


_Label = tuple[str, str, str, Species | None, bool, bool, str | None, bool, str]


class _Stored(NamedTuple):
    """The columns that are read. A row's own attributes would take most of an export's time."""

    id: str
    status: str
    region_id: int
    stays_sensitive: bool
    is_cleared: bool
    former_names: list[str]
    answer: Document
    species_id: int | None
    owners_species_id: int | None
    given_name: str
    is_chosen: bool
    lat: float
    lon: float
    accuracy_m: float | None
    observed_at: datetime
    utc_offset_minutes: int
    reviewed_at: datetime | None
    tree_id: str
    notes: str
    credit: str
    licence: str
    photos: list[Document]
    girth_cm: float | None
    height_m: float | None
    condition: str
    planted: bool | None
    state: str
    tree: int | None  # these two are of the tree that it is a visit to
    tree_planted: bool | None


class Published(NamedTuple):
    id: str
    status: str
    name: str  # empty while it is unnamed
    species: Species | None  # None while the name is new
    is_scientific: bool
    is_named_by_admin: bool
    corrected_from: str | None
    is_chosen: bool
    licence: str
    lat: float
    lon: float
    uncertainty_m: float | None
    when: str  # ISO 8601: a local time, or just a month
    days: tuple[date, date]  # the first and the last that `when` covers
    state: str
    is_coarsened: bool = False
    region: str | None = None
    confirmed_at: datetime | None = None
    tree_id: str = ""
    notes: str = ""
    credit: str = ""
    photos: tuple[tuple[str, str], ...] = ()  # of each, the path to sign and the media type
    tree: int | None = None  # the id of the one that it is a visit to
    girth_cm: float | None = None
    height_m: float | None = None
    condition: str = ""
    planted: bool | None = None  # as the observer said, or else as the register has it


class Export:
    """In the order of their random ids. Rejected ones come only if they are asked for.

    A faulty filter is refused at once. Each batch is then read in a transaction of its own, so
    a slow download holds nothing in the database.
    """

    def __init__(self, tx: Transaction, wanted: Filter) -> None:
        roughly = replace(
            wanted,
            box=wanted.box and _widened(wanted.box),
            since=wanted.since and wanted.since - timedelta(days=34),
        )
        is_kept = true() if wanted.status else Observation.status != "rejected"
        # Wrapped so that no index fits it: through one, all matches would be sorted for each batch.
        matches = case((and_(is_kept, *roughly.conditions(tx)), True), else_=False)
        columns = (getattr(Observation, name) for name in _Stored._fields[:-2])
        self._query = (
            select(*columns, Tree.id, Tree.planted)
            .outerjoin_from(Observation, Tree, IS_VISIT)
            .where(matches)
            .order_by(Observation.id)
        )
        self._state, self._wanted = tx.state, wanted
        self._genera = typed_names.known_genera(tx)
        self._areas: list[Area] | None = None  # None where the export is of no place in particular
        if wanted.region_ids is not None and GLOBAL not in wanted.region_ids:
            chosen = (tx.get_one(Region, id_) for id_ in wanted.region_ids)
            self._areas = list(filter(None, map(regions.area_of, chosen)))
        # So far, the sensitive ones that were left out because the regions would place them.
        self.withheld = 0

    def __iter__(self) -> Iterator[Published]:
        wanted, last = self._wanted, ""
        named: dict[int | None, Species] = {}
        while True:
            with self._state.read() as tx:
                later = self._query.where(Observation.id > last).limit(ROWS_A_TRANSACTION)
                rows = list(map(_Stored._make, tx.connection().execute(later).all()))
                reasons = list(map(sensitive.Lists(tx).why, rows))
                slugs = {each.id: regions.slug_of(each) for each in tx.scalars(select(Region))}
                new = {row.species_id for row in rows} - named.keys()
                named |= {id_: species.get(tx, id_) for id_ in new if id_}
            if not rows:
                return
            for row, reason in zip(rows, reasons, strict=True):
                label = _label(row, named.get(row.species_id), self._genera)
                if reason:
                    yield from self._if_wanted(_coarsened(row, label))
                elif _is_wanted(wanted, row):
                    yield _whole(row, label, slugs[row.region_id])
            last = rows[-1].id

    def _if_wanted(self, each: Published) -> Iterator[Published]:
        since, box, half = self._wanted.since, self._wanted.box, _CELL / 2
        if (since and each.days[1] < since.date()) or (box and not box.holds(each.lat, each.lon)):
            return
        cell = (each.lon - half, each.lat - half, each.lon + half, each.lat + half)
        if self._areas is None or any(it.share_of(*cell) >= _LEAST_SHARE for it in self._areas):
            yield each
        else:
            self.withheld += 1


def _widened(box: Box) -> Box:
    south, north = box.south - _CELL, box.north + _CELL
    if box.west > box.east:
        return Box(-180, south, 180, north)
    return Box(box.west - _CELL, south, box.east + _CELL, north)


def _is_wanted(wanted: Filter, row: _Stored) -> bool:
    is_recent = not wanted.since or row.observed_at >= wanted.since
    return is_recent and (not wanted.box or wanted.box.holds(row.lat, row.lon))


def _whole(row: _Stored, label: _Label, region: str | None) -> Published:
    moment = records.local_time(row.observed_at, row.utc_offset_minutes)
    return Published(
        *label,
        row.lat,
        row.lon,
        row.accuracy_m,
        moment.isoformat(timespec="seconds").replace("+00:00", "Z"),
        (moment.date(), moment.date()),
        row.state,
        region=region,
        tree=row.tree,
        girth_cm=row.girth_cm,
        height_m=row.height_m,
        condition=row.condition,
        planted=row.tree_planted if row.planted is None else row.planted,
        confirmed_at=row.reviewed_at if row.status == "confirmed" else None,
        tree_id=row.tree_id,
        notes=row.notes,
        credit=row.credit,
        photos=tuple(
            (f"observations/{row.id}/{position}/published", photo["media_type"])
            for position, photo in enumerate(row.photos)
        ),
    )


def _coarsened(row: _Stored, label: _Label) -> Published:
    lat, lon = coarse(row.lat) or 0.0, coarse(row.lon) or 0.0
    first = records.local_time(row.observed_at, row.utc_offset_minutes).date().replace(day=1)
    days = (first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1))
    uncertainty = _to_corner(lat) + 1000 * math.ceil((row.accuracy_m or 0) / 1000)
    month = f"{first:%Y-%m}"
    return Published(*label, lat, lon, uncertainty, month, days, row.state, is_coarsened=True)


def _label(row: _Stored, known: Species | None, genera: frozenset[str]) -> _Label:
    """The first fields of `Published`."""
    name = known.scientific_name if known else row.given_name
    by_admin = row.species_id != row.owners_species_id
    return (
        *(row.id, row.status, name, known, typed_names.is_scientific(name, genera), by_admin),
        *((by_admin and row.given_name) or None, row.is_chosen, row.licence),
    )


def _to_corner(lat: float) -> int:
    """Metres from a cell's middle to its furthest corner."""
    squeeze = math.cos(math.radians(max(abs(lat) - _CELL / 2, 0)))
    return math.ceil(_METRES_A_DEGREE * _CELL / 2 * math.hypot(1, squeeze))


def require_photos(tx: Transaction, observation: Observation) -> None:
    """A link in an old export stops once a new export would leave the photo out."""
    if observation.status == "rejected" or sensitive.Lists(tx).why(observation):
        raise NotFoundError("The picture is no longer published.")
