"""What confirmed visits have changed of a tree, so that any of them can be taken back.

A tree's facts are those of its changes, the later over the earlier. So a visit that is confirmed
late does not overwrite a newer one. An import just writes the tree's row: the next step here finds
the difference, and keeps it as a change of its own.
"""

from datetime import datetime

from sqlalchemy import delete, select

from leafwise.names import parse_name, with_cultivar
from leafwise_db.library import species
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Document, Observation, Tree, TreeChange
from leafwise_db.state import Transaction
from leafwise_db.trees import records

_NAME, _PLACE = ("species_id", "cultivar"), ("lat", "lon")


def changes(tx: Transaction, tree: Tree) -> list[TreeChange]:
    own = select(TreeChange).filter_by(tree=tree.id).order_by(TreeChange.day, TreeChange.id)
    return list(tx.scalars(own))


def correct(tx: Transaction, tree: Tree, facts: Document) -> None:
    _keep_edits(tx, tree)
    for name, value in facts.items():
        setattr(tree, name, value)
    _keep_edits(tx, tree, now())


def put(tx: Transaction, tree: Tree, visit: Observation, day: str, facts: Document) -> None:
    """Add what a visit says, or replace what it said. Its place is kept only where it may count.

    What an admin has corrected since the visit stays, unless they have now given it a name too.
    """
    history = _keep_edits(tx, tree)
    since = (it for it in history if it.corrected_at and it.corrected_at > visit.observed_at)
    settled = {name for correction in since for name in correction.facts} - {"stays_sensitive"}
    if visit.confirmed_species_id != visit.owners_species_id:
        settled -= set(_NAME)
    facts = {name: value for name, value in facts.items() if name not in settled}
    if _facts(tx, [each for each in history if not each.is_visit])["lat"] is not None:
        facts = {name: value for name, value in facts.items() if name not in _PLACE}
    own = (each for each in history if each.observation_id == visit.id)
    change = next(own, TreeChange(tree=tree.id, observation_id=visit.id, is_visit=True))
    change.day, change.facts = day, facts
    tx.add(change)
    _apply(tx, tree)


def take_back(tx: Transaction, change: TreeChange) -> None:
    """A tree that only visits put into the register leaves it with the last of them."""
    tree = tx.get_one(Tree, change.tree)
    _keep_edits(tx, tree)
    tx.delete(change)
    if tree.from_visits and not any(each.day for each in changes(tx, tree)):
        tx.execute(delete(TreeChange).filter_by(tree=tree.id))
        tx.delete(tree)
    else:
        _apply(tx, tree)


def _facts(tx: Transaction, history: list[TreeChange]) -> Document:
    facts: Document = {}
    for change in history:
        new = dict(change.facts)
        if new.get("species_id"):  # it may have been merged since
            new["species_id"] = species.get(tx, new["species_id"]).id
        # A name that only says less than the one before leaves that as it is.
        if change.is_visit and _key(tx, facts).startswith(f"{_key(tx, new)} "):
            new |= {name: facts[name] for name in _NAME}
        # A tree does not move, and a register's place is better than a phone's.
        if change.is_visit and facts["lat"] is not None:
            new |= {name: facts[name] for name in _PLACE}
        facts |= new
    return facts


def _key(tx: Transaction, facts: Document) -> str:
    if not facts.get("species_id"):
        return ""
    name = species.get(tx, facts["species_id"]).scientific_name
    return parse_name(with_cultivar(name, facts["cultivar"])).key


def _keep_edits(
    tx: Transaction, tree: Tree, corrected_at: datetime | None = None
) -> list[TreeChange]:
    """Returns all its changes."""
    history = changes(tx, tree)
    edits = dict(records.facts(tree).items() - _facts(tx, history).items())
    for pair in (_NAME, _PLACE):
        if edits.keys() & pair:
            edits |= {name: getattr(tree, name) for name in pair}
    if edits:
        day = history[-1].day if history else ""
        history.append(
            TreeChange(
                tree=tree.id, day=day, is_visit=False, corrected_at=corrected_at, facts=edits
            )
        )
        tx.add(history[-1])
        tx.flush()
    return history


def _apply(tx: Transaction, tree: Tree) -> None:
    for name, value in _facts(tx, changes(tx, tree)).items():
        setattr(tree, name, value)
