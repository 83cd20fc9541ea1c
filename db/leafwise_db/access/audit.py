"""The record of what admins did."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import select

from leafwise_db import paging
from leafwise_db.access import audited
from leafwise_db.access.journal import Journal, Subject
from leafwise_db.schema.tables import AuditEntry, Document, Key
from leafwise_db.state import Transaction

log = logging.getLogger(__name__)

COMMAND_LINE = "command line"

# These can be typed into any field, such as a key's name or a place.
_NEVER_KEPT = (
    (re.compile(r"lw_[0-9a-f]{48}"), "(a key)"),
    (re.compile(r"-?\b\d{1,2}\.\d+\s*,\s*-?\d{1,3}\.\d+"), "(a position)"),
    (re.compile(r"^\s*[-+]?\d{1,2}(\.\d*)?\s*,\s*[-+]?\d{1,3}(\.\d*)?\s*$"), "(a position)"),
)


@contextmanager
def recording(
    tx: Transaction,
    key_id: int | None,
    action: str,
    title: str,
    detail: Document,
    subject: Subject | None = None,
) -> Iterator[None]:
    """Enter what the block changes. It is committed with them, so there is neither alone.

    `action` is the request or command as it was sent, `title` says it in words, and `detail` is
    what was asked for. The command line has no key.
    """
    journal = Journal(tx)
    yield
    actor = COMMAND_LINE if key_id is None else f"key {key_id}"
    given = _cleaned({name: value for name, value in detail.items() if value is not None})
    things = _cleaned(journal.things(subject))
    tx.add(AuditEntry(actor=actor, action=action, detail=given, title=title, things=things))
    fields = {"actor": actor, "action": action, "detail": given}
    tx.after_commit.append(lambda: log.info("Admin action %s", action, extra={"fields": fields}))


def title_of(description: str | None) -> str:
    """The first clause of a route's or a command's description."""
    return re.split(r"[.;:](?:\s|$)|\n", (description or "").strip())[0]


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(each) for each in value]
    if isinstance(value, str):
        for pattern, stand_in in _NEVER_KEPT:
            value = pattern.sub(stand_in, value)
    return value


def actor_name(tx: Transaction, entry: AuditEntry) -> str:
    """A key keeps its row and its name for good, so the entry need not."""
    key_id = entry.actor.removeprefix("key ")
    key = tx.get(Key, int(key_id)) if key_id.isdecimal() else None
    return str(_cleaned(audited.key_name(key))) if key else entry.actor.capitalize()


def entries(tx: Transaction, window: paging.Window) -> paging.Page[AuditEntry]:
    return paging.page(tx, select(AuditEntry), window, AuditEntry.id, descending=True)
