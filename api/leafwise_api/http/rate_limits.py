"""Rate limits by key and by client. They are counted in Redis, or in this process without it."""

import ipaddress
import logging
import math
import time

from limits import RateLimitItem, parse_many
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter

from leafwise.errors import BusyError, InputError
from leafwise.settings import Settings
from leafwise_db.access.keys import PUBLIC_ROLES, Caller
from leafwise_db.jobs import redis_client

log = logging.getLogger(__name__)

REDIS_TIMEOUT = 0.25
_REDIS_REST_SECONDS = 10
# Anyone can make up client ids for a public key, and so use up the key for everyone else.
_CLIENTS_AT_AN_ADDRESS = 10


def _parse(text: str, setting: str) -> list[RateLimitItem]:
    try:
        return [] if text == "off" else parse_many(text)
    except ValueError:
        raise InputError(f"{setting} must look like 100/minute, or be 'off'.") from None


def network(address: str) -> str:
    """An IPv6 subscriber has a whole /64 to pick addresses from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class RateLimits:
    def __init__(self, settings: Settings) -> None:
        self._by_key = _parse(settings.key_rate_limit, "LEAFWISE_KEY_RATE_LIMIT")
        self._by_client = _parse(settings.client_rate_limit, "LEAFWISE_CLIENT_RATE_LIMIT")
        self._by_address = [
            type(limit)(limit.amount * _CLIENTS_AT_AN_ADDRESS, limit.multiples)
            for limit in self._by_client
        ]
        self._local = FixedWindowRateLimiter(MemoryStorage())
        self._shared: FixedWindowRateLimiter | None = None
        self._shared_rests_until = 0.0
        self.fallbacks = 0
        if settings.broker_url is not None:
            client = redis_client.connect(settings.broker_url, REDIS_TIMEOUT)
            storage = RedisStorage(
                redis_client.plain_url(settings.broker_url),
                client.connection_pool,
                key_prefix="leafwise:limits",
                wrap_exceptions=True,
            )
            self._shared = FixedWindowRateLimiter(storage)

    def charge(self, caller: Caller, address: str, *, makes_work: bool) -> int | None:
        """Count a request, and return how many more are allowed for now.

        The client goes first, so that one who is refused uses up none of the key's allowance.
        """
        counters = []
        if makes_work and caller.client:
            counters += [(limit, f"client {caller.sender}") for limit in self._by_client]
        if makes_work and caller.role in PUBLIC_ROLES:
            place = f"{caller.key_id} {address}"
            if caller.client:
                counters += [(limit, f"address {place}") for limit in self._by_address]
            else:
                counters += [(limit, f"client {place}") for limit in self._by_client]
        counters += [(limit, f"key {caller.key_id}") for limit in self._by_key]
        left = [self._hit(limit, name) for limit, name in counters]
        return min(left, default=None)

    def _hit(self, limit: RateLimitItem, name: str) -> int:
        if self._shared is not None:
            if time.monotonic() >= self._shared_rests_until:
                try:
                    return _hit(self._shared, limit, name)
                except StorageError:
                    log.warning("Redis does not answer; counting requests in this process")
                    self._shared_rests_until = time.monotonic() + _REDIS_REST_SECONDS
            self.fallbacks += 1
        return _hit(self._local, limit, name)


def _hit(limiter: FixedWindowRateLimiter, limit: RateLimitItem, name: str) -> int:
    key = limit.key_for(name)
    left = limit.amount - limiter.storage.incr(key, limit.get_expiry())
    if left < 0:
        wait = max(1, math.ceil(limiter.storage.get_expiry(key) - time.time()))
        raise BusyError(
            f"This {name.split()[0]} is past its limit of {limit}. Try again in {wait} s.",
            "rate_limited",
            wait,
        )
    return left
