"""What the views of one API process share."""

from dataclasses import dataclass

from flask import current_app, g, request

from leafwise_api.http.links import Links
from leafwise_api.http.long_polling import WaitingRoom
from leafwise_api.http.rate_limits import RateLimits
from leafwise_db.access.keys import Caller
from leafwise_db.state import State, Transaction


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
