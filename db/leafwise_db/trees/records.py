"""A tree's row: finding it, and its name and facts."""

import math
from typing import Any, Literal

from sqlalchemy import select

from leafwise.errors import NotFoundError
from leafwise.names import with_cultivar
from leafwise_db import versions
from leafwise_db.access.keys import Caller
from leafwise_db.library import species
from leafwise_db.observations import sensitive
from leafwise_db.schema.tables import Document, Observation, Tree
from leafwise_db.state import Transaction

TreeState = Literal["standing", "gone"]

METRES_A_DEGREE = 111_195
# What a visit says of its tree, besides the name.
MEASURED = ("girth_cm", "height_m", "condition", "planted", "state")
FACTS = ("species_id", "cultivar", "lat", "lon", *MEASURED, "stays_sensitive")
# Besides the radius that the phone gave: its error under a crown, and a register's own.
_FAR_METRES = 50
# A position with a larger radius proves nothing, and so excuses no more than this.
_WIDEST_RADIUS = 100


def get(tx: Transaction, caller: Caller, id_: int) -> Tree:
    """Anyone but its admins finds only one that apps are shown."""
    tree = tx.get(Tree, id_)
    if tree and caller.acts_in(tree.region_id):
        is_shown = tree.region.shows_trees and not sensitive.Lists(tx).hides_tree(tree)
        if is_shown or caller.role == "admin":
            return tree
    raise NotFoundError(f"There is no tree with the id {id_}. List the trees.", "unknown_tree")


def by_number(tx: Transaction, region_id: int, tree_id: str) -> Tree | None:
    numbered = select(Tree).filter_by(region_id=region_id, tree_id=tree_id)
    return tx.scalar(numbered) if tree_id else None


def visited_by(tx: Transaction, observation: Observation) -> Tree | None:
    return by_number(tx, observation.region_id, observation.tree_id)


def name_of(tx: Transaction, tree: Any) -> str:
    """With its cultivar. It is empty if the tree has no species."""
    if tree.species_id is None:
        return ""
    return with_cultivar(species.get(tx, tree.species_id).scientific_name, tree.cultivar)


def facts(tree: Tree) -> Document:
    return {name: getattr(tree, name) for name in FACTS}


def version(tree: Tree) -> str:
    return versions.of(*facts(tree).values())


def metres_from(tree: Tree, lat: float, lon: float) -> float | None:
    """Along a great circle. None if the tree has no place."""
    if tree.lat is None or tree.lon is None:
        return None
    north, east = (math.sin(math.radians(by) / 2) for by in (tree.lat - lat, tree.lon - lon))
    squeeze = math.cos(math.radians(lat)) * math.cos(math.radians(tree.lat))
    half_chord = min(1.0, math.sqrt(north**2 + squeeze * east**2))
    return METRES_A_DEGREE * math.degrees(2 * math.asin(half_chord))


def is_far(tree: Tree, visit: Observation) -> bool:
    allowed = _FAR_METRES + min(visit.accuracy_m or 0, _WIDEST_RADIUS)
    return (metres_from(tree, visit.lat, visit.lon) or 0) > allowed
