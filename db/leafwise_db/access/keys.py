"""API keys, and who is behind a request."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from sqlalchemy import select

from leafwise.errors import ForbiddenError, NotFoundError
from leafwise_db import paging
from leafwise_db.schema.tables import Contribution, Key, Observation
from leafwise_db.state import Transaction

# These keys are handed to many people, whom only a client id tells apart.
PUBLIC_ROLES = ("identify", "app")
ROLES = (*PUBLIC_ROLES, "contributor", "admin", "monitor")

_RANDOM_ID = re.compile(r"(?:[0-9a-f]-?){32,}", re.I)
# Fewer different digits than this is a placeholder, such as the nil UUID.
_RANDOM_DIGITS = 7


def _digest(text: str) -> str:
    # A key is 192 random bits, so a fast hash is enough.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Caller:
    """A key, and the install of the app that used it. The command line has no key."""

    key_id: int | None
    role: str
    region_ids: frozenset[int] | None = None
    client: str = ""
    # Answers its photos where neither their sender nor their position names a region.
    default_region_id: int | None = None
    # The request or the command that is being served, for the audit log.
    action: str = ""

    @property
    def sender(self) -> str:
        """Identifies the owner of what is sent. It is a hash, since a client id is a secret."""
        return _digest(f"{self.key_id} {self.client}")[:32]

    @property
    def is_anonymous(self) -> bool:
        """A public key without a client id is shared by people who cannot be told apart."""
        return self.role in PUBLIC_ROLES and not self.client

    @property
    def has_random_client(self) -> bool:
        """Only a random id can be trusted to be the same person under another key. "42" cannot."""
        digits = set(self.client) - {"-"}
        return bool(_RANDOM_ID.fullmatch(self.client)) and len(digits) >= _RANDOM_DIGITS

    def require_client(self) -> None:
        if not self.client:
            raise ForbiddenError(
                "A key may be shared by many people. Send the Leafwise-Client id to say whose "
                "data this is about.",
                "client_id_needed",
            )

    def require_identity(self) -> None:
        if self.is_anonymous:
            self.require_client()

    def acts_in(self, region_id: int) -> bool:
        return self.region_ids is None or region_id in self.region_ids

    def administers(self, region_id: int) -> bool:
        return self.role == "admin" and self.acts_in(region_id)

    def require_region(self, region_id: int) -> None:
        if not self.acts_in(region_id):
            raise ForbiddenError(
                "This key is limited to its regions. Name one of them, or use another key.",
                "outside_region",
            )

    def require_global_admin(self) -> None:
        if self.role != "admin" or self.region_ids is not None:
            raise ForbiddenError(
                "This needs an admin key that is not limited to regions.", "outside_region"
            )


def create(
    tx: Transaction, role: str, name: str = "", region_ids: Iterable[int] = ()
) -> tuple[Key, str]:
    """A new key and its secret, which is not stored."""
    key = Key(role=role, name=name, region_ids=sorted(set(region_ids)) or None)
    secret = give_secret(key)
    tx.add(key)
    tx.flush()
    return key, secret


def give_secret(key: Key) -> str:
    secret = f"lw_{secrets.token_hex(24)}"
    key.digest, key.prefix = _digest(secret), secret[:9]
    return secret


def app_link(origin: str, secret: str, client: str = "") -> str:
    """Opens the web app ready to use. A fragment reaches no server and so no log."""
    fields = {"key": secret} | ({"client": client} if client else {})
    return f"{origin.rstrip('/')}/#{urlencode(fields)}"


def authenticate(tx: Transaction, secret: str, client: str = "") -> Caller | None:
    key = tx.scalar(select(Key).where(Key.digest == _digest(secret), Key.revoked_at.is_(None)))
    if key is None:
        return None
    # A public key's region is only a default. Its users may be anywhere.
    limits = frozenset(key.region_ids or ()) if key.role not in PUBLIC_ROLES else None
    return Caller(key.id, key.role, limits or None, client, only_region(key))


def only_region(key: Key) -> int | None:
    return key.region_ids[0] if key.region_ids and len(key.region_ids) == 1 else None


def senders_of(tx: Transaction, caller: Caller) -> list[str]:
    """The senders whose data the caller owns: its own, and its client id's under revoked keys.

    So those whose key was revoked keep what is theirs once they have any other.
    """
    return [caller.sender, *_under_other_keys(tx, caller, revoked=True)]


def senders_apart(tx: Transaction, caller: Caller) -> list[str]:
    """The caller's client id under the other keys in use. Each of those reaches its own data."""
    return _under_other_keys(tx, caller, revoked=False)


def _under_other_keys(tx: Transaction, caller: Caller, *, revoked: bool) -> list[str]:
    if not caller.has_random_client:
        return []
    which = Key.revoked_at.is_not(None) if revoked else Key.revoked_at.is_(None)
    others = tx.scalars(select(Key.id).where(which, Key.id != caller.key_id))
    return [replace(caller, key_id=key_id).sender for key_id in others]


def owns(tx: Transaction, caller: Caller, sender: str | None) -> bool:
    return sender == caller.sender or sender in senders_of(tx, caller)


def not_found(tx: Transaction, caller: Caller, thing: str, sender: str | None) -> NotFoundError:
    """For a thing that is not the caller's; no sender if there is none. An app takes the code
    `not_found` to mean that the thing is gone, so it must not get that while another key has it.
    """
    if sender is not None and sender in senders_apart(tx, caller):
        return NotFoundError(f"This {thing} was sent with another key. Use that one.", "other_key")
    return NotFoundError(f"There is no such {thing}. It has been deleted, or someone else sent it.")


def get(tx: Transaction, reference: int | str) -> Key:
    """A key by its id, or by the secret itself."""
    match = Key.id == reference if isinstance(reference, int) else Key.digest == _digest(reference)
    key = tx.scalar(select(Key).where(match))
    if key is None:
        raise NotFoundError("There is no such key. List the keys to see their ids.")
    return key


def reviewer(tx: Transaction, reviewed: Contribution | Observation) -> str | None:
    """Who last decided on a contribution or an observation, in words."""
    if reviewed.reviewed_at is None:
        return None
    if reviewed.reviewer_key_id is None:
        return "the command line"
    key = get(tx, reviewed.reviewer_key_id)
    return key.name or f"key {key.id}"


def can_manage_keys(key: Key) -> bool:
    return key.role == "admin" and not key.region_ids


def any_manages_keys(tx: Transaction) -> bool:
    return any(map(can_manage_keys, tx.scalars(select(Key).where(Key.revoked_at.is_(None)))))


def listing(tx: Transaction, window: paging.Window) -> paging.Page[Key]:
    return paging.page(tx, select(Key), window, Key.id)
