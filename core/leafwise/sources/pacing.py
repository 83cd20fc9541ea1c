"""iNaturalist's limits, and how a client is held to them."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

from leafwise.errors import BusyError

HOUR, DAY = 3600, 86_400
# From iNaturalist's recommended practices. Past the limits on bytes, it may block an address.
REQUESTS_PER_SECOND = 1
REQUESTS_PER_DAY = 10_000
BYTES_PER_HOUR = 5_000_000_000
BYTES_PER_DAY = 24_000_000_000
# Downloads are counted when they end, so the last tenth is left for those under way.
USABLE_SHARE = 0.9
# A longer wait is not sat out: the caller is told when to come back.
LONGEST_WAIT_SECONDS = 300


class Pace(Protocol):
    def __call__(
        self, host: str, *, requests: int = 0, size: int = 0, retry_after: float = 0
    ) -> None:
        """Called from several threads, with one keyword or none. What it raises ends the step.

        `requests=1` comes before a request to the API, and no keyword before a download: both
        return when it may start. `size` gives the bytes that a download took, and `retry_after`
        the seconds for which the host must be left alone: both only take note.
        """


class _Allowance:
    """So much in any span of so many seconds."""

    def __init__(self, amount: float, seconds: float) -> None:
        self._amount, self._seconds = amount, seconds
        self._spent: deque[tuple[float, int]] = deque()
        self._total = 0

    def spend(self, amount: int, now: float) -> None:
        self._spent.append((now + self._seconds, amount))
        self._total += amount

    def wait(self, now: float) -> float:
        while self._spent and self._spent[0][0] <= now:
            self._total -= self._spent.popleft()[1]
        return self._spent[0][0] - now if self._total >= self._amount else 0


class LocalPace:
    """A budget for the threads of one process."""

    def __init__(
        self,
        requests_per_second: float = REQUESTS_PER_SECOND,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._clock, self._sleep = clock, sleep
        self._requests = [
            _Allowance(1, 1 / requests_per_second),
            _Allowance(USABLE_SHARE * REQUESTS_PER_DAY, DAY),
        ]
        self._bytes = [
            _Allowance(USABLE_SHARE * BYTES_PER_HOUR, HOUR),
            _Allowance(USABLE_SHARE * BYTES_PER_DAY, DAY),
        ]
        self._paused_until: dict[str, float] = {}
        self._lock = threading.Lock()

    def __call__(
        self, host: str, *, requests: int = 0, size: int = 0, retry_after: float = 0
    ) -> None:
        if size or retry_after:
            self._note(host, size, retry_after)
            return
        while (wait := self._take_turn(host, requests)) > 0:
            if wait > LONGEST_WAIT_SECONDS:
                raise limit_reached(host, wait)
            self._sleep(wait)

    def _note(self, host: str, size: int, retry_after: float) -> None:
        with self._lock:
            now = self._clock()
            self._paused_until[host] = max(self._paused_until.get(host, now), now + retry_after)
            for allowance in self._bytes:
                allowance.spend(size, now)

    def _take_turn(self, host: str, requests: int) -> float:
        with self._lock:
            now = self._clock()
            waits = [each.wait(now) for each in (self._requests if requests else self._bytes)]
            wait = max(self._paused_until.get(host, now) - now, *waits)
            if requests and wait <= 0:
                for allowance in self._requests:
                    allowance.spend(requests, now)
            return wait


def limit_reached(host: str, seconds: float) -> BusyError:
    return BusyError(
        f"The limit on fetching from {host} is reached. "
        f"Try again in {math.ceil(seconds / 60)} min.",
        "source_busy",
        math.ceil(seconds),
    )
