"""What a worker's main process does beside its children: report in, sweep, fetch the weights."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from leafwise.errors import UnavailableError
from leafwise_db.jobs import queues, sweeper, workers
from leafwise_db.library import models
from leafwise_worker.context import Context
from leafwise_worker.jobs import learn_names, reindex
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.batch_process import BatchProcess, own_queues
from leafwise_worker.search.describers import fetch_weights

log = logging.getLogger(__name__)

_WEIGHTS_RETRY_SECONDS = 120
_PAUSE_SECONDS = 5


class Upkeep:
    def __init__(self, context: Context, processes: int, weights_problem: str | None) -> None:
        self._state = context.state
        self._batch = BatchProcess(context)
        self._processes = processes
        self._weights_problem = weights_problem
        self._models, self._fetched_at = self._models_in_use(), time.monotonic()
        self._name = workers.new_name()
        self._library_checked = False
        self._stopped = False
        self._paused = False
        self._under_way = 0
        self._changed = threading.Condition()

    def start(self) -> None:
        # A thread each: a store or a download that hangs must not hold up the sweeper.
        for chore, every, first in (
            (self._report, 3, 0),
            (lambda: sweeper.sweep(self._state), 1, 0),
            (self._tidy, 5, 0),
            (self._start_batch_process, 1, 0),
            (self._fetch_weights, 2, 2),
        ):
            threading.Thread(target=self._repeat, args=(chore, every, first), daemon=True).start()

    def pause(self) -> None:
        """Let the chores under way end, start no others, and close the database connections."""
        with self._changed:
            self._paused = True
            self._changed.wait_for(lambda: not self._under_way, _PAUSE_SECONDS)
        self._state.close()

    def resume(self) -> None:
        with self._changed:
            self._paused = False
            self._changed.notify_all()

    def stop(self, drain_seconds: float = runner.DRAIN_SECONDS) -> None:
        self._stopped = True
        self.pause()
        self._batch.stop(drain_seconds)
        with suppress(UnavailableError), self._state.write() as tx:
            workers.leave(tx, self._name)

    def _repeat(self, chore: Callable[[], None], every: float, first: float) -> None:
        time.sleep(first)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self._paused)
                if self._stopped:
                    return
                self._under_way += 1
            try:
                chore()
            except UnavailableError as error:
                log.warning("%s", error)
            except Exception:
                log.exception("A periodic chore failed")
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()
            time.sleep(every)

    def _report(self) -> None:
        with self._state.write() as tx:
            workers.report(tx, self._name, self._processes, self._weights_problem)

    def _start_batch_process(self) -> None:
        if queues.BATCH not in own_queues(self._processes):
            self._batch.start_if_needed()

    def _tidy(self) -> None:
        if not self._library_checked:
            reindex.queue_if_outdated(self._state, embeds=self._weights_problem is None)
            if self._weights_problem is None:
                learn_names.queue_if_lacking(self._state)
            self._library_checked = True
        sweeper.tidy(self._state)

    def _models_in_use(self) -> set[str]:
        with self._state.read() as tx:
            return set(models.in_use(tx))

    def _fetch_weights(self) -> None:
        """Retry weights that are missing, and fetch those of a model that a re-index moves to."""
        wanted, waited = self._models_in_use(), time.monotonic() - self._fetched_at
        if wanted - self._models or (self._weights_problem and waited > _WEIGHTS_RETRY_SECONDS):
            problem = fetch_weights(self._state.settings)
            if self._weights_problem and not problem:
                self._library_checked = False
            self._weights_problem, self._fetched_at = problem, time.monotonic()
        self._models = wanted
