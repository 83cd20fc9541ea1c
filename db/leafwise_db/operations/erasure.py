"""Erasing a person: every row and file of theirs goes, and nothing says that they were here."""

from collections.abc import Collection
from dataclasses import asdict

from sqlalchemy import delete, or_, select, update

from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues
from leafwise_db.library import revisions
from leafwise_db.observations import records
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Contribution, Job, Observation, Specimen
from leafwise_db.state import Transaction
from leafwise_db.storage import scrubbing, tombstones, trash
from leafwise_db.submissions import contributions, identifications, uploads
from leafwise_db.submissions.senders import Counts, count, things
from leafwise_db.trees import visits


def erase(tx: Transaction, caller: Caller, senders: Collection[str]) -> Counts:
    """Returns how much there was. The audit entry has these counts, and nothing else.

    No statement is made for each row, since on SQLite all other writers wait meanwhile.
    """
    revisions.lock(tx)
    given = select(Contribution.id).where(Contribution.sender.in_(senders))
    theirs = or_(Job.sender.in_(senders), Job.id.in_(given))
    jobs = tx.execute(
        select(Job.id, Job.state).where(theirs).order_by(Job.id).with_for_update()
    ).all()
    counts = count(tx, senders)
    audit_log.record(tx, caller, "Erase a person's data", **asdict(counts))
    if not counts.total:
        return counts
    ids = {*senders, *(job.id for job in jobs)}
    tombstones.add(tx, "erased", (id_ for id_, _ in things(tx, senders)))
    observed = delete(Observation).where(Observation.sender.in_(senders))
    with visits.deleting(tx, Observation.sender.in_(senders)):
        observation_ids = tx.scalars(observed.returning(Observation.id)).all()
    trash.discard(tx, *map(records.folder, observation_ids))
    if observation_ids:
        revisions.advance(tx)  # they may have been among their regions' counts
    ids.update(observation_ids)
    ids.update(tx.scalars(given))
    identifications.delete_all(tx, theirs)
    specimen_ids = _erase_contributions(tx, senders)
    # The jobs that remain check other people's observations, which this admin added to the library.
    unnamed = dict.fromkeys(("sender", "idempotency_key", "request_id", "origin"))
    tx.execute(update(Job).where(Job.sender.in_(senders)).values(unnamed))
    if counts.contributions or counts.observations:
        audit_log.redact(tx, ids, specimen_ids)
    if not any(job.state == "running" for job in jobs) and not _describing_again(tx):
        trash.hasten(tx, ids)
    scrubbing.rewrite_after(tx)
    return counts


def _erase_contributions(tx: Transaction, senders: Collection[str]) -> set[int]:
    """Returns the ids of their specimens. Those rows stay, blank, to tell the workers."""
    theirs = Contribution.sender.in_(senders)
    given = select(Contribution.id).where(theirs)
    contributions.close_all(tx, theirs, "withdrawn", "")
    trash.discard(tx, *map(queues.uploads_folder, tx.scalars(given)))
    blank = update(Specimen).where(Specimen.contribution_id.in_(given))
    blank = blank.values(
        contribution_id=None, species_id=None, given_name="", leaf_group=0, created_at=now()
    )
    specimen_ids = set(tx.scalars(blank.returning(Specimen.id)))
    requests = delete(Job).where(Job.id.in_(given)).returning(Job.sender, Job.idempotency_key)
    uploads.remember_requests(tx, tx.execute(requests).all())
    tx.execute(delete(Contribution).where(theirs))
    return specimen_ids


def _describing_again(tx: Transaction) -> bool:
    """A re-index writes masks and thumbnails into specimens' folders."""
    running = select(Job.id).filter_by(state="running", kind="reindex_chunk")
    return tx.scalar(running.limit(1)) is not None
