"""Sensitive species: which observations must not give their place away."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from sqlalchemy import delete, func, select, update

from leafwise.names import parse_name
from leafwise_db.library import regions, revisions, species
from leafwise_db.library.areas import Area
from leafwise_db.schema.tables import (
    GLOBAL,
    Observation,
    Region,
    SensitiveSpecies,
    Species,
    SpeciesName,
)
from leafwise_db.state import Transaction

_BATCH = 10_000  # a statement takes only so many values
_NAME = func.coalesce(
    select(Species.scientific_name).where(Species.id == Observation.species_id).scalar_subquery(),
    Observation.given_name,
)


def listed(tx: Transaction, region_id: int) -> list[Species]:
    own = select(Species).join(SensitiveSpecies).where(SensitiveSpecies.region_id == region_id)
    return list(tx.scalars(own.order_by(Species.scientific_name)))


def set_listed(tx: Transaction, region: Region, names: Sequence[int | str]) -> None:
    revisions.lock(tx)
    ids = {species.find_or_create(tx, name).id for name in names}
    tx.execute(delete(SensitiveSpecies).where(SensitiveSpecies.region_id == region.id))
    tx.add_all(SensitiveSpecies(region_id=region.id, species_id=each) for each in ids)


class Lists:
    """The regions' lists as they are now.

    A list holds for its region's observations and for any other inside its area, and a name
    holds for all below it: a genus for its species, a species for its varieties and cultivars.
    """

    def __init__(self, tx: Transaction, only: Region | None = None) -> None:
        query = select(SpeciesName.key, Region).select_from(SensitiveSpecies).join(Region)
        query = query.join(SpeciesName, SpeciesName.species_id == SensitiveSpecies.species_id)
        self._by_key: dict[str, list[tuple[int, Area | None]]] = defaultdict(list)
        for key, region in tx.execute(query.where(Region.id == only.id) if only else query).all():
            self._by_key[key].append((region.id, regions.area_of(region)))

    def hold(self, name: str, region_id: int, lat: float, lon: float) -> bool:
        return any(
            listed_in == region_id or (area is not None and area.covers(lat, lon))
            for key in _keys_above(name)
            for listed_in, area in self._by_key.get(key, ())
        )


@lru_cache(maxsize=4096)
def _keys_above(name: str) -> list[str]:
    """Of its genus, of its species, and so on down to the name itself."""
    return list(accumulate(parse_name(name).key.split(), lambda above, word: f"{above} {word}"))


def is_sensitive(tx: Transaction, observation: Observation, lists: Lists | None = None) -> bool:
    named = observation.species_id
    name = species.get(tx, named).scientific_name if named else observation.given_name
    place = (observation.region_id, observation.lat, observation.lon)
    return observation.stays_sensitive or (lists or Lists(tx)).hold(name, *place)


def before_removal(tx: Transaction, region: Region) -> None:
    """Give a region's observations to the global library, and keep hidden what its list hid."""
    if listed(tx, region.id):
        lists = Lists(tx, only=region)
        every = select(
            Observation.id, _NAME, Observation.region_id, Observation.lat, Observation.lon
        )
        hidden = [
            id_ for id_, name, own, lat, lon in tx.execute(every) if lists.hold(name, own, lat, lon)
        ]
        for start in range(0, len(hidden), _BATCH):
            some = Observation.id.in_(hidden[start : start + _BATCH])
            tx.execute(update(Observation).where(some).values(stays_sensitive=True))
        set_listed(tx, region, ())
    own = Observation.region_id == region.id
    tx.execute(update(Observation).where(own).values(region_id=GLOBAL))
