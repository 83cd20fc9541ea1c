"""The steps around an import's chunks: making room for its photos, and reporting on them."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select

from leafwise.names import parse_name
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import held_leaves, leaf_sets, species
from leafwise_db.schema.tables import Document, Job, Specimen, answering
from leafwise_db.state import Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, label_audit, refit


def names_report(tx: Transaction, labels: Iterable[str]) -> Document:
    """The names that are new, those that may be slips, and those that lead to another name."""
    new: dict[str, str] = {}
    mapped = []
    known = set(species.known_names(tx))
    distinct = sorted(set(labels))
    preferred = species.starter_synonyms(tx, distinct)  # `make_room` gives these their own species
    for label in distinct:
        name = parse_name(label)
        found = None if label in preferred else species.by_label(tx, label)
        if found is not None and parse_name(found.scientific_name).key != name.key:
            by = "synonym" if species.by_name(tx, label) else "common name"
            mapped.append({"name": label, "species": found.scientific_name, "by": by})
        if found is None:
            new.setdefault(name.key, name.scientific)
        elif found.scientific_name not in known:
            new.setdefault(parse_name(found.scientific_name).key, found.scientific_name)
    names = sorted(new.values())
    return {
        "new_species": names,
        "near_misses": species.possible_slips(names, known),
        "mapped_names": mapped,
    }


def make_room(tx: Transaction, job: Job, labels: Iterable[str], credit: str, licence: str) -> None:
    """Create the job's leaf set and species, where they are new.

    An import that states neither a credit nor a licence takes the set's.
    """
    order = payloads.Import.of(job)
    target = leaf_sets.ensure(tx, order.name, job.region_id, credit, licence)
    # In order, so that species ids do not depend on which chunk ends first.
    distinct = dict.fromkeys(labels)
    species.prefer_labels(tx, distinct)
    for label in distinct:
        species.ensure(tx, label)
    if not (credit or licence):
        credit, licence = target.credit, target.licence
    replace(order, leaf_set=target.id, credit=credit, licence=licence).save(job)
    if job.kind == "gather" or order.fetch:
        held_leaves.adopt_downloads(tx, job, target.id)


def outcome(tx: Transaction, job: Job) -> Document:
    """The report of the first step, with what the chunks have added to it."""
    planned, order = job.report or {}, payloads.Import.of(job)
    count, skipped = chunks.collect(tx, job.id)
    copies = sum((each.report or {}).get("already_there", 0) for each in queues.chunks(tx, job.id))
    report = planned | {
        "skipped": sorted([*planned["skipped"], *skipped], key=lambda each: each["file"]),
        "already_there": planned.get("already_there", 0) + copies,
    }
    if order.dry_run:
        return report | {"would_import": planned.get("would_import", 0) + count}
    known = set(species.known_names(tx))
    return report | {
        "imported": count,
        "new_species": [name for name in planned["new_species"] if name in known],
        "leaf_set": leaf_sets.get(tx, order.set_id).id,
    }


def conclude(context: Context, lease: leases.Lease, report: Document) -> None:
    own = Specimen.job_id == lease.job.id
    with context.state.read() as tx:
        has_leaves = tx.scalar(select(Specimen.id).where(own, answering.IS_FILED).limit(1))
    if has_leaves:
        suspects = label_audit.examine(context, lease, own)["suspects"]
        refit.conclude(context, lease, report | {"suspects": suspects}, refit.Proposal(own))
        return
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        if "leaf_set" in report and leaf_sets.drop_if_unused(tx, report["leaf_set"], job.id):
            del report["leaf_set"]
        finish_without_index(tx, job, report)


def finish_without_index(tx: Transaction, job: Job, report: Document) -> None:
    """Photos that are already there may not answer, so the report says which are held."""
    held = held_leaves.batches(tx, job.region_id, answering.IS_HELD)
    notes = [
        f"Held, and not answering: {batch.leaves:,} of the set {batch.name!r}. A re-index can "
        "check them again, unless their import is still unfinished."
        for batch in held
        if report["already_there"] and batch.name
    ]
    leases.finish(tx, job, report | {"notes": [*report["notes"], *notes]})
