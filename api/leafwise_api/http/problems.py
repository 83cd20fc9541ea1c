"""Every error as an RFC 9457 problem document or, under /v2, in Pl@ntNet's shape."""

import json
import logging
from dataclasses import dataclass, field
from http import HTTPStatus

from apiflask import APIFlask, HTTPError
from flask import Response, request
from pydantic import ValidationError
from werkzeug import exceptions as http

from leafwise import errors, logs
from leafwise_api import plantnet
from leafwise_api.http import field_faults
from leafwise_api.http.auth import UnauthorizedError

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


@dataclass(frozen=True)
class Problem:
    status: int
    code: str
    detail: str
    headers: dict[str, str] = field(default_factory=dict)
    photo: int | None = None


def _problem_of(error: Exception) -> Problem:
    match error:
        case errors.LeafwiseError():
            return _from_leafwise(error)
        case HTTPError(__cause__=ValidationError() as cause):
            return Problem(error.status_code, "invalid_request", field_faults.describe(cause))
        case http.RequestEntityTooLarge():
            limit = (request.max_content_length or 0) / 1e6
            return Problem(413, "request_too_large", f"A request may have at most {limit:g} MB.")
        case http.NotFound():
            detail = "There is nothing at this address. /docs lists the routes."
            return Problem(404, "not_found", detail)
        case http.MethodNotAllowed():
            allowed = ", ".join(sorted(error.valid_methods or ()))
            detail = f"This address takes {allowed}. /docs lists the routes."
            return Problem(405, "method_not_allowed", detail, {"Allow": allowed})
        case http.HTTPException(code=int(status)):
            kept = {name: text for name, text in error.get_headers() if name == "Content-Range"}
            return Problem(status, HTTPStatus(status).name.lower(), str(error.description), kept)
    log.error("Error in a request", exc_info=error)
    return Problem(500, "internal_error", "Leafwise failed. Give the operator the request id.")


def _from_leafwise(error: errors.LeafwiseError) -> Problem:
    by_class = next((status for kind, status in _STATUS_BY_CLASS if isinstance(error, kind)), 500)
    status = _STATUS_BY_CODE.get(error.code, by_class)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status in (429, 503):
        headers["Retry-After"] = str(getattr(error, "retry_after", RETRY_SECONDS))
    return Problem(status, error.code, str(error), headers, error.photo)


def document(status: int, code: str, detail: str, request_id: str | None) -> dict[str, object]:
    return {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
        "request_id": request_id,
    }


def _respond(error: Exception) -> Response:
    problem = _problem_of(error)
    if plantnet.serves(request.path):
        status, media_type = plantnet.status_for(problem.status), "application/json"
        body = plantnet.error_document(status, problem.detail)
    else:
        status, media_type = problem.status, MEDIA_TYPE
        body = document(status, problem.code, problem.detail, logs.request_id.get())
        if problem.photo is not None:
            body["photo"] = problem.photo
    return Response(json.dumps(body), status, problem.headers, content_type=media_type)


def install(app: APIFlask) -> None:
    for kind in (Exception, HTTPError, http.HTTPException):
        app.register_error_handler(kind, _respond)
