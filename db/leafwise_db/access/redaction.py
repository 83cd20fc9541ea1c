"""Taking an erased person out of the audit log. What admins did stays, but not to whose data."""

import json
import re
from collections.abc import Collection
from typing import Any

from sqlalchemy import select, update

from leafwise_db.access import audited
from leafwise_db.schema.tables import AuditEntry, Document
from leafwise_db.state import Transaction

ERASED = "(erased)"

_TOKEN = re.compile(r"\b[0-9a-f]{32}\b")


def redact(tx: Transaction, tokens: Collection[str], specimen_ids: Collection[int]) -> None:
    """Rewrite the entries that name any of these senders, ids or specimens."""

    def is_theirs(thing: Document) -> bool:
        return thing["id"] in (specimen_ids if thing["kind"] == audited.SPECIMEN.word else tokens)

    def without_tokens(value: Any) -> Any:
        text = _TOKEN.sub(lambda it: ERASED if it[0] in tokens else it[0], json.dumps(value))
        return json.loads(text)

    entries = select(AuditEntry.id, AuditEntry.action, AuditEntry.detail, AuditEntry.things)
    changes = []
    for id_, action, detail, things in tx.execute(entries.execution_options(yield_per=1000)):
        is_about_them = without_tokens([action, detail]) != [action, detail]
        if is_about_them or any(map(is_theirs, things or ())):
            blank: Document = {"id": None, "name": ERASED, "changes": []}
            changes.append(
                {
                    "id": id_,
                    "action": without_tokens(action),
                    # A reason for a rejection may well speak of the person.
                    "detail": {} if is_about_them else detail,
                    "things": things and [it | blank if is_theirs(it) else it for it in things],
                }
            )
    if changes:
        tx.execute(update(AuditEntry), changes)
