"""What APIFlask cannot know of a route: who may call it, its headers and its errors."""

import inspect
from collections.abc import Callable
from typing import Any

from werkzeug.routing import Rule

from leafwise_api import plantnet
from leafwise_api.http import problems
from leafwise_api.http.auth import CLIENT_HEADER, IDEMPOTENCY_HEADER, MAX_HEADER
from leafwise_api.http.ignored_fields import IGNORED_HEADER
from leafwise_api.openapi.components import example, reference, resolve, without_null
from leafwise_api.openapi.generators import as_part
from leafwise_api.schemas.fields import MAX_ID
from leafwise_db.library.specimens import PICTURES
from leafwise_db.schema.tables import Document

_KEYS = {
    "any_key": "Needs an identify, app, contributor or admin key.",
    "key_in_query": "Needs an identify, app, contributor or admin key.",
    "sharing_key": "Needs an app, contributor or admin key.",
    "monitor": "Needs a monitor or admin key.",
    "admin": "Needs an admin key. One that is limited to regions acts only there.",
    "global_admin": "Needs an admin key that is not limited to regions.",
}
# By status: what it means, and the code and detail of an example.
_REFUSALS = {
    400: ("The request cannot be read.", "bad_request", "The body was cut short."),
    401: ("The key is missing, unknown or revoked.", "unauthorized", "The key is revoked."),
    403: ("The key or link does not allow this.", "forbidden", "This needs an admin key."),
    404: ("It does not exist, or is someone else's.", "not_found", "There is no such job."),
    408: ("The body stopped, or came too slowly.", "request_timeout", "Send it again."),
    409: ("The present state rules this out.", "not_done", "The identification has no result."),
    413: ("The request or a file is past a limit.", "request_too_large", "It is over 100 MB."),
    415: ("A file is not a photo that can be read.", "not_an_image", "The file is not an image."),
    416: (
        "The range lies outside the file.",
        "requested_range_not_satisfiable",
        "Download it from the start.",
    ),
    422: (
        "A value cannot be used.",
        "invalid_request",
        "The field 'limit' must be a whole number.",
    ),
    429: ("A rate limit, or a full queue.", "rate_limited", "Try again in 12 s."),
    500: ("A fault in Leafwise.", "internal_error", "Give the operator the request id."),
    503: ("Something it needs is down.", "database_unavailable", "Try again shortly."),
}
_SUCCESSES = {"200": "OK.", "201": "Created.", "202": "Accepted: poll it.", "204": "Done."}
_TEXT = {"type": "string"}
_SECONDS = {"type": "integer", "minimum": 1}
_PATH_SCHEMAS: dict[str, Document] = {
    "id": {"type": "string", "examples": ["6f1c0e0a8f5d4b6e9a7c3d2b1e0f9a8c"]},
    "slug": {"type": "string", "examples": ["bavaria"]},
    "project": {"type": "string", "description": "`all`, or a region's slug.", "examples": ["all"]},
    "picture": {"type": "string", "enum": list(PICTURES)},
}
_HINT_IN_A_FORM = _TEXT | {
    "description": 'A `Hint` as JSON, such as `{"rect": [0.2, 0.1, 0.6, 0.8]}`.',
    "contentMediaType": "application/json",
    "contentSchema": reference("Hint"),
    "default": "",  # so that /docs does not send a made-up hint with every photo
}
_NUMBER = {"type": "integer", "minimum": 0, "maximum": MAX_ID, "examples": [1]}


def complete(operation: Document, rule: Rule, view: Callable[..., Any], schemas: Document) -> None:
    access = getattr(view, "access", "monitor" if rule.rule == "/metrics" else "public")
    operation["operationId"] = rule.endpoint.replace(".", "_")
    operation["security"] = [{"key": []}] if access in _KEYS else []
    if access == "key_in_query":
        operation["security"].insert(0, {"key_in_query": []})
    paragraphs = (operation.get("description"), _KEYS.get(access, "Needs no key."))
    operation["description"] = "\n\n".join(filter(None, paragraphs))
    inputs = _complete_parameters(operation, rule) | _complete_body(operation, schemas)
    operation["parameters"] += _undeclared_parameters(access, view)

    status, success = next(iter(operation["responses"].items()))
    success["description"] = _SUCCESSES[status]
    success["headers"] = _headers(rule.endpoint, status, inputs)
    if hasattr(view, "access"):
        ignored = "The fields that this route does not know, with commas between."
        success["headers"][IGNORED_HEADER] = _header(ignored, _TEXT, required=False)
    if media_types := getattr(view, "media_types", ()):
        success["content"] = {
            kind: {"schema": _TEXT | {"format": "binary"}} for kind in media_types
        }
    elif rule.endpoint == "monitoring.metrics":
        sample = 'leafwise_queue_depth{queue="photos"} 0.0'
        success["content"] = {"text/plain": {"schema": _TEXT, "example": sample}}
    elif media := success.get("content", {}).get("application/json"):
        media["example"] = example(media["schema"], schemas, whole=True)

    refusals = _refusals(access, "requestBody" in operation, bool(rule.arguments), inputs)
    refusals |= set(getattr(view, "refusals", ()))
    is_plantnet = plantnet.serves(rule.rule)
    operation["responses"] = {status: success} | dict(
        _refusal(each, is_plantnet=is_plantnet) for each in sorted(refusals)
    )
    if rule.endpoint == "monitoring.readyz":
        operation["security"] = [{}, {"key": []}]
        operation["responses"]["503"] = success | {"description": "Photos cannot be accepted."}


def _complete_parameters(operation: Document, rule: Rule) -> set[str]:
    parameters = operation.setdefault("parameters", [])
    for parameter in parameters:
        name = parameter["name"]
        if parameter["in"] == "path":
            is_number = f"<id:{name}>" in rule.rule
            parameter["schema"] = _NUMBER if is_number else _PATH_SCHEMAS.get(name, _TEXT)
        parameter["schema"] = without_null(parameter["schema"])
        if description := parameter["schema"].pop("description", None):
            parameter["description"] = description
    return {parameter["name"] for parameter in parameters}


def _complete_body(operation: Document, schemas: Document) -> set[str]:
    if "requestBody" not in operation:
        return set()
    [(media_type, media)] = operation["requestBody"]["content"].items()
    schema = resolve(media["schema"], schemas)
    fields = schema["properties"]
    operation["requestBody"]["required"] = "required" in schema
    if media_type == "multipart/form-data":
        fields.update({name: as_part(without_null(field)) for name, field in fields.items()})
        if "hint" in fields:
            fields["hint"] = _HINT_IN_A_FORM
    media["example"] = example(media["schema"], schemas, whole=False)
    return set(fields)


def _undeclared_parameters(access: str, view: Callable[..., Any]) -> list[Document]:
    """Those that are read on the way in, and so are in no view's schema."""
    if access == "signed_link":
        return [
            {"name": "expires", "in": "query", "required": True, "schema": {"type": "integer"}},
            {"name": "signature", "in": "query", "required": True, "schema": _TEXT},
        ]
    headers = {}
    if access in _KEYS:
        headers[CLIENT_HEADER] = "A random id of this install. What it sends is then its alone."
    if "idempotency_key" in inspect.signature(view).parameters:
        headers[IDEMPOTENCY_HEADER] = "New for each request and the same for its retries."
    schema = _TEXT | {"maxLength": MAX_HEADER}
    return [
        {"name": name, "in": "header", "description": description, "schema": schema}
        for name, description in headers.items()
    ]


def _header(description: str, schema: Document, *, required: bool = True) -> Document:
    return {"description": description, "schema": schema, "required": required}


def _headers(endpoint: str, status: str, inputs: set[str]) -> Document:
    if status == "202" or endpoint in ("regions.create", "observations.create"):
        return {"Location": _header("Where to read it.", _TEXT)}
    if "wait" in inputs:
        return {"Retry-After": _header("Only while it is unfinished.", _SECONDS, required=False)}
    if endpoint == "plantnet.identify":
        return {plantnet.IDENTIFICATION_HEADER: _header("Its id under /api/v1.", _TEXT)}
    return {}


def _refusals(access: str, has_body: bool, has_path: bool, inputs: set[str]) -> set[int]:
    statuses = {500}
    if access in _KEYS:
        statuses |= {401, 422, 429, 503}
    if access in ("sharing_key", "admin", "global_admin", "monitor", "signed_link"):
        statuses |= {403, 503}
    if has_body:
        statuses |= {400, 408, 413}
    if has_path or inputs & {"region", "regions", "species"}:
        statuses.add(404)
    return statuses


def _refusal(status: int, *, is_plantnet: bool) -> tuple[str, Document]:
    description, code, detail = _REFUSALS[status]
    if is_plantnet:
        status = plantnet.status_for(status)
        if status == 404:
            description, detail = "No such project, or no leaf.", "Species not found"
        media_type, schema = "application/json", reference("PlantNetError")
        shown = plantnet.error_document(status, detail)
    else:
        media_type, schema = problems.MEDIA_TYPE, reference("Problem")
        shown = problems.document(status, code, detail, "9f2c41d07be35a68")
    response: Document = {
        "description": description,
        "content": {media_type: {"schema": schema, "example": shown}},
    }
    if status in (429, 503):
        response["headers"] = {"Retry-After": _header("Seconds until the next try.", _SECONDS)}
    return str(status), response
