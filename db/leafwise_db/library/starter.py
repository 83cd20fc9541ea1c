"""The starter: built-in names of common trees and shrubs, which are the backdrop of every library.

It is a leaf set with species and no specimens, so it is listed and removed as any set is.
"""

from sqlalchemy import insert, select

from leafwise.errors import ConflictError
from leafwise.leafsets import read_checklist
from leafwise.models.starter import CHECKLIST
from leafwise_db.jobs import queues
from leafwise_db.library import leaf_sets, revisions, species
from leafwise_db.schema.tables import GLOBAL, Species, StarterSpecies
from leafwise_db.state import State, Transaction

SET_NAME = "starter"
_CREDIT = "Leafwise's own list of names, model-labelled"


def load_once(state: State) -> None:
    """Load it on an install's first start, unless the settings leave it out."""
    with state.read() as tx:
        if revisions.install(tx).starter_loaded:
            return
    with state.write() as tx:
        install = revisions.lock(tx)
        first_start, install.starter_loaded = not install.starter_loaded, True
        if first_start and state.settings.starter:
            _load(tx)


def load_again(tx: Transaction) -> None:
    revisions.lock(tx)
    if species_ids(tx):
        raise ConflictError("The starter is already loaded.")
    _load(tx)


def species_ids(tx: Transaction) -> set[int]:
    return set(tx.scalars(select(StarterSpecies.species_id)))


def _load(tx: Transaction) -> None:
    leaf_set = leaf_sets.ensure(tx, SET_NAME, GLOBAL, "", "")
    leaf_set.credit = leaf_set.credit or _CREDIT
    is_first = tx.scalar(select(Species.id).limit(1)) is None
    new = species.add_missing(tx, read_checklist(CHECKLIST)[0]) - species_ids(tx)
    if rows := [{"species_id": each, "leaf_set_id": leaf_set.id} for each in sorted(new)]:
        tx.execute(insert(StarterSpecies), rows)
    if is_first:  # then every name is the starter's own, whose vector ships with it
        queues.drop_once(tx, "names", GLOBAL)
