"""What the views of one API process share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from flask import current_app, g, request

from leafwise_api.http.links import Links
from leafwise_api.http.long_polling import WaitingRoom
from leafwise_api.http.rate_limits import RateLimits
from leafwise_db.access.keys import Caller
from leafwise_db.state import State, Transaction

P = ParamSpec("P")
Record = TypeVar("Record")


@dataclass(frozen=True)
class Service:
    state: State
    waiting_room: WaitingRoom
    rate_limits: RateLimits


def service() -> Service:
    found: Service = current_app.extensions["leafwise"]
    return found


def state() -> State:
    return service().state


def caller() -> Caller:
    found: Caller = g.caller
    return found


def links(tx: Transaction) -> Links:
    return Links(tx, request.url_root)


def perform(
    operation: Callable[Concatenate[Transaction, Caller, P], Record],
    *arguments: P.args,
    **options: P.kwargs,
) -> Record:
    """Run an operation as the request's caller, in a transaction of its own."""
    with state().write() as tx:
        return operation(tx, caller(), *arguments, **options)
