"""What a service needs, and which of it is missing."""

from collections.abc import Callable
from dataclasses import dataclass

import redis
from sqlalchemy import select

from leafwise.errors import UnavailableError
from leafwise.settings import Settings
from leafwise_db.jobs import redis_client, workers
from leafwise_db.library import models, species_lists
from leafwise_db.state import State

_BROKER_TIMEOUT = 1
_WITHOUT_BROKER = "Photos are accepted, and answered a little later."


@dataclass(frozen=True)
class Check:
    name: str
    problem: str | None

    @property
    def is_vital(self) -> bool:
        """Without the others, the API is still of use: results can be read and deleted."""
        return self.name in ("database", "store")


def _database(state: State) -> None:
    with state.read() as tx:
        tx.execute(select(1))


def check_broker(settings: Settings) -> None:
    if settings.broker_url is None:
        return
    try:
        with redis_client.connect(settings.broker_url, _BROKER_TIMEOUT) as client:
            # A write, since a Redis that is full or a replica still answers PING.
            client.set("leafwise:probe", "", ex=10)
    except redis.ResponseError as error:
        raise UnavailableError(
            f"Redis takes no writes ({str(error).rstrip('.')}). {_WITHOUT_BROKER}"
        ) from error
    except redis.RedisError as error:
        raise UnavailableError(f"Redis does not answer. {_WITHOUT_BROKER}") from error


def _workers(state: State) -> None:
    with state.read() as tx:
        if not workers.alive(tx):
            raise UnavailableError("No worker is running. Photos are accepted, and wait.")


def _weights(state: State) -> None:
    with state.read() as tx:
        if any(worker.weights_problem for worker in workers.alive(tx)):
            raise UnavailableError(
                f"A worker lacks the model's weights. {models.WITHOUT_WEIGHTS} "
                "Its log, or `leafwise doctor`, says why."
            )


def _library(state: State) -> None:
    with state.read() as tx:
        if not species_lists.can_answer(tx):
            raise UnavailableError(models.why_empty(tx))


def _run(name: str, probe: Callable[[State], None], state: State) -> Check:
    try:
        probe(state)
    except UnavailableError as error:
        return Check(name, str(error))
    return Check(name, None)


def checks(state: State) -> list[Check]:
    probes: dict[str, Callable[[State], None]] = {
        "store": lambda state: state.store.check(),
        "space": State.require_space,
        "broker": lambda state: check_broker(state.settings),
    }
    database = _run("database", _database, state)
    if database.problem is None:
        probes |= {"workers": _workers, "weights": _weights, "library": _library}
    return [database, *(_run(name, probe, state) for name, probe in probes.items())]
