"""Running one function over many items, on all cores."""

import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from leafwise.arrays import Progress
from leafwise.errors import UnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

START_SECONDS = 1.5  # about what starting the processes costs; shorter work stays in this one
BATCH_SECONDS = 0.1
LARGEST_BATCH = 16
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def map_in_processes(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    processes: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, running only a little ahead of the reader.

    Work starts in this process and moves to fresh ones, of one native thread each, once the rest
    looks long enough to pay for them. `function`, items and results must pickle. The caller's main
    module is never imported again, so a script needs no `__main__` guard. `processes` defaults to
    the cores that this process may use; the variable LOKY_MAX_CPU_COUNT lowers that.
    """
    waiting = list(items)
    if progress:
        progress(0, len(waiting))
    results = _results(function, waiting, processes or cpu_count())
    for done, result in enumerate(results, start=1):
        if progress:
            progress(done, len(waiting))
        yield result


def _results(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Result]:
    may_start = processes > 1 and not multiprocessing.current_process().daemon
    spent = 0.0
    for done, item in enumerate(items):
        # The first item pays for imports and warm-up, so it is left out of the estimate.
        each = spent / (done - 1) if done > 2 else 0.0
        if may_start and each * (len(items) - done) > 2 * START_SECONDS:
            batch = max(1, min(LARGEST_BATCH, int(BATCH_SECONDS / each)))
            yield from _pooled(function, items[done:], processes, batch)
            return
        started = time.perf_counter()
        result = function(item)
        spent += time.perf_counter() - started if done else 0.0
        yield result


def _pooled(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int, batch: int
) -> Iterator[Result]:
    starts = range(0, len(items), batch)
    processes = min(processes, len(starts))
    pool = ProcessPoolExecutor(
        processes, initializer=_prepare, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    batches = (pool.submit(_run, function, items[start : start + batch]) for start in starts)
    running: deque[Future[list[Result]]] = deque()
    try:
        running.extend(itertools.islice(batches, 3 * processes))
        while running:
            results = running.popleft().result()
            running.extend(itertools.islice(batches, 1))
            yield from results
    except BrokenProcessPool as error:
        raise UnavailableError(
            "A worker process died, most likely for lack of memory. "
            "Set LOKY_MAX_CPU_COUNT to run fewer at once.",
            "process_died",
        ) from error
    finally:
        for future in running:
            future.cancel()
        pool.shutdown()


def _prepare(parent: int) -> None:
    # Ctrl-C reaches the whole group; only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _run(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]
