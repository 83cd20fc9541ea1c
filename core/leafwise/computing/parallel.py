"""Running one function over many items, on all cores."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from leafwise.arrays import Progress
from leafwise.errors import UnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_A_PROCESS = 32  # starting one takes about as long as this many photos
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
    try:
        yield from pool.map(function, items, chunksize=4)
    except BrokenProcessPool as error:
        raise UnavailableError(
            "A worker process died, most likely for lack of memory. "
            "Set LOKY_MAX_CPU_COUNT to run fewer at once.",
            "process_died",
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
