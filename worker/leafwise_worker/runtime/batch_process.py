"""A second process for a worker that has one, so that its photos never wait behind batch work.

It lives only while there is such work, and yields the core to photos.
"""

import logging
import os
import signal
import threading
import time
from multiprocessing.process import BaseProcess
from typing import cast

from leafwise import logs
from leafwise.settings import Settings
from leafwise_db.jobs import leases, queues
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.processes import spawn
from leafwise_worker.search.matrix import MatrixFiles

log = logging.getLogger(__name__)

# When photos and batch work compete for a core, batch work still gets about a quarter of it. That
# is enough to finish a transaction and release its locks.
_NICENESS = 5
# The process waits this long for more work before it exits, since starting one takes seconds.
_LINGER_SECONDS = 60


def own_queues(processes: int) -> tuple[str, ...]:
    """The queues that a worker's regular processes serve. A single one serves only photos."""
    return (queues.PHOTOS,) if processes == 1 else queues.QUEUES


def _work(settings: Settings, files: MatrixFiles) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    logs.configure(settings)
    runner.use_one_thread()
    context = Context(State(settings), files)
    worked_at = time.monotonic()
    while not stopping.is_set() and time.monotonic() - worked_at < _LINGER_SECONDS:
        if runner.run_any(context, [queues.BATCH]):
            worked_at = time.monotonic()
        else:
            time.sleep(runner.IDLE_SECONDS)


class BatchProcess:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._process: BaseProcess | None = None

    def start_if_needed(self) -> None:
        if self._process is not None:
            if self._process.exitcode is None:
                return
            if self._process.exitcode:
                log.warning("The batch process ended with %s", self._process.exitcode)
            self._process = None
        state = self._context.state
        with state.read() as tx:
            needed = queues.BATCH in queues.with_work(tx) and leases.batch_has_room(tx)
        if needed:
            self._process = spawn(_work, state.settings, self._context.files)
            # The parent sets this, so that the child's slow imports run at low priority too.
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
            os.setpriority(os.PRIO_PROCESS, cast("int", self._process.pid), niceness)

    def stop(self, seconds: float) -> None:
        """Wait this many seconds for it to finish its job, then kill it."""
        if self._process is not None:
            self._process.terminate()
            self._process.join(seconds)
            self._process.kill()
