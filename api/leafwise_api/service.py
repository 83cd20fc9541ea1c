"""What the views of one API process share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

from flask import current_app, g, request
from sqlalchemy import select

from leafwise_api.http.links import Links
from leafwise_api.http.long_polling import WaitingRoom
from leafwise_api.http.rate_limits import RateLimits
from leafwise_db.access import audit, audited
from leafwise_db.access.journal import Subject
from leafwise_db.access.keys import Caller
from leafwise_db.schema.tables import Region
from leafwise_db.state import State, Transaction

# A route's address says what it is about: /leaf-sets/3 is a row of the table `leaf_sets`.
_KINDS = {kind.key.table.name.replace("_", "-"): kind for kind in audited.KINDS}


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
    with state().write() as tx, _recording(tx, detail, _subject(tx)):
        yield tx


def audit_upload(contribution: str, **detail: object) -> None:
    """Log an admin's contribution, which `uploads.accept` commits by itself."""
    if caller().role == "admin":
        detail = {"contribution": contribution, **detail}
        with state().write() as tx, _recording(tx, detail, (audited.CONTRIBUTION, contribution)):
            pass


def audit_unwatched(tx: Transaction, **detail: object) -> None:
    """Log what an admin has done in this transaction by `detail` alone, naming no row."""
    with _recording(tx, detail, None):
        pass


def route_title(endpoint: str | None) -> str:
    return audit.title_of(current_app.view_functions[endpoint or ""].__doc__)


def _recording(
    tx: Transaction, detail: dict[str, object], subject: Subject | None
) -> AbstractContextManager[None]:
    if caller().role != "admin":
        return nullcontext()
    action, title = f"{request.method} {request.path}", route_title(request.endpoint)
    return audit.recording(tx, caller().key_id, action, title, detail, subject)


def _subject(tx: Transaction) -> Subject | None:
    arguments = request.view_args or {}
    kind = _KINDS.get(request.path.removeprefix("/api/v1/").partition("/")[0])
    id_ = arguments.get("id")
    if kind is audited.REGION and "slug" in arguments:
        id_ = tx.scalar(select(Region.id).filter_by(slug=arguments["slug"]))
    return None if kind is None or id_ is None else (kind, id_)
