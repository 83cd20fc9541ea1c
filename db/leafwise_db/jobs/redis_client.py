"""Reaching the broker's Redis directly, with timeouts: a paused server must hold nobody up."""

from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from leafwise.errors import InputError

_FORM = "LEAFWISE_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS."


def plain_url(url: str) -> str:
    """The URL in the one spelling that Celery and redis-py read alike."""
    if url.startswith("redis://"):
        return url
    if not url.startswith("rediss://"):
        raise InputError(_FORM)
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    # Celery accepts any certificate if this is absent or misspelt.
    checking = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if checking not in ("required", "optional", "none"):
        raise InputError(
            "In LEAFWISE_BROKER_URL, ssl_cert_reqs must be CERT_REQUIRED, CERT_OPTIONAL or "
            "CERT_NONE."
        )
    return f"{address}?{urlencode(options | {'ssl_cert_reqs': checking})}"


def connect(url: str, timeout: float) -> redis.Redis:
    url = plain_url(url)
    with suppress(ValueError, TypeError):
        client = redis.Redis.from_url(
            url,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
            # Once more, for a connection that a restart of Redis has closed.
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        )
        # This opens nothing, but shows an unknown option now and not at the first photo.
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)
        return client
    raise InputError(f"{_FORM} Its options must be redis-py's, such as ssl_ca_certs.")
