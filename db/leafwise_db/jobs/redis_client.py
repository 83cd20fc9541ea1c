"""Reaching the broker's Redis directly, with timeouts: a paused server must hold nobody up."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from leafwise.errors import InputError


def connect(url: str, timeout: float) -> redis.Redis:
    try:
        if url.startswith(("redis://", "rediss://")):
            return redis.Redis.from_url(
                url,
                socket_timeout=timeout,
                socket_connect_timeout=timeout,
                # Once more, for a connection that a restart of Redis has closed.
                retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            )
    except ValueError:
        pass
    raise InputError("LEAFWISE_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0.")
