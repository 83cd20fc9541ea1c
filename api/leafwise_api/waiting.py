"""Long polling. One thread watches the database for all who wait, so they hold no connection."""

import logging
import threading
import time

from leafwise.errors import UnavailableError
from leafwise_db import jobs
from leafwise_db.state import State

log = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 25
# Fewer than the server's threads, so that pollers never take them all.
MAX_WAITING = 256

_TICK_SECONDS = 0.008
# A longer list is a dearer query, so it is asked less often.
_TICK_SECONDS_PER_JOB = 0.0005


class WaitingRoom:
    def __init__(self, state: State, capacity: int = MAX_WAITING) -> None:
        self._state = state
        self._capacity = capacity
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, str] = {}
        self._watching = False
        self.closed = False

    def __len__(self) -> int:
        return len(self._waiting)

    def wait(self, job_id: str, seconds: float) -> None:
        """Return when the job has ended or the time is up; at once if the room is full."""
        ended = threading.Event()
        with self._lock:
            if seconds <= 0 or len(self._waiting) >= self._capacity:
                return
            self._waiting[ended] = job_id
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, daemon=True).start()
        ended.wait(min(seconds, MAX_WAIT_SECONDS))
        with self._lock:
            del self._waiting[ended]

    def _watch(self) -> None:
        while True:
            with self._lock:
                waiting = dict(self._waiting)
                if not waiting:
                    self._watching = False
                    return
            unfinished = set() if self.closed else self._unfinished(set(waiting.values()))
            for ended, job_id in waiting.items():
                if job_id not in unfinished:
                    ended.set()
            time.sleep(_TICK_SECONDS + _TICK_SECONDS_PER_JOB * len(unfinished))

    def _unfinished(self, job_ids: set[str]) -> set[str]:
        try:
            with self._state.read() as tx:
                return jobs.unfinished(tx, job_ids)
        except Exception as error:
            # Everyone is woken, and meets the fault in their own request.
            log.warning("Cannot watch jobs", exc_info=not isinstance(error, UnavailableError))
            return set()
