"""Correcting and deleting a tree, and showing a register to apps."""

from sqlalchemy import update

from leafwise.errors import ConflictError, InputError
from leafwise.names import split_cultivar
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions, revisions, species
from leafwise_db.schema.tables import Document, Observation, Region, Tree
from leafwise_db.state import Transaction
from leafwise_db.trees import history, records, register, visits


def correct(
    tx: Transaction,
    caller: Caller,
    id_: int,
    facts: Document,
    seen: str,
    new_species: bool | None = None,
) -> Tree:
    """`facts` are some of `records.FACTS`, with `species`, a name or an id, for `species_id`.

    A species replaces the cultivar too. `seen` is the version that the admin had before them.
    """
    revisions.advance(tx)  # it is among its region's counts
    tree = records.get(tx, caller, id_)
    if seen != records.version(tree):
        raise ConflictError(
            f"Tree {tree.tree_id} has changed meanwhile. Nothing was changed. Look at it again.",
            "changed_meanwhile",
        )
    with audit_log.entry(tx, caller, "Correct a tree", tree):
        facts = dict(facts)
        if "species" in facts:
            facts = _named(tx, facts.pop("species"), new_species) | facts
        history.correct(tx, tree, facts)
        regions.require_whole_position(tree.lat, tree.lon)
        if tree.cultivar and not tree.species_id:
            raise InputError("A cultivar needs a species or a genus.", "no_species")
        if facts.get("stays_sensitive"):
            marked = update(Observation).filter_by(region_id=tree.region_id, tree_id=tree.tree_id)
            tx.execute(marked.values(stays_sensitive=True, is_cleared=False))
        if facts.get("species_id"):
            register.list_species(tx, tree.region_id, {facts["species_id"]})
        visits.review(tx, [(tree.region_id, tree.tree_id)])
    return tree


def _named(tx: Transaction, reference: int | str | None, new: bool | None) -> Document:
    if reference is None:
        return {"species_id": None, "cultivar": ""}
    known = species.find(tx, reference)
    base, cultivar = split_cultivar(known.scientific_name if known else str(reference))
    found = species.find_or_create(tx, base if cultivar else reference, new)
    return {"species_id": found.id, "cultivar": cultivar}


def remove(tx: Transaction, caller: Caller, id_: int) -> None:
    """For one that was entered by mistake. Its visits stay, as observations."""
    revisions.advance(tx)
    tree = records.get(tx, caller, id_)
    with audit_log.entry(tx, caller, "Delete a tree", tree):
        tx.delete(tree)


def show_to_apps(tx: Transaction, caller: Caller, slug: str | None, shown: bool) -> Region:
    revisions.lock(tx)
    region = tx.get_one(Region, regions.own(tx, caller, slug))
    title = "Show a register to apps" if shown else "Hide a register from apps"
    with audit_log.entry(tx, caller, title, region):
        region.shows_trees = shown
    return region
