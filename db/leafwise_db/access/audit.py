"""The record of what admins did."""

import logging

from sqlalchemy import select

from leafwise_db import paging
from leafwise_db.schema.tables import AuditEntry, Document
from leafwise_db.state import Transaction

log = logging.getLogger(__name__)


def record(tx: Transaction, actor: str, action: str, detail: Document) -> None:
    """Written with the change itself, so there is neither without the other."""
    tx.add(AuditEntry(actor=actor, action=action, detail=detail))
    fields = {"actor": actor, "action": action, "detail": detail}
    tx.after_commit.append(lambda: log.info("Admin action %s", action, extra={"fields": fields}))


def entries(tx: Transaction, window: paging.Window) -> paging.Page[AuditEntry]:
    return paging.page(tx, select(AuditEntry), window, AuditEntry.id, descending=True)
