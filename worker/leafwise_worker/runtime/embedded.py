"""The embedded runner: the same jobs as under Celery, in local processes with no broker."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess

from leafwise import logs
from leafwise.errors import UnavailableError
from leafwise.settings import Settings
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.batch_process import own_queues
from leafwise_worker.runtime.processes import PipeNudge, spawn
from leafwise_worker.runtime.upkeep import Upkeep
from leafwise_worker.search.matrix import MatrixFiles

log = logging.getLogger(__name__)

_STARTED_AFTER_SECONDS = 30


def _work(settings: Settings, files: MatrixFiles, nudge: PipeNudge, among: tuple[str, ...]) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    logs.configure(settings)
    context = Context(State(settings, nudge), files)
    runner.warm_up(context)
    while not stopping.is_set():
        worked = any(runner.run_next(context, queue) for queue in among)
        # Each job uses up one nudge. Otherwise a burst would leave nudges with no job behind them.
        nudge.wait(0 if worked else runner.IDLE_SECONDS)
    runner.wind_down()


def supervise(
    context: Context,
    nudge: PipeNudge,
    processes: int,
    weights_problem: str | None,
    start_api: Callable[[], BaseProcess],
    on_start: Callable[[], None],
) -> None:
    """Keep the API and the workers running until SIGTERM or Ctrl-C, then let them finish."""
    stopping = threading.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, lambda *_: stopping.set())
    start_worker = partial(
        spawn, _work, context.state.settings, context.files, nudge, own_queues(processes)
    )
    starters: list[Callable[[], BaseProcess]] = [start_api, *[start_worker] * processes]
    children = [start() for start in starters]
    started_at = time.monotonic()
    upkeep = Upkeep(context, processes, weights_problem)
    upkeep.start()
    try:
        on_start()
        while not stopping.is_set():
            for at, child in enumerate(children):
                if child.exitcode is None or stopping.is_set():
                    continue
                # A negative code is a signal: a kill, or a photo that crashed a decoder.
                if child.exitcode > 0 and time.monotonic() - started_at < _STARTED_AFTER_SECONDS:
                    raise UnavailableError("The service could not start. Its log has the cause.")
                log.warning("Process %s ended with %s; starting another", child.pid, child.exitcode)
                children[at] = starters[at]()
            time.sleep(0.3)
    finally:
        for child in children:
            child.terminate()
        deadline = time.monotonic() + runner.DRAIN_SECONDS
        for child in children:
            child.join(max(0, deadline - time.monotonic()))
            child.kill()
        upkeep.stop(max(0, deadline - time.monotonic()))
