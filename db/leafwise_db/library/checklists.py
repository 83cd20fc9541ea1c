"""Checklists: facts about species, and which of them grow in a region."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from leafwise.leafsets import Taxon
from leafwise_db.library import regions, revisions, species
from leafwise_db.schema.tables import GLOBAL, Region
from leafwise_db.state import State, Transaction

MAX_LINES = 1000  # of each kind, in a report
_STEP = 500
# SQLite queues no writers: one that waits looks again every tenth of a second.
_PAUSE_SECONDS = 0.11


@dataclass
class Applied:
    species: int = 0
    created: int = 0
    renamed: list[tuple[str, str]] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    left_out: int = 0  # lines beyond MAX_LINES


def apply(state: State, taxa: Iterable[Taxon], region_id: int, *, preview: bool = False) -> Applied:
    """Import a checklist into a region's list, or the global one.

    Each step is a short transaction, which a preview rolls back. If it is cut off, importing the
    same checklist again does the rest.
    """
    total, remaining = Applied(), iter(taxa)
    seen: set[int] = set()
    while step := list(islice(remaining, _STEP)):
        if total.species and state.is_sqlite:
            time.sleep(_PAUSE_SECONDS)
        with state.write() as tx:
            done = species.apply_checklist(tx, step, listed=region_id == GLOBAL)
            if region_id != GLOBAL:
                regions.add_species(tx, region_id, done.species)
            if preview:
                tx.rollback()
        total.species += done.created + len(done.known - seen)
        total.created += done.created
        seen |= done.known
        for kind in ("renamed", "changes", "conflicts"):
            lines = getattr(total, kind) + getattr(done, kind)
            setattr(total, kind, lines[:MAX_LINES])
            total.left_out += len(lines[MAX_LINES:])
    return total


def set_region_species(tx: Transaction, region: Region, names: Sequence[int | str]) -> None:
    """Replace a region's species list. Its species are raised there, even without local leaves."""
    revisions.advance(tx)
    species.prefer_labels(tx, [name for name in names if isinstance(name, str)])
    regions.set_species(tx, region, [species.find_or_create(tx, name).id for name in names])
