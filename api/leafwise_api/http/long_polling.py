"""Long polling. One thread watches the database for all who wait, so they hold no connection."""

import logging
import threading
import time
from contextlib import suppress

from flask import g

from leafwise.errors import UnavailableError
from leafwise_db.jobs import queues, shares
from leafwise_db.state import State

log = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 25
# With its reserves, fewer than the server's threads, so that pollers never take them all.
MAX_WAITING = 256

_SHORTEST_TICK = 0.004
_LONGEST_TICK = 0.25
# While PostgreSQL announces answers, polling only has to find failures and other kinds of job.
_TICK_WHILE_NOTIFIED = 0.1
_LISTEN_AGAIN_SECONDS = 2
# Whoever has waited a second will not notice another 40 ms.
_TICK_SHARE_OF_WAIT = 0.04
# A query about more jobs costs more, so it runs less often.
_TICK_PER_JOB = 0.001


class WaitingRoom:
    def __init__(self, state: State, capacity: int = MAX_WAITING) -> None:
        self._state = state
        self._capacity = capacity
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, str] = {}
        self._claimants: list[shares.Claimant] = []
        self._watching = False
        self._last_arrival = 0.0
        self._shortest_tick = _SHORTEST_TICK
        self._arrived = threading.Event()
        self.closed = False

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_full(self) -> bool:
        """Whether it is full for this caller. One with fewer polls may still be let in."""
        own, waiting = shares.Claimant.of(g.caller), self._claimants.copy()
        of_key = [each for each in waiting if each.key == own.key]
        of_origin = [each for each in of_key if each.origin == own.origin]
        held = shares.Held(len(waiting), len(of_key), len(of_origin), of_origin.count(own))
        return not shares.has_room(own, held, self._capacity)

    def wait(self, job_id: str, seconds: float) -> None:
        """Return when the job has ended or the time is up; at once if the room is full."""
        ended, claimant = threading.Event(), shares.Claimant.of(g.caller)
        with self._lock:
            if seconds <= 0 or self.is_full or self.closed:
                return
            self._waiting[ended] = job_id
            self._claimants.append(claimant)
            self._last_arrival = time.monotonic()
            self._arrived.set()
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, daemon=True).start()
        ended.wait(min(seconds, MAX_WAIT_SECONDS))
        with self._lock:
            del self._waiting[ended]
            self._claimants.remove(claimant)

    def listen(self) -> None:
        """For a server's lifetime: let PostgreSQL say when a photo is answered."""
        if not self._state.is_sqlite:
            threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        while True:
            with suppress(UnavailableError):
                for answered in queues.listen(self._state):
                    self._shortest_tick = _TICK_WHILE_NOTIFIED
                    with self._lock:
                        for ended, job_id in self._waiting.items():
                            if job_id == answered:
                                ended.set()
            self._shortest_tick = _SHORTEST_TICK
            time.sleep(_LISTEN_AGAIN_SECONDS)

    def _watch(self) -> None:
        while True:
            with self._lock:
                self._arrived.clear()
                waiting = dict(self._waiting)
                if not waiting:
                    self._watching = False
                    return
            unfinished = set() if self.closed else self._unfinished(set(waiting.values()))
            for ended, job_id in waiting.items():
                if job_id not in unfinished:
                    ended.set()
            least = self._shortest_tick + _TICK_PER_JOB * len(unfinished)
            time.sleep(least)
            patience = _TICK_SHARE_OF_WAIT * (time.monotonic() - self._last_arrival)
            self._arrived.wait(min(patience, _LONGEST_TICK) - least)

    def _unfinished(self, job_ids: set[str]) -> set[str]:
        try:
            with self._state.read() as tx:
                return queues.unfinished(tx, job_ids)
        except Exception as error:
            # All waiting requests wake up, and each reports the error itself.
            log.warning("Cannot watch jobs", exc_info=not isinstance(error, UnavailableError))
            return set()
