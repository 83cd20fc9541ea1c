"""iNaturalist's limits, and how a client is held to them."""

import math
from typing import Protocol

from leafwise.errors import BusyError

HOUR, DAY = 3600, 86_400
# From iNaturalist's recommended practices. Past the limits on bytes, it may block an address.
REQUESTS_PER_SECOND = 1
REQUESTS_PER_DAY = 10_000
BYTES_PER_HOUR = 5_000_000_000
BYTES_PER_DAY = 24_000_000_000
# Of an hour's or a day's limit, the first share may be used at once and the second evenly over
# that time. Downloads are counted when they end, so the last tenth is left for those under way.
BURST_SHARE, STEADY_SHARE = 0.3, 0.6
FIRST_PAUSE_SECONDS = 1.0  # after a failure; it doubles with each further one
# Nothing waits for longer than this. The caller is told when to try again instead.
LONGEST_WAIT_SECONDS = 300


class Pace(Protocol):
    def __call__(
        self, host: str, *, requests: int = 0, size: int = 0, retry_after: float = 0
    ) -> None:
        """Called from several threads, with one keyword or none. What it raises ends the step.

        `requests=1` comes before a request to the API, and no keyword before a download: both
        return when it may start. `size` gives the bytes that a download took, and `retry_after`
        the seconds for which the host must be left alone: both return at once.
        """


def limit_reached(host: str, seconds: float) -> BusyError:
    return BusyError(
        f"The limit on fetching from {host} is reached. "
        f"Try again in {math.ceil(seconds / 60)} min.",
        "source_busy",
        math.ceil(seconds),
    )
