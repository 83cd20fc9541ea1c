"""Child processes of the embedded service and of commands, and the pipe that wakes them."""

import multiprocessing
import os
import select
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

# Never forked: SQLite's locks do not survive it.
_SPAWN = multiprocessing.get_context("spawn")


class PipeNudge:
    """Wakes the embedded workers. A pipe has no lock that a killed process could leave held."""

    def __init__(self) -> None:
        self._reader, self._writer = _SPAWN.Pipe(duplex=False)
        os.set_blocking(self._reader.fileno(), False)
        os.set_blocking(self._writer.fileno(), False)

    def __call__(self, queue: str) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer.fileno(), b"!")

    def wait(self, seconds: float) -> None:
        if select.select([self._reader], [], [], seconds)[0]:
            with suppress(BlockingIOError):
                os.read(self._reader.fileno(), 1)


def spawn(target: Callable[..., object], *args: object) -> BaseProcess:
    """Start a process that gets SIGTERM when this one ends, however it ends."""
    process = _SPAWN.Process(target=_child, args=(target, *args))
    process.start()
    return process


def _child(target: Callable[..., object], *args: object) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    # Ctrl-C reaches the whole group; the parent decides how its children stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    target(*args)
