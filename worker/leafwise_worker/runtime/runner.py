"""Running one claimed job: keep its lease alive, and turn whatever goes wrong into a state."""

import logging
import signal
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta

import cv2
from threadpoolctl import threadpool_limits

from leafwise import logs
from leafwise.errors import LeafwiseError, UnavailableError
from leafwise_db.jobs import leases, queues
from leafwise_db.schema.tables import GLOBAL
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.jobs.kinds import HANDLERS, HANG_SECONDS

log = logging.getLogger(__name__)

# A nudge may be lost, or never sent, so an idle process looks for work this often.
IDLE_SECONDS = 0.5
DRAIN_SECONDS = 40

_OUTAGE_PAUSE = timedelta(seconds=2)


def use_one_thread() -> None:
    """There is a process for each core, so native thread pools would only compete."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def warm_up(context: Context) -> None:
    """Make a service's process ready before a photo is waiting for it."""
    use_one_thread()
    # The next photo need not wait for the store. What a crash cuts short, the sweeper deletes.
    context.state.clean_up = ThreadPoolExecutor(1).submit
    try:
        context.extractors.embedder()
        context.searchers.get(GLOBAL)
    except Exception as error:
        # A job that needs them meets the fault again, and a re-index may be what mends it.
        known = isinstance(error, LeafwiseError)
        log.warning("Could not load the index: %s", error, exc_info=not known)


def run_next(context: Context, queue: str) -> bool:
    """Run the next job of a queue. False if there is none, or if nothing can be done just now."""
    try:
        lease = leases.claim(context.state, queue)
    except UnavailableError:
        return False
    return lease is not None and run(context, lease)


def run_any(context: Context, among: Collection[str]) -> bool:
    """`run_next` for a process that does not know of any work, and will mostly find none."""
    try:
        with context.state.read() as tx:
            due = queues.with_work(tx)
    except UnavailableError:
        return False
    return any(run_next(context, queue) for queue in due if queue in among)


def run(context: Context, lease: leases.Lease) -> bool:
    state, job = context.state, lease.job
    fields = {"fields": {"job": job.id, "kind": job.kind, "attempt": job.attempts}}
    token = logs.request_id.set(job.request_id)
    start = time.perf_counter()
    try:
        with _renewing(state, lease):
            try:
                if job.parent_id is not None:
                    state.require_space()  # an import waits rather than fill the disk
                HANDLERS.get(job.kind, _leave_to_newer)(context, lease)
            except leases.LeaseLostError:
                raise
            except Exception as error:
                _settle(state, lease, error)
                return not isinstance(error, UnavailableError)
        log.info("Ran %s in %.3f s", job.kind, time.perf_counter() - start, extra=fields)
    except leases.LeaseLostError:
        log.warning("Dropped %s: the job is no longer this worker's", job.kind, extra=fields)
    finally:
        logs.request_id.reset(token)
    return True


def _leave_to_newer(context: Context, lease: leases.Lease) -> None:
    raise UnavailableError(f"This release cannot run {lease.job.kind} jobs. Upgrade this worker.")


def _settle(state: State, lease: leases.Lease, error: Exception) -> None:
    fields = {"fields": {"job": lease.job.id}}
    if isinstance(error, LeafwiseError):
        log.info("Could not run %s: %s", lease.job.kind, error, extra=fields)
    else:
        log.error("Error in %s", lease.job.kind, exc_info=error, extra=fields)
    # If the database stays away, the lease runs out and the sweeper takes the job back.
    deadline = time.monotonic() + state.settings.lease_seconds
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            with leases.holding(state, lease) as (tx, job):
                if isinstance(error, UnavailableError):
                    leases.postpone(tx, job, _OUTAGE_PAUSE)
                elif isinstance(error, LeafwiseError):
                    leases.fail(tx, job, error.code, str(error))
                else:
                    detail = "Leafwise failed on this. The operator's log has the cause."
                    leases.retry_or_fail(tx, job, "internal_error", detail)
            return
        time.sleep(0.5)


@contextmanager
def _renewing(state: State, lease: leases.Lease) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(state.settings.lease_seconds / 4):
            with suppress(UnavailableError):
                leases.renew(state, lease)

    threading.Thread(target=renew, daemon=True).start()
    # SIGALRM ends the process even while native code holds the interpreter's lock.
    signal.alarm(HANG_SECONDS.get(lease.job.kind, 0))
    try:
        yield
    finally:
        signal.alarm(0)
        ended.set()
