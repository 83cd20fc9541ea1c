"""A Celery worker: nudges from Redis, jobs from the database."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import signals
from celery.utils.log import get_multiprocessing_logger

from leafwise import logs
from leafwise.settings import Settings
from leafwise_db.jobs import queues
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.runtime import broker, runner
from leafwise_worker.runtime.startup import open_install
from leafwise_worker.runtime.upkeep import Upkeep
from leafwise_worker.search.extractors import fetch_weights

# How long one task goes on taking photos. It bounds the wait for a drain on SIGTERM.
_TASK_SECONDS = 2


def _work(context: Context, queue: str) -> None:
    """A nudge names no job and may stand for many, so a task that found work passes it on."""
    end = time.monotonic() + (_TASK_SECONDS if queue == queues.PHOTOS else 0)
    with _sigterm_deferred():
        while runner.run_next(context, queue):
            if time.monotonic() >= end:
                context.state.nudge(queue)
                return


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
    weights_problem = fetch_weights(settings)
    parent = open_install(settings)
    upkeep = Upkeep(parent.state, concurrency, weights_problem)
    # Celery forks again whenever a child dies, and no connection may cross a fork.
    os.register_at_fork(before=upkeep.pause, after_in_parent=upkeep.resume)
    child: list[Context] = []

    def start_child(**_: Any) -> None:
        child.append(Context(State(settings, broker.BrokerNudge(settings)), parent.files))
        runner.warm_up(child[0])

    def start_upkeep(**_: Any) -> None:
        parent.state.nudge = broker.BrokerNudge(settings)
        upkeep.start()

    def work(queue: str) -> None:
        _work(child[0], queue)

    app.task(name=broker.TASK, shared=False)(work)
    signals.setup_logging.connect(lambda **_: _configure_logs(settings), weak=False)
    signals.worker_process_init.connect(start_child, weak=False)
    signals.worker_ready.connect(start_upkeep, weak=False)
    signals.worker_shutdown.connect(lambda **_: upkeep.stop(), weak=False)
    app.worker_main(
        [
            "--quiet",
            "worker",
            f"--concurrency={concurrency}",
            f"--queues={','.join(queues.QUEUES)}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )
