"""Creating, changing and removing regions, and choosing the default one."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType

from sqlalchemy import select

from leafwise.errors import ConflictError
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.library import indexes, regions, revisions, species
from leafwise_db.observations import sensitive
from leafwise_db.schema.tables import Document, LeafSet, Region, Specimen
from leafwise_db.state import Transaction
from leafwise_db.trees import register


@dataclass(frozen=True)
class Changes:
    """What is not given stays as it is. An area of None removes the area."""

    name: str | None = None
    area: Document | EllipsisType | None = ...
    species: Sequence[int | str] | None = None
    sensitive_species: Sequence[int | str] | None = None


def create(tx: Transaction, caller: Caller, slug: str, changes: Changes) -> Region:
    revisions.lock(tx)
    region = regions.create(tx, slug, slug)
    _apply(tx, caller, region, changes)
    audit_log.record(tx, caller, "Create a region", region, slug=slug)
    return region


def update(tx: Transaction, caller: Caller, slug: str, changes: Changes) -> Region:
    revisions.lock(tx)
    region = regions.get(tx, slug)
    caller.require_region(region.id)
    with audit_log.entry(tx, caller, "Change a region", region):
        _apply(tx, caller, region, changes)
    return region


def _apply(tx: Transaction, caller: Caller, region: Region, changes: Changes) -> None:
    region.name, before = changes.name or region.name, region.area
    if changes.area is not ... and changes.area != before:
        regions.set_area(region, changes.area)
    if region.area != before:
        caller.require_global_admin()  # an area also decides which photos other regions get
    if changes.species is not None:
        revisions.advance(tx)
        species.prefer_labels(tx, [name for name in changes.species if isinstance(name, str)])
        ids = [species.find_or_create(tx, name).id for name in changes.species]
        regions.set_species(tx, region, ids)
    if changes.sensitive_species is not None:
        sensitive.set_listed(tx, region, changes.sensitive_species)


def remove(tx: Transaction, caller: Caller, slug: str) -> Region:
    """Free the slug of a region without leaves. Its row stays, for the results given there."""
    revisions.lock(tx)
    region = regions.get(tx, slug)
    leaves = select(Specimen.id).filter_by(region_id=region.id).where(Specimen.stage != "withdrawn")
    leaf_sets = select(LeafSet.id).filter_by(region_id=region.id)
    if tx.scalar(leaves.limit(1)) or tx.scalar(leaf_sets.limit(1)):
        raise ConflictError(
            "The region still has leaves. Remove its leaf sets and contributions first.",
            "region_in_use",
        )
    with audit_log.entry(tx, caller, "Remove a region", region):
        sensitive.before_removal(tx, region)
        register.before_removal(tx, region)
        region.slug, region.is_chosen_default = None, False
        regions.set_area(region, None)
        regions.set_species(tx, region, ())
        indexes.drop_all(tx, region.id)
    return region


def choose_default(tx: Transaction, caller: Caller, slug: str | None) -> Region:
    """Without a slug, the default is chosen automatically again. Returns the default."""
    revisions.lock(tx)
    chosen = tx.get_one(Region, regions.resolve(tx, slug)) if slug else None
    former = regions.default(tx)
    title = "Choose the default region" if chosen else "Let the default region be automatic"
    with audit_log.entry(tx, caller, title, chosen, former if former is not chosen else None):
        former.is_chosen_default = False
        if chosen:
            chosen.is_chosen_default = True
    return regions.default(tx)
