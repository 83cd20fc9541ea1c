"""What a service needs, and which of it is missing."""

from collections.abc import Callable
from dataclasses import dataclass

import redis
from sqlalchemy import select

from leafwise.errors import UnavailableError
from leafwise_db import workers
from leafwise_db.state import State
from leafwise_db.tables import Specimen

_BROKER_TIMEOUT = 1


@dataclass(frozen=True)
class Check:
    name: str
    problem: str | None

    @property
    def is_vital(self) -> bool:
        """Without the others, photos are still accepted, and wait or get a weaker answer."""
        return self.name in ("database", "store")


def _database(state: State) -> None:
    with state.read() as tx:
        tx.execute(select(1))


def _broker(state: State) -> None:
    url = state.settings.broker_url
    if url is None or not url.startswith(("redis://", "rediss://")):
        return
    try:
        with redis.Redis.from_url(
            url, socket_timeout=_BROKER_TIMEOUT, socket_connect_timeout=_BROKER_TIMEOUT, retry=None
        ) as client:
            client.ping()
    except redis.RedisError as error:
        raise UnavailableError("Redis does not answer. Photos are accepted, and wait.") from error


def _workers(state: State) -> None:
    with state.read() as tx:
        if not workers.alive(tx):
            raise UnavailableError("No worker is running. Photos are accepted, and wait.")


def _weights(state: State) -> None:
    with state.read() as tx:
        for worker in workers.alive(tx):
            if worker.weights_problem:
                raise UnavailableError(
                    "A worker lacks the model's weights and answers by outline alone. "
                    "Its log, or `leafwise doctor`, says why."
                )


def _library(state: State) -> None:
    with state.read() as tx:
        if tx.scalar(select(Specimen.id).filter_by(state="live").limit(1)) is None:
            raise UnavailableError("The library has no leaves. Import a leaf set.")


def _run(name: str, probe: Callable[[State], None], state: State) -> Check:
    try:
        probe(state)
    except UnavailableError as error:
        return Check(name, str(error))
    return Check(name, None)


def checks(state: State) -> list[Check]:
    probes = {"store": lambda state: state.store.check(), "broker": _broker}
    database = _run("database", _database, state)
    if database.problem is None:
        probes |= {"workers": _workers, "weights": _weights, "library": _library}
    return [database, *(_run(name, probe, state) for name, probe in probes.items())]
