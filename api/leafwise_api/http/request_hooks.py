"""What happens around every request: its id and log line, safe headers, and unread bodies."""

import logging
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask, Response, g, request

from leafwise import logs
from leafwise_api.metrics import count_reply

log = logging.getLogger(__name__)

REQUEST_ID_HEADER = "X-Request-ID"
_LINGER_SECONDS = 30
_LINGER_STALL_SECONDS = 5
_UNLOGGED = ("/healthz", "/readyz", "/metrics")


def _begin() -> None:
    given = request.headers.get(REQUEST_ID_HEADER, "")
    logs.request_id.set(
        given if re.fullmatch(r"[\w.-]{1,64}", given, re.A) else secrets.token_hex(8)
    )
    g.started = time.perf_counter()


def _end(response: Response) -> Response:
    response.headers[REQUEST_ID_HEADER] = logs.request_id.get() or ""
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.setdefault(
        "Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"
    )
    if response.status_code >= 400 and request.method in ("POST", "PUT", "PATCH"):
        response.call_on_close(_lingering(request.environ))
    if request.path not in _UNLOGGED:
        # The route and not the path or query: those hold keys, signatures and unguessable ids.
        route = request.url_rule.rule if request.url_rule else "(no route)"
        seconds = round(time.perf_counter() - g.started, 4)
        key = g.caller.key_id if "caller" in g else None
        fields = {"status": response.status_code, "key": key, "seconds": seconds}
        log.info("%s %s %d", request.method, route, response.status_code, extra={"fields": fields})
        count_reply(route, response.status_code, seconds)
    return response


def _lingering(environ: dict[str, Any]) -> Callable[[], None]:
    """Read on after a refusal: closing on an unread body makes it reach the client as a reset."""

    def read_rest() -> None:
        if "gunicorn.socket" not in environ:
            return
        end = time.monotonic() + _LINGER_SECONDS
        with suppress(OSError):
            environ["gunicorn.socket"].settimeout(_LINGER_STALL_SECONDS)
            while time.monotonic() < end and environ["wsgi.input"].read(1 << 16):
                pass

    return read_rest


def install(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_end)
