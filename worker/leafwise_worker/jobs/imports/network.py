"""How a job waits for the network: on a thread, so that it can work meanwhile, or be cancelled."""

import logging
import signal
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import timedelta
from functools import wraps
from typing import TypeVar

from sqlalchemy import select

from leafwise.errors import BusyError, UnavailableError
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.pacing import Pace
from leafwise_db.jobs import leases, payloads
from leafwise_db.jobs.source_limits import SharedPace
from leafwise_db.library import revisions
from leafwise_db.schema.tables import Job
from leafwise_db.state import State
from leafwise_worker.context import Context

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Handler = Callable[[Context, leases.Lease], None]

REACHED_HOSTS: set[str] = set()  # by this process

_LOOK_EVERY_SECONDS = 0.5
_SOURCE_FAULTS = ("no_network", "source_unavailable")


def results(
    state: State, lease: leases.Lease, produce: Callable[[Pace], Generator[Result]]
) -> Iterator[Result]:
    """Yield what `produce` yields on its thread. It makes no more requests once this is closed."""
    ended = threading.Event()

    def sleep(seconds: float) -> None:
        if ended.wait(seconds):
            raise leases.LeaseLostError

    def pace(host: str, *, requests: int = 0, size: int = 0, retry_after: float = 0) -> None:
        if not (size or retry_after):
            sleep(0)
        SharedPace(state, sleep)(host, requests=requests, size=size, retry_after=retry_after)

    produced, thread = produce(pace), ThreadPoolExecutor(1, "network")
    try:
        while (result := _await(state, lease, thread.submit(next, produced, None))) is not None:
            yield result
    finally:
        ended.set()
        thread.submit(produced.close)
        thread.shutdown(wait=False)


def ask(state: State, lease: leases.Lease, question: Callable[[INaturalist], Result]) -> Result:
    def produce(pace: Pace) -> Generator[Result]:
        yield question(INaturalist(state.settings, pace, REACHED_HOSTS))

    [answer] = results(state, lease, produce)
    return answer


def _await(state: State, lease: leases.Lease, future: Future[Result]) -> Result:
    # The runner's alarm is for a decoder that hangs, so it is paused while the network is slow.
    seconds_left = signal.alarm(0)
    try:
        while not wait([future], _LOOK_EVERY_SECONDS).done:
            with state.read() as tx:
                if tx.scalar(select(Job.lease).filter_by(id=lease.job.id)) != lease.token:
                    raise leases.LeaseLostError
        return future.result()
    finally:
        signal.alarm(seconds_left)


def online(handler: Handler) -> Handler:
    """Postpone the job at a rate limit. If the source is down, fail it but keep its photos."""

    @wraps(handler)
    def run(context: Context, lease: leases.Lease) -> None:
        try:
            handler(context, lease)
        except BusyError as error:
            log.warning("A limit on fetching is reached. Going on in %d s", error.retry_after)
            with leases.holding(context.state, lease) as (tx, job):
                leases.postpone(tx, job, timedelta(seconds=error.retry_after))
                whole = tx.get_one(Job, job.parent_id or job.id)
                until = job.run_after.isoformat()
                replace(payloads.Import.of(whole), paused_until=until).save(whole)
        except UnavailableError as error:
            if error.code not in _SOURCE_FAULTS:
                raise
            _stop(context.state, lease, error)

    return run


def _stop(state: State, lease: leases.Lease, error: UnavailableError) -> None:
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        whole = tx.get_one(Job, job.parent_id or job.id)
        detail = str(error)
        if whole.done:
            revisions.request_refit(tx, [whole.region_id])
            detail += " What has been imported stays. Start it again for the rest."
        leases.fail(tx, whole, error.code, detail)
