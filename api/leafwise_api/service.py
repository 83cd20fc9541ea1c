"""What the views of one API process share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from flask import current_app, g, request

from leafwise_api.http.links import Links
from leafwise_api.http.long_polling import WaitingRoom
from leafwise_api.http.rate_limits import RateLimits
from leafwise_db.access import audit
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


@contextmanager
def change(**detail: object) -> Iterator[Transaction]:
    """A transaction that writes. An admin's goes into the audit log."""
    with state().write() as tx:
        yield tx
        if caller().role == "admin":
            _audit(tx, detail)


def audit_upload(**detail: object) -> None:
    """Log an admin's contribution, which `uploads.accept` commits by itself."""
    if caller().role == "admin":
        with state().write() as tx:
            _audit(tx, detail)


def _audit(tx: Transaction, detail: dict[str, object]) -> None:
    given = {name: value for name, value in detail.items() if value is not None}
    audit.record(tx, f"key {caller().key_id}", f"{request.method} {request.path}", given)
