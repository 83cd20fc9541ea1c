"""Every error as an RFC 9457 problem document."""

import json
import logging
from dataclasses import dataclass, field
from http import HTTPStatus

from apiflask import APIFlask, HTTPError
from flask import Response, request
from werkzeug import exceptions as http

from leafwise import errors, logs
from leafwise_api.auth import UnauthorizedError

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 5

_STATUS_BY_CODE = {"not_an_image": 415, "unsupported_format": 415}
_STATUS_BY_CLASS = (
    (errors.TooLargeError, 413),
    (errors.InputError, 422),
    (errors.NotFoundError, 404),
    (errors.ConflictError, 409),
    (errors.ForbiddenError, 403),
    (UnauthorizedError, 401),
    (errors.BusyError, 429),
    (errors.UnavailableError, 503),
)
_HTTP_DETAILS = {
    404: "There is nothing at this address. /docs lists the routes.",
    405: "This address does not take that method. /docs lists the routes.",
}


@dataclass(frozen=True)
class Problem:
    status: int
    code: str
    detail: str
    headers: dict[str, str] = field(default_factory=dict)


def problem_of(error: Exception) -> Problem:
    if isinstance(error, errors.LeafwiseError):
        return _from_leafwise(error)
    if isinstance(error, HTTPError):
        faults = [
            f"{name}: {' '.join(messages)}." if name != "_schema" else f"{' '.join(messages)}."
            for fields in dict(error.detail).values()
            for name, messages in fields.items()
        ]
        return Problem(error.status_code, "invalid_request", " ".join(faults))
    if isinstance(error, http.RequestEntityTooLarge):
        limit = (request.max_content_length or 0) / 1e6
        detail = (
            f"The request is too large. It may have {limit:g} MB, "
            "and a photo must be sent as a file part, with a filename."
        )
        return Problem(413, "request_too_large", detail)
    if isinstance(error, http.HTTPException) and error.code:
        allow = {name: value for name, value in error.get_headers() if name == "Allow"}
        detail = _HTTP_DETAILS.get(error.code) or str(error.description)
        return Problem(error.code, HTTPStatus(error.code).name.lower(), detail, allow)
    log.error("Error in a request", exc_info=error)
    return Problem(500, "internal_error", "Leafwise failed. Give the operator the request id.")


def _from_leafwise(error: errors.LeafwiseError) -> Problem:
    by_class = next((status for kind, status in _STATUS_BY_CLASS if isinstance(error, kind)), 500)
    status = _STATUS_BY_CODE.get(error.code, by_class)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status in (429, 503):
        headers["Retry-After"] = str(getattr(error, "retry_after", RETRY_SECONDS))
    return Problem(status, error.code, str(error), headers)


def respond(error: Exception) -> Response:
    problem = problem_of(error)
    body = {
        "type": "about:blank",
        "title": HTTPStatus(problem.status).phrase,
        "status": problem.status,
        "code": problem.code,
        "detail": problem.detail,
        "request_id": logs.request_id.get(),
    }
    return Response(json.dumps(body), problem.status, problem.headers, content_type=MEDIA_TYPE)


def install(app: APIFlask) -> None:
    for kind in (Exception, HTTPError, http.HTTPException):
        app.register_error_handler(kind, respond)
