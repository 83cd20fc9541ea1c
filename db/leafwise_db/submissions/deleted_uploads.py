"""Uploads that their sender has deleted without knowing whether they arrived."""

import hashlib
from datetime import timedelta

from sqlalchemy import delete, func, select

from leafwise.errors import ConflictError
from leafwise_db.access.keys import Caller
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.submissions import DeletedUpload
from leafwise_db.state import Transaction

# A phone's system may go on with an upload for days after the app has given up on it.
REMEMBERED_FOR = timedelta(days=7)


def _locked_digest(tx: Transaction, caller: Caller, idempotency_key: str) -> str:
    """Of an upload and its deletion, whichever commits second sees the other."""
    who = caller.client if caller.has_random_client else caller.sender
    digest = hashlib.sha256(ascii((who, idempotency_key)).encode()).digest()
    if not tx.state.is_sqlite:
        tx.execute(select(func.pg_advisory_xact_lock(int.from_bytes(digest[:8], signed=True))))
    return digest.hex()


def remember(tx: Transaction, caller: Caller, idempotency_key: str) -> None:
    digest, until = _locked_digest(tx, caller, idempotency_key), now() + REMEMBERED_FOR
    insert = tx.upsert(DeletedUpload).values(digest=digest, until=until)
    tx.execute(insert.on_conflict_do_update(index_elements=["digest"], set_={"until": until}))


def refuse_if_deleted(tx: Transaction, caller: Caller, idempotency_key: str) -> None:
    if tx.get(DeletedUpload, _locked_digest(tx, caller, idempotency_key)):
        raise ConflictError(
            "This upload has been deleted, so it was not kept. To send the photos after all, use "
            "a new Idempotency-Key.",
            "upload_deleted",
        )


def forget_old(tx: Transaction) -> None:
    tx.execute(delete(DeletedUpload).where(DeletedUpload.until < now()))
