"""Finding observations: as a list, and as the clusters of a map."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import ColumnElement, select

from leafwise.names import parse_name
from leafwise_db import maps, paging
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import species
from leafwise_db.maps import Box
from leafwise_db.schema.tables import Observation, Species
from leafwise_db.state import Transaction

Order = Literal["newest", "doubtful"]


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
            found.append(self.box.condition(Observation))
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
    named = {each["species"] for row in page.rows for each in row.answer["results"]}
    species.hold(tx, named | {row.species_id for row in page.rows})
    return page


def clusters(tx: Transaction, wanted: Filter, across: int) -> list[maps.Cluster]:
    tallies = {status: Observation.status == status for status in ("unconfirmed", "rejected")}
    return maps.clusters(tx, Observation, wanted.conditions(tx), wanted.box, across, tallies)
