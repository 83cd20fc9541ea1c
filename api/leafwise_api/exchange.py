"""What happens around every request: its id and log line, safe headers, and unread bodies."""

import logging
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask, Request, Response, g, request
from werkzeug.exceptions import BadRequest

from leafwise import logs

log = logging.getLogger(__name__)

REQUEST_ID_HEADER = "X-Request-ID"
_STALLED_SECONDS = 30
_LINGER_SECONDS = 10
_UNLOGGED = ("/healthz", "/readyz", "/metrics")


class ApiRequest(Request):
    def get_json(self, force: bool = False, silent: bool = False, cache: bool = True) -> Any:
        """No body means no options."""
        try:
            return super().get_json(force=True, cache=cache) if self.get_data().strip() else {}
        except RecursionError:
            raise BadRequest("The JSON is nested too deeply.") from None

    def on_json_loading_failed(self, e: ValueError | None) -> Any:
        raise BadRequest(f"The body is not JSON: {e}.")


def _begin() -> None:
    given = request.headers.get(REQUEST_ID_HEADER, "")
    logs.request_id.set(
        given if re.fullmatch(r"[\w.-]{1,64}", given, re.A) else secrets.token_hex(8)
    )
    g.started = time.perf_counter()
    if connection := request.environ.get("gunicorn.socket"):
        connection.settimeout(_STALLED_SECONDS)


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
        fields = {
            "key": g.caller.key_id if "caller" in g else None,
            "seconds": round(time.perf_counter() - g.started, 4),
        }
        log.info("%s %s %d", request.method, route, response.status_code, extra={"fields": fields})
    return response


def _lingering(environ: dict[str, Any]) -> Callable[[], None]:
    """Read on after a refusal: closing on an unread body makes it reach the client as a reset."""

    def read_rest() -> None:
        if "gunicorn.socket" not in environ:
            return
        end = time.monotonic() + _LINGER_SECONDS
        with suppress(OSError):
            environ["gunicorn.socket"].settimeout(2)
            while time.monotonic() < end and environ["wsgi.input"].read(1 << 16):
                pass

    return read_rest


def install(app: Flask) -> None:
    app.request_class = ApiRequest
    app.before_request(_begin)
    app.after_request(_end)
