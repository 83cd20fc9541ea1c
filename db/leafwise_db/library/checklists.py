"""Checklists: facts about species, and which of them grow in a region."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafwise.leafsets import Taxon
from leafwise_db.library import regions, revisions, species
from leafwise_db.schema.tables import GLOBAL, Region
from leafwise_db.state import Transaction


@dataclass(frozen=True)
class Applied:
    species: int
    created: int
    conflicts: list[str]


def apply(tx: Transaction, taxa: Sequence[Taxon], region_id: int) -> Applied:
    """Import a checklist. With a region, its species join that region's list."""
    done = species.apply_checklist(tx, taxa)
    ids = done.species
    if region_id != GLOBAL:
        region = tx.get_one(Region, region_id)
        regions.set_species(tx, region, ids | regions.listed_species(tx, region_id))
    return Applied(len(ids), done.created, done.conflicts)


def set_region_species(tx: Transaction, region: Region, names: Sequence[int | str]) -> None:
    """Replace a region's species list. Its species are raised there, even without local leaves."""
    revisions.advance(tx)
    regions.set_species(tx, region, [species.find_or_create(tx, name).id for name in names])
