"""Accuracy in real use: the library's answers, against what people chose and admins confirmed.

An index's own score says how well the library knows its own photos. This says how it does on new
ones. Each identification counts once, whether it was recorded or contributed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from leafwise.names import agree
from leafwise_db.observations import records
from leafwise_db.schema.tables import (
    Contribution,
    Document,
    Identification,
    Observation,
    Species,
    Specimen,
)
from leafwise_db.state import Transaction

_Z = 1.959964  # for 95%


@dataclass(frozen=True)
class Rate:
    right: int
    n: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which holds up with few cases and at 0% or 100%."""
        if not self.n:
            return 0.0, 1.0
        middle = self.right + _Z**2 / 2
        reach = _Z * math.sqrt(self.right * (self.n - self.right) / self.n + _Z**2 / 4)
        scale = self.n + _Z**2
        return max(0.0, (middle - reach) / scale), min(1.0, (middle + reach) / scale)


class Case(NamedTuple):
    region_id: int
    species: int | str  # a name, where it is new to the library
    month: str
    is_confirmed: bool  # by an admin
    is_first: bool
    is_in_five: bool | None  # None where the client asked for fewer results


@dataclass
class Score:
    n: int = 0
    first: int = 0
    asked_for_five: int = 0
    in_five: int = 0

    def add(self, case: Case, times: int) -> None:
        self.n += times
        self.first += times * case.is_first
        self.asked_for_five += times * (case.is_in_five is not None)
        self.in_five += times * bool(case.is_in_five)

    @property
    def top1(self) -> Rate:
        return Rate(self.first, self.n)

    @property
    def top5(self) -> Rate:
        return Rate(self.in_five, self.asked_for_five)


@dataclass
class Report:
    overall: Score = field(default_factory=Score)
    confirmed: Score = field(default_factory=Score)
    by_region: dict[int, Score] = field(default_factory=lambda: defaultdict(Score))
    by_species: dict[int | str, Score] = field(default_factory=lambda: defaultdict(Score))
    by_month: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))


def report(
    tx: Transaction, region_ids: frozenset[int] | None, *, confirmed_only: bool = False
) -> Report:
    found = Report()
    for case, times in Counter(_cases(tx, region_ids)).items():
        if case.is_confirmed:
            found.confirmed.add(case, times)
        if case.is_confirmed or not confirmed_only:
            found.overall.add(case, times)
            found.by_region[case.region_id].add(case, times)
            found.by_species[case.species].add(case, times)
            found.by_month[case.month].add(case, times)
    return found


def _cases(tx: Transaction, region_ids: frozenset[int] | None) -> Iterator[Case]:
    every = tx.execute(select(Species.id, Species.scientific_name, Species.merged_into_id)).all()
    names, merged = {row[0]: row[1] for row in every}, {row[0]: row[2] for row in every}

    def name_of(species_id: int) -> str:
        into = merged[species_id]
        return names[species_id] if into is None else name_of(into)

    @cache
    def is_right(named: int | str, species_id: int) -> bool:
        name = name_of(named) if isinstance(named, int) else named
        return bool(name) and agree(name, name_of(species_id))

    def judge(named: int | str, answer: Document, top_k: int) -> tuple[bool, bool | None]:
        right = [is_right(named, it["species"]) for it in answer["results"][: records.KEPT_RESULTS]]
        return any(right[:1]), any(right) if top_k >= records.KEPT_RESULTS else None

    counted: set[str] = set()
    observed, contributed = _observed(), _contributed()
    if region_ids is not None:
        observed = observed.where(Observation.region_id.in_(region_ids))
        contributed = contributed.where(Contribution.region_id.in_(region_ids))
    # An admin's label takes priority over anyone else's.
    for is_confirmed in (True, False):
        is_reviewed = (Contribution.status == "accepted") & Contribution.reviewed_at.is_not(None)
        status = "confirmed" if is_confirmed else "unconfirmed"
        rows = tx.connection().execute(observed.where(Observation.status == status))
        for asked, region_id, species_id, name, answer, moment, offset in rows:
            if asked not in counted:
                counted.add(asked)
                named, month = species_id or name, _month(moment + timedelta(minutes=offset))
                judged = judge(named, answer, answer["top_k"])
                yield Case(region_id, named, month, is_confirmed, *judged)
        rows = tx.connection().execute(
            contributed.where(is_reviewed if is_confirmed else ~is_reviewed)
        )
        for asked, region_id, species_id, name, answer, top_k, moment in rows:
            if asked not in counted and "results" in (answer or ()):
                counted.add(asked)
                named = species_id or name
                judged = judge(named, answer, top_k)
                yield Case(region_id, named, _month(moment), is_confirmed, *judged)


class Confirmed(NamedTuple):
    id: str
    species: int
    plant: int  # equal for visits to one tree, and unlike any specimen's group
    specimens: list[int]  # that its photos have become


def confirmed(tx: Transaction, region_id: int | None) -> list[Confirmed]:
    """The observations with photos whose species an admin vouches for, newest first."""
    which = [Observation.status == "confirmed", Observation.species_id.is_not(None)]
    which += [] if region_id is None else [Observation.region_id == region_id]
    rows = tx.execute(
        select(Observation.id, Observation.species_id, Observation.photos, Specimen.id)
        .add_columns(Observation.region_id, Observation.tree_id)
        .outerjoin(Specimen, Specimen.contribution_id == Observation.contribution_id)
        .where(*which)
        .order_by(Observation.observed_at.desc(), Observation.id)
    )
    found: dict[str, Confirmed] = {}
    plants: dict[tuple[int, str], int] = {}
    for id_, species_id, photos, specimen_id, region, tree in rows:
        if photos:
            plant = plants.setdefault((region, tree or id_), -1 - len(plants))
            own = found.setdefault(id_, Confirmed(id_, species_id, plant, []))
            own.specimens.extend([specimen_id] if specimen_id else [])
    return list(found.values())


def _month(moment: datetime) -> str:
    return f"{moment.year}-{moment.month:02}"


def _observed() -> Select[*tuple[Any, ...]]:
    """Leaves out those that just took the best result, which would always count as right."""
    return select(
        Observation.identification_id,
        Observation.region_id,
        Observation.species_id,
        Observation.given_name,
        Observation.answer,
        Observation.observed_at,
        Observation.utc_offset_minutes,
    ).where(
        Observation.is_chosen | (Observation.status == "confirmed"), Observation.state == "standing"
    )


def _contributed() -> Select[*tuple[Any, ...]]:
    return (
        select(
            Contribution.identification_id,
            Contribution.region_id,
            Contribution.species_id,
            Contribution.species_name,
            Identification.result,
            Identification.top_k,
            Identification.created_at,
        )
        .join(Identification, Identification.id == Contribution.identification_id)
        .where(Contribution.status.in_(("checking", "pending", "accepted")))
    )
