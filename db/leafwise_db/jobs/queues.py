"""Jobs as their senders see them: adding, following, cancelling and resuming.

The row is the truth and a queue message only a nudge. `leases` is the workers' side.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import compress
from typing import Any

from sqlalchemy import bindparam, delete, exists, func, select, update

from leafwise import logs
from leafwise.errors import ConflictError, NotFoundError, UnavailableError
from leafwise_db import paging
from leafwise_db.jobs import payloads
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash

PHOTOS = "photos"  # someone is waiting for these
BATCH = "batch"
QUEUES = (PHOTOS, BATCH)

LIBRARY_KINDS = (
    "import",
    "gather",
    "reindex",
    "refit",
    "study",
    "audit",
    "pack",
    "names",
    "compare",
)
PHOTO_CHUNKS = (
    "import_chunk",
    "gather_chunk",
    "reindex_chunk",
    "pack_chunk",
    "upgrade_chunk",
    "compare_chunk",
)
KINDS = ("identify", "check", "forget", "upgrade", *LIBRARY_KINDS, *PHOTO_CHUNKS, "names_chunk")
ANSWERED_CHANNEL = "leafwise_answered"  # PostgreSQL notifies it of each answered photo
FINAL = ("done", "failed")
STOPPED = ("cancelled", "superseded")  # the error codes of jobs in which nothing went wrong
RESUMABLE_FOR = timedelta(days=7)
_NAMES = {
    "gather": "gathering",
    "reindex": "re-index",
    "study": "feature study",
    "compare": "model comparison",
    "audit": "label audit",
    "pack": "offline pack",
    "names": "learning names",
}

# Built once: these run several times a second.
_DUE = exists().where(Job.state == "queued", Job.run_after <= bindparam("moment"))
_ANY_DUE = select(*(_DUE.where(Job.queue == queue) for queue in QUEUES))
_STATES = select(Job.id, Job.state).where(Job.id.in_(bindparam("ids", expanding=True)))


def new_id() -> str:
    return secrets.token_hex(16)


def uploads_folder(job_id: str) -> str:
    """Where a job's input is staged. It is never served, and goes when the job ends."""
    return f"uploads/{job_id}"


def add(
    tx: Transaction,
    kind: str,
    queue: str,
    job_id: str | None = None,
    payload: payloads.Payload | None = None,
    **columns: Any,
) -> Job:
    job = Job(
        id=job_id or new_id(), kind=kind, queue=queue, request_id=logs.request_id.get(), **columns
    )
    job.payload = asdict(payload) if payload else {}
    tx.add(job)
    tx.flush()
    if job.run_after <= now():
        nudge(tx, queue)
    return job


def add_once(tx: Transaction, kind: str, region_id: int, delay: timedelta) -> Job:
    """Queue batch work for when a burst of requests for it has ended, or has gone on too long.

    The caller holds the library's lock.
    """
    once = f"{kind} {region_id}"
    queued = tx.scalar(select(Job).where(Job.once == once).with_for_update())
    if queued is None:
        return add(tx, kind, BATCH, region_id=region_id, once=once, run_after=now() + delay)
    queued.run_after = min(now() + delay, queued.created_at + 10 * delay)
    return queued


def drop_once(tx: Transaction, kind: str, region_id: int) -> None:
    tx.execute(delete(Job).where(Job.once == f"{kind} {region_id}"))


def nudge(tx: Transaction, queue: str) -> None:
    tx.after_commit.append(lambda: tx.state.nudge(queue))


def with_work(tx: Transaction) -> list[str]:
    """The queues in which a job is due. Idle processes keep asking, so it takes no lock."""
    found = tx.connection().execute(_ANY_DUE, {"moment": now()}).one()
    return list(compress(QUEUES, found))


def backlog(tx: Transaction) -> dict[str, tuple[int, datetime]]:
    """For each queue with work due: how many jobs, and since when the oldest has waited."""
    rows = tx.execute(
        select(Job.queue, func.count(), func.min(Job.run_after))
        .where(Job.state == "queued", Job.run_after <= now())
        .group_by(Job.queue)
    )
    return {queue: (count, oldest) for queue, count, oldest in rows}


def unfinished(tx: Transaction, ids: Collection[str]) -> set[str]:
    rows = tx.connection().execute(_STATES, {"ids": list(ids)})
    return {job_id for job_id, state in rows if state not in FINAL}


def get(tx: Transaction, job_id: str, *, lock: bool = False) -> Job:
    """A job on the library. Identifications and contributions have their own access rules."""
    job = tx.get(Job, job_id, with_for_update=lock, populate_existing=lock)
    if job is None or job.kind not in LIBRARY_KINDS:
        raise NotFoundError("There is no such job. Check the id.")
    return job


def listing(
    tx: Transaction,
    window: paging.Window,
    kind: str | None = None,
    region_ids: Iterable[int] | None = None,
) -> paging.Page[Job]:
    query = select(Job).where(Job.kind.in_(k for k in LIBRARY_KINDS if kind in (None, k)))
    if region_ids is not None:
        query = query.where(Job.region_id.in_(region_ids))
    return paging.page(tx, query, window, Job.created_at, Job.id, descending=True)


def chunks(tx: Transaction, job_id: str) -> list[Job]:
    return list(tx.scalars(select(Job).where(Job.parent_id == job_id).order_by(Job.id)))


def has_open_chunks(tx: Transaction, job_id: str) -> bool:
    query = select(Job.id).where(Job.parent_id == job_id, Job.state.in_(("queued", "running")))
    return tx.scalar(query.limit(1)) is not None


def cancel(tx: Transaction, job_id: str) -> Job:
    """Stop a job. It can be resumed for a week, and until then an import's leaves are held."""
    job = get(tx, job_id, lock=True)
    if job.state in FINAL:
        raise ConflictError("The job has already ended.", "job_ended")
    job.state, job.finished_at, job.lease, job.once = "failed", now(), None, None
    job.error = {"code": "cancelled", "detail": "The job was cancelled. It can be resumed."}
    tx.execute(
        update(Job)
        .where(Job.parent_id == job.id, Job.state.not_in(FINAL))
        .values(state="waiting", lease=None)
    )
    trash.discard_later(tx, uploads_folder(job.id), RESUMABLE_FOR + timedelta(days=1))
    return job


def supersede(tx: Transaction, job: Job, *work: object) -> None:
    """End the unfinished jobs of this kind that were given the same `work`, for good.

    A command that was killed leaves one, which a service would otherwise finish later.
    """
    job.request_digest = hashlib.sha256(ascii((job.kind, work)).encode()).hexdigest()
    same = select(Job).filter_by(kind=job.kind, request_digest=job.request_digest)
    for old in tx.scalars(
        same.where(Job.id != job.id, Job.state.not_in(FINAL)).with_for_update()
    ).all():
        old.state, old.finished_at, old.lease = "failed", now(), None
        old.error = {"code": "superseded", "detail": f"The later job {job.id} took its place."}
        tx.execute(delete(Job).where(Job.parent_id == old.id))
        trash.discard(tx, uploads_folder(old.id))


def under_way(tx: Transaction) -> list[Job]:
    """The unfinished imports, gatherings and re-indexes, oldest first."""
    long = select(Job).where(Job.kind.in_(("import", "gather", "reindex")), Job.state.not_in(FINAL))
    return list(tx.scalars(long.order_by(Job.created_at)))


def resume(tx: Transaction, job_id: str) -> Job:
    job = get(tx, job_id, lock=True)
    if job.state not in FINAL:
        return job
    cancelled = job.error is not None and job.error["code"] == "cancelled"
    if not cancelled or job.finished_at is None or now() - job.finished_at > RESUMABLE_FOR:
        raise ConflictError(
            "Only a job cancelled in the last week can be resumed. Start it again instead.",
            "not_resumable",
        )
    tx.execute(
        update(Job)
        .where(Job.parent_id == job.id, Job.state == "waiting")
        .values(state="queued", attempts=0)
    )
    job.state = "waiting" if has_open_chunks(tx, job.id) else "queued"
    job.error, job.finished_at, job.attempts = None, None, 0
    trash.keep(tx, uploads_folder(job.id))
    nudge(tx, job.queue)
    return job


def job_name(kind: str, leaf_set: str | None) -> str:
    """What people are told that a job is."""
    what = _NAMES.get(kind, kind).capitalize()
    return f"{what} of {leaf_set}" if kind == "import" and leaf_set else what


def status(job: Job) -> str:
    between_steps = job.state == "waiting" or (job.state == "queued" and job.step > 0)
    return "running" if between_steps else job.state


def listen(state: State) -> Iterator[str]:
    """The ids of photos' jobs as they are done. Like a nudge, this saves time and may miss some."""
    import psycopg

    args, options = state.engine.dialect.create_connect_args(state.engine.url)
    connect: Any = psycopg.connect
    try:
        with connect(*args, **options, autocommit=True) as connection:
            connection.execute(f"LISTEN {ANSWERED_CHANNEL}")
            for notice in connection.notifies():
                yield notice.payload
    except psycopg.Error as error:
        raise UnavailableError("The database is unavailable.", "database_unavailable") from error
