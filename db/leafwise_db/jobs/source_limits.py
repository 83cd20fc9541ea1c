"""iNaturalist's limits, kept by all workers together, and the pauses that any host asks for.

Each is a row of `allowances`, with the time at which what was spent is earned back.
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
from leafwise_db.schema.tables import Allowance
from leafwise_db.state import State, Transaction

_PAUSE_PREFIX = "pause "


@dataclass(frozen=True)
class _Limit:
    name: str
    per_second: float = 1
    credit_seconds: float = 0  # how far ahead of its earnings it may be spent

    @classmethod
    def within(cls, name: str, limit: int, seconds: int) -> "_Limit":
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
        elif limits := self._on_bytes(host):
            with self.state.write() as tx:
                _spend(_locked(tx, limits), size)

    def _on_bytes(self, host: str) -> list[_Limit]:
        api_host = urlsplit(self.state.settings.inaturalist_url).hostname
        if host != api_host and not is_inaturalist_host(host):
            return []
        return [
            _Limit.within("bytes an hour", pacing.BYTES_PER_HOUR, pacing.HOUR),
            _Limit.within("bytes a day", pacing.BYTES_PER_DAY, pacing.DAY),
        ]

    def _take_turn(self, host: str, requests: int) -> float:
        """The seconds to wait before asking again, if it is not yet time."""
        on_requests = [
            _Limit("requests a second", pacing.REQUESTS_PER_SECOND),
            _Limit.within("requests a day", pacing.REQUESTS_PER_DAY, pacing.DAY),
        ]
        pause = _Limit(_PAUSE_PREFIX + host)
        if not requests:
            with self.state.read() as tx:
                return _wait(tx, [pause, *self._on_bytes(host)])
        with self.state.write() as tx:
            rows = _locked(tx, on_requests)
            if (wait := _wait(tx, [pause, *on_requests])) <= 0:
                _spend(rows, requests)
            return wait

    def _pause(self, host: str, seconds: float) -> None:
        until = now() + timedelta(seconds=min(seconds, pacing.DAY))
        with self.state.write() as tx:
            tx.execute(
                delete(Allowance).where(
                    Allowance.name.startswith(_PAUSE_PREFIX), Allowance.earned_back_at < now()
                )
            )
            insert = tx.upsert(Allowance).values(name=_PAUSE_PREFIX + host, earned_back_at=until)
            tx.execute(
                insert.on_conflict_do_update(
                    index_elements=[Allowance.name],
                    set_={"earned_back_at": until},
                    where=Allowance.earned_back_at < until,
                )
            )


def _locked(tx: Transaction, limits: list[_Limit]) -> dict[_Limit, Allowance]:
    for each in limits:
        tx.execute(
            tx.upsert(Allowance)
            .values(name=each.name, earned_back_at=now())
            .on_conflict_do_nothing()
        )
    return {each: tx.get_one(Allowance, each.name, with_for_update=True) for each in limits}


def _wait(tx: Transaction, limits: list[_Limit]) -> float:
    credit = {each.name: each.credit_seconds for each in limits}
    rows = tx.scalars(select(Allowance).where(Allowance.name.in_(credit)))
    return max(
        ((row.earned_back_at - now()).total_seconds() - credit[row.name] for row in rows), default=0
    )


def _spend(rows: dict[_Limit, Allowance], amount: int) -> None:
    for limit, row in rows.items():
        cost = timedelta(seconds=amount / limit.per_second)
        row.earned_back_at = max(row.earned_back_at, now()) + cost
