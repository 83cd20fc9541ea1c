"""Signed, expiring links to pictures, which an <img> tag can load without a key."""

import hmac
import time

from leafwise_db.library import revisions
from leafwise_db.state import Transaction

PREFIX = "/api/v1/pictures"
_HOUR = 3600
_YEAR_2100 = 4_102_444_800


class Links:
    def __init__(self, tx: Transaction, origin: str = "") -> None:
        self._secret = revisions.install(tx).link_secret.encode()
        self._origin = origin.rstrip("/")

    def _signature(self, path: str, expires: int) -> str:
        return hmac.new(self._secret, f"{path} {expires}".encode(), "sha256").hexdigest()[:32]

    def to(self, path: str, *, lasting: bool = False) -> str:
        """A `lasting` link is for an export, and works for as long as the picture is kept."""
        # On the hour, so that a link stays the same long enough to be cached.
        expires = _YEAR_2100 if lasting else (int(time.time()) // _HOUR + 2) * _HOUR
        signature = self._signature(path, expires)
        return f"{self._origin}{PREFIX}/{path}?expires={expires}&signature={signature}"

    def is_valid(self, path: str, expires: int, signature: str) -> bool:
        expected = self._signature(path, expires).encode()
        return expires > time.time() and hmac.compare_digest(expected, signature.encode())
