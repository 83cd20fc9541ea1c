"""Running one claimed job: keep its lease alive, and turn whatever goes wrong into a state."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from datetime import timedelta
from functools import partial

import cv2
from threadpoolctl import threadpool_limits

from leafwise import logs
from leafwise.errors import LeafwiseError, UnavailableError
from leafwise_db.jobs import leases, queues
from leafwise_db.schema.tables import GLOBAL, Job
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.jobs.kinds import HANDLERS, HANG_SECONDS

log = logging.getLogger(__name__)

# A nudge may be lost, or never sent, so an idle process looks for work this often.
IDLE_SECONDS = 0.5
DRAIN_SECONDS = 40

_OUTAGE_PAUSE = timedelta(seconds=2)


class _BackgroundEnding:
    """Writes one job's outcome on a thread while the process begins the next, once enabled."""

    def __init__(self) -> None:
        self.enabled = False
        self._thread: threading.Thread | None = None

    def run(self, end: Callable[[], None]) -> None:
        if not self.enabled:
            end()
            return
        self.wait()
        self._thread = threading.Thread(target=copy_context().run, args=(end,))
        self._thread.start()

    def wait(self) -> None:
        if self._thread is not None:
            self._thread.join()


_endings = _BackgroundEnding()


def use_one_thread() -> None:
    """There is a process for each core, so OpenCV's and BLAS's threads would only compete."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def warm_up(context: Context) -> None:
    """Make a service's process ready before a photo is waiting for it."""
    use_one_thread()
    # Files are deleted on a thread, so the next photo need not wait. After a crash the sweeper
    # deletes what is left.
    context.state.clean_up = ThreadPoolExecutor(1).submit
    end_jobs_in_background()
    try:
        context.describers.get(context.describers.current())
        context.searchers.get(GLOBAL)
    except Exception as error:
        # The process carries on: a photo will report the fault, and a re-index may repair it.
        known = isinstance(error, LeafwiseError)
        log.warning("Could not load the index: %s", error, exc_info=not known)


def end_jobs_in_background() -> None:
    """From now until `wind_down`, a photo's outcome is written while the next job runs."""
    _endings.enabled = True


def wind_down() -> None:
    """Wait for the last outcome to be written. A process calls this before it exits."""
    _endings.wait()
    _endings.enabled = False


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
    """False if it met an outage."""
    state, job = context.state, lease.job
    # A process that dies takes every job that it holds with it. So that one deadly photo does not
    # use up the attempts of another, only first attempts share a process.
    is_first = job.attempts == 1
    if is_first:
        lease = replace(lease, give_way=partial(_give_way, context, job))

    def work() -> None:
        if job.parent_id is not None:
            state.require_space()  # an import waits rather than fill the disk
        with _alarm(HANG_SECONDS.get(job.kind, 0)):
            HANDLERS.get(job.kind, _leave_to_newer)(context, lease)

    token = logs.request_id.set(job.request_id)
    try:
        attempt = _Attempt(state, lease)
        if attempt.do(work):
            if is_first and lease.last_steps:
                _endings.run(attempt.end)
            else:
                attempt.end()
        return not attempt.met_outage
    finally:
        logs.request_id.reset(token)


def _give_way(context: Context, job: Job) -> None:
    """Between two photos of one request, answer a single photo whose turn has come."""
    with suppress(UnavailableError):
        if other := leases.claim_between(context.state, job):
            run(context, other)


class _Attempt:
    """A job from its claim to its outcome, for which time its lease is renewed."""

    def __init__(self, state: State, lease: leases.Lease) -> None:
        self._state, self._lease, job = state, lease, lease.job
        self._fields = {"fields": {"job": job.id, "kind": job.kind, "attempt": job.attempts}}
        self._start = time.perf_counter()
        self._ended = threading.Event()
        self.met_outage = False
        threading.Thread(target=self._renew, daemon=True).start()

    def do(self, step: Callable[[], None]) -> bool:
        """False if the step went wrong, which ends the attempt."""
        went_well = False
        try:
            try:
                step()
                went_well = True
            except leases.LeaseLostError:
                raise
            except Exception as error:
                self.met_outage = isinstance(error, UnavailableError)
                _settle(self._state, self._lease, error)
        except leases.LeaseLostError:
            kind = self._lease.job.kind
            log.warning("Dropped %s: the job is no longer this worker's", kind, extra=self._fields)
        finally:
            if not went_well:
                self._ended.set()
        return went_well

    def end(self) -> None:
        # The steps hold both the lease and the photos, which the cycle would keep in memory.
        steps, self._lease.last_steps[:] = list(self._lease.last_steps), []
        if all(map(self.do, steps)):
            self._ended.set()
            seconds = time.perf_counter() - self._start
            log.info("Ran %s in %.3f s", self._lease.job.kind, seconds, extra=self._fields)

    def _renew(self) -> None:
        while not self._ended.wait(self._state.settings.lease_seconds / 4):
            with suppress(UnavailableError):
                leases.renew(self._state, self._lease)


def _leave_to_newer(context: Context, lease: leases.Lease) -> None:
    raise UnavailableError(f"This release cannot run {lease.job.kind} jobs. Upgrade this worker.")


def _settle(state: State, lease: leases.Lease, error: Exception) -> None:
    """After an outage the job waits, after a known error it fails, and after a bug it retries."""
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
                    leases.fail(tx, job, error.code, str(error), error.photo)
                else:
                    detail = "Leafwise failed on this. The operator's log has the cause."
                    leases.retry_or_fail(tx, job, "internal_error", detail)
            return
        time.sleep(0.5)


@contextmanager
def _alarm(seconds: int) -> Iterator[None]:
    """Kill the process if the block takes longer. A signal does so even inside native code."""
    of_outer_job = signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(of_outer_job)
