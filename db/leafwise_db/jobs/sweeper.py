"""Puts right what crashes and lost messages leave behind, and deletes what has expired."""

import logging
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete, select

from leafwise_db.jobs import chores, leases, queues, workers
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_db.state import State
from leafwise_db.storage import scrubbing, tombstones, trash
from leafwise_db.submissions import contributions, identifications, uploads

log = logging.getLogger(__name__)

SWEEP_EVERY = timedelta(seconds=1)
TIDY_EVERY = timedelta(minutes=10)
# Longer than the slowest upload, whose job row is written only when it is complete.
ORPHANED_AFTER = timedelta(hours=1)


def sweep(state: State) -> None:
    """Every worker calls this often; the database gives each round to one of them."""
    if chores.take(state, "sweep", SWEEP_EVERY):
        reclaim(state)
        _nudge_stale(state)


def tidy(state: State) -> None:
    """The slower upkeep, which reaches the store."""
    if chores.take(state, "empty", SWEEP_EVERY):
        with state.write() as tx:
            identifications.expire(tx)
        with state.write() as tx:
            contributions.delete_expired(tx)
        tombstones.write_pending(state)
        scrubbing.clear(state)
        trash.empty(state)
    if chores.take(state, "tidy", TIDY_EVERY):
        with state.write() as tx:
            workers.forget_silent(tx)
            trash.forget_lapsed_holds(tx)
            uploads.forget_old_deletions(tx)
            old = Job.created_at < now() - queues.RESUMABLE_FOR
            routine = Job.kind.in_(("refit", "pack", "names"))
            tx.execute(delete(Job).where(routine, Job.state == "done", old))
        _delete_orphaned_uploads(state)


def reclaim(state: State) -> None:
    """Take back the jobs of workers that died or froze."""
    with state.read() as tx:
        expired = leases.expired(tx)
    for lease in expired:
        with suppress(leases.LeaseLostError), leases.holding(state, lease) as (tx, job):
            if job.lease_until is not None and job.lease_until < now():
                log.warning("Lease expired", extra={"fields": {"job": job.id}})
                leases.retry_or_fail(
                    tx,
                    job,
                    "worker_died",
                    "Every worker that took this stopped before finishing it. "
                    "If it is a photo, save it as a smaller JPEG and send that.",
                )


def _nudge_stale(state: State) -> None:
    """A nudge names no job, so one for each process restarts a whole queue."""
    with state.read() as tx:
        backlog, processes = queues.backlog(tx), workers.process_count(tx)
    for queue, (count, _) in backlog.items():
        for _ in range(min(count, max(processes, 1))):
            state.nudge(queue)


def _delete_orphaned_uploads(state: State) -> None:
    """Remove what an API process staged just before it died."""
    old = now() - ORPHANED_AFTER
    for job_id in {path.split("/")[1] for path, at in state.store.walk("uploads") if at < old}:
        with state.read() as tx:
            known = tx.scalar(select(Job.id).where(Job.id == job_id))
        if known is None:
            state.store.delete(queues.uploads_folder(job_id))
