"""Creating, rotating and revoking keys."""

from collections.abc import Sequence

from leafwise.errors import ConflictError, InputError
from leafwise_db.access import audit_log, keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Key
from leafwise_db.state import Transaction
from leafwise_db.storage import tombstones


def create(
    tx: Transaction, caller: Caller, role: str, name: str, slugs: Sequence[str]
) -> tuple[Key, str]:
    """Returns the key and its secret, which is not stored."""
    region_ids = {regions.get(tx, slug).id for slug in slugs}
    if role in keys.PUBLIC_ROLES and len(region_ids) > 1:
        raise InputError(
            f"An {role} key takes one region, which answers its photos that name none."
        )
    if role == "monitor" and region_ids:
        raise InputError("A monitor key reads the whole service's metrics, so it takes no region.")
    key, secret = keys.create(tx, role, name, region_ids)
    audit_log.record(tx, caller, "Create a key", key, role=role, name=name, regions=slugs or None)
    return key, secret


def rotate(tx: Transaction, caller: Caller, reference: int | str) -> tuple[Key, str]:
    """Ownership goes by a key's id and not its secret, so its users keep what is theirs."""
    key = keys.get(tx, reference)
    if key.revoked_at:
        raise ConflictError("This key is revoked. Create a new one.", "key_revoked")
    tombstones.add(tx, "replaced", [key.digest])
    with audit_log.entry(tx, caller, "Replace a key's secret", key):
        return key, keys.give_secret(key)


def revoke(tx: Transaction, caller: Caller, reference: int | str) -> Key:
    key = keys.get(tx, reference)
    tombstones.add(tx, "revoked", [lasting_name(key)])
    with audit_log.entry(tx, caller, "Revoke a key", key):
        key.revoked_at = key.revoked_at or now()
    return key


def lasting_name(key: Key) -> str:
    """A rotation changes the digest, and after a restore an id may be handed out again."""
    return f"{key.id} {key.created_at.timestamp()}"
