"""A region's trees as a whole."""

from sqlalchemy import func, select, update
from sqlalchemy.orm import aliased

from leafwise.errors import ConflictError
from leafwise_db.access.keys import Caller
from leafwise_db.library import name_vectors, regions, revisions
from leafwise_db.schema.tables import GLOBAL, Region, Species, Tree
from leafwise_db.state import Transaction
from leafwise_db.trees import visits


def size(tx: Transaction, region_id: int) -> int:
    return tx.execute(select(func.count()).where(Tree.region_id == region_id)).scalar_one()


def regions_of(tx: Transaction, caller: Caller) -> list[Region]:
    """Those that the caller acts in, the global library among them."""
    every = tx.scalars(select(Region).where(Region.slug.is_not(None)).order_by(Region.id))
    return [region for region in every if caller.acts_in(region.id)]


def changed(tx: Transaction, region_id: int) -> None:
    """Call this after writing many of a region's trees."""
    named = select(Tree.species_id).filter_by(region_id=region_id).distinct()
    list_species(tx, region_id, set(filter(None, tx.scalars(named))))
    visits.review_all(tx, Tree.region_id == region_id)


def list_species(tx: Transaction, region_id: int, species_ids: set[int]) -> None:
    """Let them answer by name, and have workers count the region's trees again."""
    revisions.advance_names(tx)
    if region_id == GLOBAL:
        tx.execute(update(Species).where(Species.id.in_(species_ids)).values(listed=True))
    else:
        regions.add_species(tx, region_id, species_ids)
    name_vectors.request(tx)


def before_removal(tx: Transaction, region: Region) -> None:
    """A region's trees pass to the global library, as their visits do."""
    own, other = Tree.region_id == region.id, aliased(Tree)
    twice = select(Tree.tree_id).join(other, other.tree_id == Tree.tree_id)
    if number := tx.scalar(twice.where(own, other.region_id == GLOBAL).limit(1)):
        raise ConflictError(
            f"Its trees would pass to the global library, which also has a tree {number}. "
            "Delete one of the two first.",
            "region_in_use",
        )
    if tx.get_one(Region, GLOBAL).shows_trees and not region.shows_trees and size(tx, region.id):
        raise ConflictError(
            "Its trees are hidden from apps, and would pass to the global library, whose trees "
            "are shown. Show these or hide those first.",
            "region_in_use",
        )
    tx.execute(update(Tree).where(own).values(region_id=GLOBAL))
