"""Running one function over many items, on all cores."""

import signal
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

ITEMS_A_PROCESS = 32  # starting one takes about as long as this many photos
_BATCH = 4
_IDLE_SECONDS = 10  # after which a process whose parent was killed ends
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def map_in_processes(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    processes: int | None = None,
    progress: Progress | None = None,
    items_a_process: int | None = None,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order. All three must pickle.

    The caller's main module is never imported again, so a script needs no `__main__` guard.
    `processes` defaults to the cores that this process may use; LOKY_MAX_CPU_COUNT lowers that.
    """
    waiting = list(items)
    processes = min(processes or cpu_count(), len(waiting) // (items_a_process or ITEMS_A_PROCESS))
    results = _pooled(function, waiting, processes) if processes > 1 else map(function, waiting)
    if progress:
        progress(0, len(waiting))
    for done, result in enumerate(results, start=1):
        if progress:
            progress(done, len(waiting))
        yield result


def _pooled(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Result]:
    pool = ProcessPoolExecutor(
        processes,
        timeout=_IDLE_SECONDS,
        initializer=signal.signal,  # Ctrl-C reaches the whole group; only the parent answers it
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env=_ONE_THREAD,
    )
    # loky's shutdown crashes on a future that is cancelled or still waits for its queue, as those
    # of `pool.map` do after an error. So no more are submitted than that queue holds.
    futures: deque[Future[list[Result]]] = deque()
    try:
        for start in range(0, len(items), _BATCH):
            futures.append(pool.submit(_each, function, items[start : start + _BATCH]))
            if len(futures) > 2 * processes:
                yield from futures.popleft().result()
        while futures:
            yield from futures.popleft().result()
    except BrokenProcessPool as error:
        raise UnavailableError(
            "A worker process died, most likely for lack of memory. "
            "Set LOKY_MAX_CPU_COUNT to run fewer at once.",
            "process_died",
        ) from error
    finally:
        while not all(future.running() or future.done() for future in futures):
            time.sleep(0.01)
        pool.shutdown(kill_workers=True)


def _each(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]
