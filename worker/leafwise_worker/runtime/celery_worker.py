"""A Celery worker: nudges from Redis, jobs from the database."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import bootsteps, signals
from celery.utils.log import get_multiprocessing_logger

from leafwise import logs
from leafwise.settings import Settings
from leafwise_db.jobs import queues
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.runtime import broker, runner
from leafwise_worker.runtime.batch_process import own_queues
from leafwise_worker.runtime.startup import open_install
from leafwise_worker.runtime.upkeep import Upkeep
from leafwise_worker.search.describers import fetch_weights

log = logging.getLogger(__name__)

# How long one task goes on taking photos. It bounds the wait for a drain on SIGTERM.
_TASK_SECONDS = 2


class _Child:
    """A process of the pool. It works when it is nudged, and looks by itself when it is not."""

    def __init__(self, context: Context, among: tuple[str, ...]) -> None:
        self._context = context
        self._among = among
        self._working = threading.Lock()
        self._is_nudged = False
        self._stopping = threading.Event()
        threading.Thread(target=self._look, daemon=True).start()

    def nudged(self, queue: str) -> None:
        """Run the queue's jobs for a while. If more may be waiting, send another nudge."""
        end = time.monotonic() + (_TASK_SECONDS if queue == queues.PHOTOS else 0)
        self._is_nudged = True
        try:
            with _sigterm_deferred(), self._working:
                while runner.run_next(self._context, queue):
                    if time.monotonic() >= end:
                        self._context.state.nudge(queue)
                        return
        finally:
            self._is_nudged = False

    def stop(self) -> None:
        """Return when the job in hand has ended."""
        self._stopping.set()
        self._working.acquire()
        runner.wind_down()

    def _look(self) -> None:
        worked = False
        while not self._stopping.wait(0 if worked else runner.IDLE_SECONDS):
            worked = False
            if not self._is_nudged and self._working.acquire(blocking=False):
                try:
                    worked = runner.run_any(self._context, self._among)
                except Exception:
                    log.exception("Looking for work failed")
                finally:
                    self._working.release()


@contextmanager
def _sigterm_deferred() -> Iterator[None]:
    """systemd signals a service's every process, and Celery's children would drop their jobs."""
    received: list[int] = []
    previous = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
        if received:
            signal.raise_signal(signal.SIGTERM)


def _configure_logs(settings: Settings) -> None:
    logs.configure(settings)
    # The pool reports a child's death through this logger, which bypasses all handlers.
    get_multiprocessing_logger().propagate = True


def run_worker(settings: Settings, concurrency: int) -> None:
    app = broker.celery_app(settings)
    parent = open_install(settings)
    weights_problem = fetch_weights(settings)
    upkeep = Upkeep(parent, concurrency, weights_problem)
    # Celery forks again whenever a child dies, and no connection may cross a fork.
    os.register_at_fork(before=upkeep.pause, after_in_parent=upkeep.resume)
    among = own_queues(concurrency)
    child: list[_Child] = []

    def start_child(**_: Any) -> None:
        context = Context(State(settings, broker.BrokerNudge(settings)), parent.files)
        runner.warm_up(context)
        child.append(_Child(context, among))

    def stop_child(**_: Any) -> None:
        for each in child:
            each.stop()

    class StartUpkeep(bootsteps.StartStopStep):  # type: ignore[misc]
        """Runs once the pool has started. The `worker_ready` signal would wait for Redis."""

        requires = ("celery.worker.components:Pool",)

        def start(self, _worker: object) -> None:
            parent.state.nudge = broker.BrokerNudge(settings)
            upkeep.start()

    def work(queue: str) -> None:
        child[0].nudged(queue)

    app.task(name=broker.TASK, shared=False)(work)
    signals.setup_logging.connect(lambda **_: _configure_logs(settings), weak=False)
    signals.worker_process_init.connect(start_child, weak=False)
    signals.worker_process_shutdown.connect(stop_child, weak=False)
    app.steps["worker"].add(StartUpkeep)
    signals.worker_shutdown.connect(lambda **_: upkeep.stop(), weak=False)
    # Not through Celery's command line, which obeys such variables as BROKER_URL.
    worker = app.Worker(
        concurrency=concurrency,
        queues=among,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)
