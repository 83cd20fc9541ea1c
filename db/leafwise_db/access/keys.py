"""API keys, and who is behind a request."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from leafwise.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from leafwise_db import paging
from leafwise_db.library import regions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Key
from leafwise_db.state import Transaction

ROLES = ("app", "contributor", "admin")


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

    @property
    def sender(self) -> str:
        """What ownership goes by. It is hashed, since a client id is as good as a password."""
        return _digest(f"{self.key_id} {self.client}")[:32]

    @property
    def is_anonymous(self) -> bool:
        """An app key without a client id stands for many people who cannot be told apart."""
        return self.role == "app" and not self.client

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


OPERATOR = Caller(key_id=None, role="admin")


def create(
    tx: Transaction, role: str, name: str = "", region_slugs: Sequence[str] = ()
) -> tuple[Key, str]:
    """A new key and its secret, which is not stored."""
    if region_slugs and role == "app":
        raise InputError("Only contributor and admin keys can be limited to regions.")
    key = Key(
        role=role,
        name=name,
        region_ids=sorted({regions.get(tx, slug).id for slug in region_slugs}) or None,
    )
    secret = _give_secret(key)
    tx.add(key)
    tx.flush()
    return key, secret


def _give_secret(key: Key) -> str:
    secret = f"lw_{secrets.token_hex(24)}"
    key.digest, key.prefix = _digest(secret), secret[:9]
    return secret


def app_link(origin: str, secret: str) -> str:
    """Opens the web app ready to use. A fragment reaches no server and so no log."""
    return f"{origin.rstrip('/')}/#key={secret}"


def authenticate(tx: Transaction, secret: str, client: str = "") -> Caller | None:
    key = tx.scalar(select(Key).where(Key.digest == _digest(secret), Key.revoked_at.is_(None)))
    if key is None:
        return None
    return Caller(key.id, key.role, frozenset(key.region_ids) if key.region_ids else None, client)


def get(tx: Transaction, reference: int | str) -> Key:
    """A key by its id, or by the secret itself."""
    match = Key.id == reference if isinstance(reference, int) else Key.digest == _digest(reference)
    key = tx.scalar(select(Key).where(match))
    if key is None:
        raise NotFoundError("There is no such key. List the keys to see their ids.")
    return key


def revoke(tx: Transaction, reference: int | str) -> Key:
    key = get(tx, reference)
    key.revoked_at = key.revoked_at or now()
    return key


def rotate(tx: Transaction, reference: int | str) -> tuple[Key, str]:
    """Replace a key's secret. Ownership goes by the id, so its users keep what is theirs."""
    key = get(tx, reference)
    if key.revoked_at:
        raise ConflictError("This key is revoked. Create a new one.", "key_revoked")
    return key, _give_secret(key)


def can_manage_keys(key: Key) -> bool:
    return key.role == "admin" and not key.region_ids


def any_manages_keys(tx: Transaction) -> bool:
    return any(map(can_manage_keys, tx.scalars(select(Key).where(Key.revoked_at.is_(None)))))


def listing(tx: Transaction, window: paging.Window) -> paging.Page[Key]:
    return paging.page(tx, select(Key), window, Key.id)
