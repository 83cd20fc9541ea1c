"""Jobs as workers see them. A worker may write a job's outcome only while it holds its lease.

Locks are taken in one order: the library, a job, then its chunks.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Update, bindparam, delete, func, or_, select, update

from leafwise_db.jobs import payloads, queues, tallies, workers
from leafwise_db.library import revisions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Chore, Contribution, Document, Job
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash
from leafwise_db.submissions import contributions, identifications

MAX_ATTEMPTS = 4


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker. Drop the work."""


@dataclass(frozen=True)
class Lease:
    token: str
    job: Job  # as it was when claimed
    # A job calls this between its photos, and its runner may answer someone else's meanwhile.
    give_way: Callable[[], None] = lambda: None
    # A job may put its final writes here. The runner can then make them while the next job runs.
    last_steps: list[Callable[[], None]] = field(default_factory=list)


def _expiry(state: State) -> datetime:
    return now() + timedelta(seconds=state.settings.lease_seconds)


def _claiming(among: ColumnElement[bool]) -> Update:
    oldest = (
        select(Job.id)
        .where(Job.state == "queued", among, Job.run_after <= bindparam("moment"))
        .order_by(Job.turn, Job.run_after)
        .limit(1)
        .with_for_update(skip_locked=True)
        .correlate(None)
    )
    return (
        update(Job)
        .where(Job.id == oldest.scalar_subquery(), Job.state == "queued")
        .values(
            state="running",
            lease=bindparam("token"),
            lease_until=bindparam("until"),
            attempts=Job.attempts + 1,
            once=None,
        )
        .returning(*Job.__table__.columns)
    )


# Built once, as they run for every photo and take longer to build than to run.
_CLAIM_BATCH = _claiming(Job.queue == queues.BATCH)
_CLAIM_PHOTOS = _claiming(
    (Job.queue == queues.PHOTOS)
    & (Job.photos <= bindparam("most_photos"))
    & (Job.turn < bindparam("before_turn"))
    & (Job.attempts < bindparam("below_attempts"))
)
# A claim need not be flushed to disk: if a crash of the database loses it, the job is queued again.
_CLAIM_PHOTOS_UNSYNCED = _CLAIM_PHOTOS.returning(func.set_config("synchronous_commit", "off", True))
_ANY = 2**62


def claim(state: State, queue: str) -> Lease | None:
    """Take the job whose turn it is; of several, the one that has waited longest."""
    if queue == queues.PHOTOS:
        return _claim_photos(state, most_photos=_ANY, before_turn=_ANY, below_attempts=_ANY)
    with state.write() as tx:
        tx.get(Chore, "batch", with_for_update=True)  # so that workers count the room one by one
        return _claim(tx, _CLAIM_BATCH) if batch_has_room(tx) else None


def claim_between(state: State, job: Job) -> Lease | None:
    """Take a single photo whose turn comes before this job's last photo.

    It takes only first attempts: a photo that is being retried may be one that kills workers.
    """
    return _claim_photos(state, most_photos=1, before_turn=job.turn + job.photos, below_attempts=1)


def _claim_photos(state: State, **among: int) -> Lease | None:
    with state.write_once() as tx:
        return _claim(tx, _CLAIM_PHOTOS if state.is_sqlite else _CLAIM_PHOTOS_UNSYNCED, **among)


def claim_part_of(tx: Transaction, job_id: str, *, chunks_only: bool = False) -> Lease | None:
    """Take a given job or one of its chunks, for a command that brings its own processes."""
    tx.flush()
    chunk = Job.parent_id == job_id
    return _claim(tx, _claiming(chunk if chunks_only else or_(chunk, Job.id == job_id)))


def batch_has_room(tx: Transaction) -> bool:
    """Batch work leaves one process free for photos. A lone process gets a second for it."""
    running = select(func.count()).where(
        Job.state == "running", Job.queue == queues.BATCH, Job.lease_until > now()
    )
    return tx.execute(running).scalar_one() < max(1, workers.process_count(tx) - 1)


def _claim(tx: Transaction, statement: Update, **among: int) -> Lease | None:
    token = secrets.token_hex(8)
    values = {"token": token, "moment": now(), "until": _expiry(tx.state), **among}
    row = tx.connection().execute(statement, values).first()
    if row is None:
        return None
    return Lease(token, Job(**dict(zip(Job.__table__.columns.keys(), row, strict=False))))


def renew(state: State, lease: Lease) -> None:
    with state.write() as tx:
        held = (Job.id == lease.job.id, Job.lease == lease.token)
        tx.execute(update(Job).where(*held).values(lease_until=_expiry(state)))


@contextmanager
def holding(
    state: State, lease: Lease, *, changes_library: bool = False
) -> Iterator[tuple[Transaction, Job]]:
    """A transaction that commits only if the lease is still this worker's."""
    with state.write() as tx:
        if changes_library:
            revisions.lock(tx)
        if lease.job.parent_id is not None:
            tx.get(Job, lease.job.parent_id, with_for_update=True)
        job = tx.get(Job, lease.job.id, with_for_update=True)
        if job is None or job.lease != lease.token:
            raise LeaseLostError
        yield tx, job


_FINISH = (
    update(Job)
    .where(Job.id == bindparam("job"), Job.lease == bindparam("token"))
    .values(state="done", lease=None, origin=None, finished_at=bindparam("moment"))
)
_FINISH_AND_NOTIFY = _FINISH.returning(func.pg_notify(queues.ANSWERED_CHANNEL, Job.id))


@contextmanager
def finishing(state: State, lease: Lease) -> Iterator[Transaction]:
    """`holding` and `finish` in one statement, for a job with no report, parent or chunks."""
    held = {"job": lease.job.id, "token": lease.token, "moment": now()}
    with state.write() as tx:
        if (
            not tx.connection()
            .execute(_FINISH if state.is_sqlite else _FINISH_AND_NOTIFY, held)
            .rowcount
        ):
            raise LeaseLostError
        trash.discard(tx, queues.uploads_folder(lease.job.id))
        yield tx


def finish(tx: Transaction, job: Job, report: Document | None = None) -> None:
    job.report = report
    _end(tx, job, "done")


def fail(tx: Transaction, job: Job, code: str, detail: str, photo: int | None = None) -> None:
    job.error = {"code": code, "detail": detail} | ({} if photo is None else {"photo": photo})
    _end(tx, job, "failed")
    if job.kind == "identify":
        trash.discard(tx, identifications.folder(job.id))
    elif job.kind == "check":
        job.payload = {}
        trash.discard(tx, contributions.folder(job.id))
        tx.execute(
            update(Contribution)
            .where(Contribution.id == job.id, Contribution.status == "checking")
            .values(status="rejected", reason=detail, provenance={})
        )
    tallies.add(tx, {("failures", f"{job.kind} {code}"): 1})


def _end(tx: Transaction, job: Job, state: str) -> None:
    job.state, job.lease, job.origin, job.finished_at = state, None, None, now()
    if job.parent_id is None:
        trash.discard(tx, queues.uploads_folder(job.id))
        if job.step:
            tx.execute(delete(Job).where(Job.parent_id == job.id))
        return
    parent = tx.get_one(Job, job.parent_id)
    parent.done += len(payloads.Chunk.of(job).items)
    if not queues.has_open_chunks(tx, parent.id):
        _requeue(tx, parent)


def fan_out(tx: Transaction, job: Job, items: Sequence[object], size: int) -> None:
    """Hand out items in chunks. The job runs its next step when every chunk has ended."""
    job.step, job.attempts, job.lease, job.state = job.step + 1, 0, None, "waiting"
    job.total += len(items)
    add_chunks(tx, job, f"{job.id}.{job.step}", items, size)
    if not items:
        _requeue(tx, job)


def new_chunk(parent: Job, chunk_id: str, items: Sequence[object], **columns: Any) -> Job:
    return Job(
        id=chunk_id,
        kind=f"{parent.kind}_chunk",
        queue=parent.queue,
        parent_id=parent.id,
        region_id=parent.region_id,
        request_id=parent.request_id,
        payload=parent.payload | {"items": items},
        **columns,
    )


def add_chunks(
    tx: Transaction,
    parent: Job,
    stem: str,
    items: Sequence[object],
    size: int,
    due: datetime | None = None,
) -> None:
    """Queue the chunks microseconds apart, ending at `due`, so that they are claimed in order."""
    due = due or now()
    for start in range(0, len(items), size):
        own_time = due - timedelta(microseconds=len(items) - start)
        own_items = items[start : start + size]
        tx.add(new_chunk(parent, f"{stem}.{start:08}", own_items, run_after=own_time))
    for _ in range(max(1, workers.process_count(tx) - 1)):
        queues.nudge(tx, parent.queue)


def _requeue(tx: Transaction, job: Job) -> None:
    job.state, job.lease = "queued", None
    queues.nudge(tx, job.queue)


def postpone(tx: Transaction, job: Job, delay: timedelta) -> None:
    """Give a job back without counting the attempt: the fault was not the job's."""
    job.state, job.lease, job.attempts = "queued", None, job.attempts - 1
    job.run_after = now() + delay


def retry_or_fail(tx: Transaction, job: Job, code: str, detail: str) -> None:
    items = payloads.Chunk[object].of(job).items
    if job.attempts >= MAX_ATTEMPTS:
        fail(tx, job, code, detail)
        return
    if len(items) > 1 and job.attempts >= 2:
        # One item may be the cause: alone in a chunk, it takes no other with it.
        add_chunks(tx, tx.get_one(Job, job.parent_id), job.id, items, 1)
        tx.delete(job)
    else:
        _requeue(tx, job)
    tallies.add(tx, {("retries", f"{job.kind} {code}"): 1})


def expired(tx: Transaction) -> list[Lease]:
    query = select(Job).where(Job.state == "running", Job.lease_until < now())
    return [Lease(job.lease, job) for job in tx.scalars(query) if job.lease]
