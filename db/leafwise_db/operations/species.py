"""Editing, renaming and merging species, and importing checklists."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from sqlalchemy import select

from leafwise.leafsets import Taxon
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.library import name_vectors, regions, revisions, species, species_counts
from leafwise_db.library.species_facts import Facts
from leafwise_db.schema.tables import GLOBAL, Document, Species, Specimen
from leafwise_db.state import State, Transaction
from leafwise_db.trees import visits

MAX_LINES = 1000  # of each kind, in a report
_ROWS_A_TRANSACTION = 500
# A writer that waits for SQLite tries again every tenth of a second. This pause lets it in.
_PAUSE_SECONDS = 0.11


@dataclass
class ChecklistOutcome:
    species: int = 0
    created: int = 0
    new_species: list[str] = field(default_factory=list)
    near_misses: list[Document] = field(default_factory=list)  # among those
    renamed: list[tuple[str, str]] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    left_out: int = 0  # lines beyond MAX_LINES
    job: str | None = None  # after which its species answer by name


def edit(
    tx: Transaction, caller: Caller, reference: int | str, name: str | None, facts: Facts
) -> Species:
    """Set a species' facts and, if a name is given, rename it."""
    found = _locked(tx, reference)
    with audit_log.entry(tx, caller, "Change a species", found):
        if name is not None:
            species.rename(tx, found, name)
            visits.review_species(tx, [found.id])
        species.edit(tx, found, facts)
    return found


def add_synonym(tx: Transaction, caller: Caller, reference: int | str, name: str) -> Species:
    found = _locked(tx, reference)
    with audit_log.entry(tx, caller, "Add a synonym", found, name=name):
        species.add_synonym(tx, found, name)
        visits.review_species(tx, [found.id])  # one of the starter's may have been merged
    return found


def remove_synonym(tx: Transaction, caller: Caller, reference: int | str, name: str) -> Species:
    found = _locked(tx, reference)
    with audit_log.entry(tx, caller, "Remove a synonym", found, name=name):
        species.remove_synonym(tx, found, name)
    return found


def merge(tx: Transaction, caller: Caller, reference: int | str, into: int | str) -> Species:
    """Returns the species that remains."""
    gone, kept = _locked(tx, reference), species.require(tx, into)
    leaves = select(Specimen).filter_by(species_id=gone.id, stage="filed").order_by(Specimen.id)
    rows = (gone, kept, *audit_log.first_rows(tx, leaves))
    with audit_log.entry(tx, caller, "Merge a species into another", *rows, into=into):
        species.merge(tx, gone, kept)
        visits.review_species(tx, [kept.id])
    return kept


def _locked(tx: Transaction, reference: int | str) -> Species:
    revisions.lock(tx)
    return species.require(tx, reference)


def import_checklist(
    state: State,
    caller: Caller,
    taxa: Iterable[Taxon],
    file: str | None,
    slug: str | None,
    *,
    dry_run: bool = False,
) -> ChecklistOutcome:
    """Import a checklist into a region's list, or the global one.

    Each step is a short transaction, which a dry run rolls back, and the first has the audit
    entry. If the import is cut off, importing the same checklist again does the rest.
    """
    with state.read() as tx:
        region_id = regions.own(tx, caller, slug)
        known = species.known_names(tx)
    total, remaining = ChecklistOutcome(), iter(taxa)
    seen: set[int] = set()
    while step := list(islice(remaining, _ROWS_A_TRANSACTION)):
        if total.species and state.is_sqlite:
            time.sleep(_PAUSE_SECONDS)
        with state.write() as tx:
            done = species.apply_checklist(tx, step, listed=region_id == GLOBAL)
            if region_id != GLOBAL:
                regions.add_species(tx, region_id, done.species)
            species_counts.record_inventory(tx, region_id, done.trees)
            if done.renamed:
                visits.review_species(tx, done.species)
            if dry_run:
                tx.rollback()
            elif job := name_vectors.request(tx):
                total.job = job.id
            if not (dry_run or total.species):
                audit_log.record(tx, caller, "Import a checklist", region=slug, file=file)
        total.species += len(done.created) + len(done.known - seen)
        total.created += len(done.created)
        total.new_species = (total.new_species + done.created)[:MAX_LINES]
        seen |= done.known
        for kind in ("renamed", "changes", "conflicts"):
            lines = getattr(total, kind) + getattr(done, kind)
            setattr(total, kind, lines[:MAX_LINES])
            total.left_out += len(lines[MAX_LINES:])
    total.near_misses = species.possible_slips(total.new_species, known)
    return total
