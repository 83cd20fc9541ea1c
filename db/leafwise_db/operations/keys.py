"""Creating, rotating and revoking keys."""

from collections.abc import Sequence

from leafwise.errors import ConflictError, InputError
from leafwise_db.access import audit_log, keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Key
from leafwise_db.state import Transaction


def create(
    tx: Transaction, caller: Caller, role: str, name: str, slugs: Sequence[str]
) -> tuple[Key, str]:
    """Returns the key and its secret, which is not stored."""
    region_ids = {regions.get(tx, slug).id for slug in slugs}
    if role == "app" and len(region_ids) > 1:
        raise InputError("An app key takes one region, which answers its photos that name none.")
    key, secret = keys.create(tx, role, name, region_ids)
    audit_log.record(tx, caller, "Create a key", key, role=role, name=name, regions=slugs or None)
    return key, secret


def rotate(tx: Transaction, caller: Caller, reference: int | str) -> tuple[Key, str]:
    """Ownership goes by a key's id and not its secret, so its users keep what is theirs."""
    key = keys.get(tx, reference)
    if key.revoked_at:
        raise ConflictError("This key is revoked. Create a new one.", "key_revoked")
    with audit_log.entry(tx, caller, "Replace a key's secret", key):
        return key, keys.give_secret(key)


def revoke(tx: Transaction, caller: Caller, reference: int | str) -> Key:
    key = keys.get(tx, reference)
    with audit_log.entry(tx, caller, "Revoke a key", key):
        key.revoked_at = key.revoked_at or now()
    return key
