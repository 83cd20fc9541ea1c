"""iNaturalist's limits, kept by all workers together, and the pauses that any host asks for.

Each is a row of `turns`: the time at which what has been spent will have been earned back.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlsplit

from sqlalchemy import delete, select

from leafwise.sources import pacing
from leafwise.sources.remote_photos import is_inaturalist_host
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Turn
from leafwise_db.state import State, Transaction

_PAUSE_PREFIX = "pause "


@dataclass(frozen=True)
class _Allowance:
    name: str
    per_second: float = 1
    credit_seconds: float = 0  # how far ahead of its earnings it may be spent

    @classmethod
    def within(cls, name: str, limit: int, seconds: int) -> "_Allowance":
        per_second = pacing.STEADY_SHARE * limit / seconds
        return cls(name, per_second, pacing.BURST_SHARE * limit / per_second)


@dataclass(frozen=True)
class SharedPace:
    """A `pacing.Pace`."""

    state: State
    sleep: Callable[[float], object] = time.sleep

    def __call__(
        self, host: str, *, requests: int = 0, size: int = 0, retry_after: float = 0
    ) -> None:
        if retry_after:
            self._pause(host, retry_after)
        elif not size:
            while (wait := self._take_turn(host, requests)) > 0:
                if wait > pacing.LONGEST_WAIT_SECONDS:
                    raise pacing.limit_reached(host, wait)
                self.sleep(wait)
        elif allowances := self._on_bytes(host):
            with self.state.write() as tx:
                _spend(_locked(tx, allowances), size)

    def _on_bytes(self, host: str) -> list[_Allowance]:
        api_host = urlsplit(self.state.settings.inaturalist_url).hostname
        if host != api_host and not is_inaturalist_host(host):
            return []
        return [
            _Allowance.within("bytes an hour", pacing.BYTES_PER_HOUR, pacing.HOUR),
            _Allowance.within("bytes a day", pacing.BYTES_PER_DAY, pacing.DAY),
        ]

    def _take_turn(self, host: str, requests: int) -> float:
        """The seconds to wait before asking again, if it is not yet time."""
        on_requests = [
            _Allowance("requests a second", pacing.REQUESTS_PER_SECOND),
            _Allowance.within("requests a day", pacing.REQUESTS_PER_DAY, pacing.DAY),
        ]
        pause = _Allowance(_PAUSE_PREFIX + host)
        if not requests:
            with self.state.read() as tx:
                return _wait(tx, [pause, *self._on_bytes(host)])
        with self.state.write() as tx:
            turns = _locked(tx, on_requests)
            if (wait := _wait(tx, [pause, *on_requests])) <= 0:
                _spend(turns, requests)
            return wait

    def _pause(self, host: str, seconds: float) -> None:
        until = now() + timedelta(seconds=min(seconds, pacing.DAY))
        with self.state.write() as tx:
            tx.execute(delete(Turn).where(Turn.name.startswith(_PAUSE_PREFIX), Turn.due_at < now()))
            insert = tx.upsert(Turn).values(name=_PAUSE_PREFIX + host, due_at=until)
            tx.execute(
                insert.on_conflict_do_update(
                    index_elements=[Turn.name], set_={"due_at": until}, where=Turn.due_at < until
                )
            )


def _locked(tx: Transaction, allowances: list[_Allowance]) -> dict[_Allowance, Turn]:
    for each in allowances:
        tx.execute(tx.upsert(Turn).values(name=each.name, due_at=now()).on_conflict_do_nothing())
    return {each: tx.get_one(Turn, each.name, with_for_update=True) for each in allowances}


def _wait(tx: Transaction, allowances: list[_Allowance]) -> float:
    credit = {each.name: each.credit_seconds for each in allowances}
    turns = tx.scalars(select(Turn).where(Turn.name.in_(credit)))
    return max(((t.due_at - now()).total_seconds() - credit[t.name] for t in turns), default=0)


def _spend(turns: dict[_Allowance, Turn], amount: int) -> None:
    for allowance, turn in turns.items():
        turn.due_at = max(turn.due_at, now()) + timedelta(seconds=amount / allowance.per_second)
