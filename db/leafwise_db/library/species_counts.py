"""How often each species is seen in a region, and in which months.

The counts of a gathering and of an inventory are stored. Confirmed observations and a register's
trees are counted when they are read, so that no review or deletion can leave a count behind.
Workers read them all again when the library's revision has advanced.
"""

from collections.abc import Collection, Mapping
from typing import Literal

from sqlalchemy import delete, extract, func, insert, literal, select

from leafwise.leafsets import Taxon
from leafwise_db.schema.tables import Observation, SensitiveSpecies, Species, SpeciesCount, Tree
from leafwise_db.state import Transaction

Source = Literal["inaturalist", "inventory"]
NO_MONTH = 0


def replace(
    tx: Transaction, region_id: int, source: Source, counts: Mapping[int, Mapping[int, int]]
) -> None:
    """By species and month, in place of what this source said of these species before."""
    own = {"region_id": region_id, "source": source}
    tx.execute(delete(SpeciesCount).filter_by(**own).where(SpeciesCount.species_id.in_(counts)))
    rows = [
        own | {"species_id": species_id, "month": month, "count": count}
        for species_id, months in counts.items()
        for month, count in months.items()
        if count > 0
    ]
    if rows:
        tx.execute(insert(SpeciesCount), rows)


def trees_of(taxon: Taxon) -> int:
    """Its rows in an inventory. A checklist has a row for each name instead, and counts none."""
    names = max(1 + len(taxon.synonyms), sum(map(len, taxon.common_names.values())))
    return taxon.rows if taxon.rows > names else 0


def record_inventory(tx: Transaction, region_id: int, trees: Mapping[int, int]) -> None:
    """A species with no count, as in a plain list, keeps that of an earlier inventory."""
    replace(tx, region_id, "inventory", {id_: {NO_MONTH: n} for id_, n in trees.items() if n})


def forget(tx: Transaction, region_id: int, source: Source) -> None:
    tx.execute(delete(SpeciesCount).filter_by(region_id=region_id, source=source))


def keep_only(tx: Transaction, region_id: int, species_ids: Collection[int]) -> None:
    others = SpeciesCount.species_id.not_in(species_ids)
    tx.execute(delete(SpeciesCount).filter_by(region_id=region_id).where(others))


def merge(tx: Transaction, species_id: int, into_id: int) -> None:
    for row in tx.scalars(select(SpeciesCount).filter_by(species_id=species_id)).all():
        key = {name: getattr(row, name) for name in ("region_id", "source", "month")}
        key["species_id"] = into_id
        other = tx.get(SpeciesCount, key)
        tx.merge(SpeciesCount(**key, count=row.count + (other.count if other else 0)))
        tx.delete(row)


def of_region(tx: Transaction, region_id: int) -> list[tuple[int, int, int]]:
    """Species, month and count. A sensitive plant's record is left out: scores would betray it."""
    stored = select(SpeciesCount.species_id, SpeciesCount.month, SpeciesCount.count)
    species_id, month = Observation.confirmed_species_id, extract("month", Observation.observed_at)
    confirmed = (
        select(species_id, month, func.count())
        .filter_by(status="confirmed", state="standing", region_id=region_id, stays_sensitive=False)
        .where(species_id.is_not(None), species_id.not_in(select(SensitiveSpecies.species_id)))
        .group_by(species_id, month)
    )
    standing = (
        select(Tree.species_id, literal(NO_MONTH), func.count())
        .filter_by(state="standing", region_id=region_id, stays_sensitive=False)
        .where(Tree.species_id.in_(select(Species.id).except_(select(SensitiveSpecies.species_id))))
        .group_by(Tree.species_id)
    )
    queries = (stored.filter_by(region_id=region_id), confirmed, standing)
    rows = [row for query in queries for row in tx.execute(query)]
    return [(one, int(its_month), count) for one, its_month, count in rows if one]
