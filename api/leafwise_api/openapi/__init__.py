"""The OpenAPI document. APIFlask drafts it from the schemas, and this package completes it."""

import re
from typing import Any

from apiflask import APIFlask
from flask import has_request_context, request

from leafwise_api.http.auth import KEY_PARAMETER
from leafwise_api.openapi import components, generators, operations, viewer
from leafwise_db.schema.tables import Document

_INTRODUCTION = """\
Send a photo of a leaf, and get the likeliest species.

1. Press **Authorize** and paste a key. `leafwise keys create --role app` makes one.
2. `POST /api/v1/identifications` with a `photo`. The reply is 202 with an `id`.
3. `GET /api/v1/identifications/{id}?wait=25` until its `status` is `done` or `failed`.

Errors are RFC 9457 problem documents with a stable `code`. Lists are paged by `cursor`.
A JSON body with plain values may be sent as a form instead. A field that a route does not know
is ignored, and named in the reply's header `Leafwise-Ignored`.
"""

_SECURITY_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "An app, contributor or admin key."},
    "key_in_query": {
        "type": "apiKey",
        "in": "query",
        "name": KEY_PARAMETER,
        "description": "The same keys, as Pl@ntNet's clients send them. Only under /v2.",
    },
}


def install(app: APIFlask) -> None:
    app.config.update(OPENAPI_VERSION="3.1.0", DESCRIPTION=_INTRODUCTION, AUTO_SERVERS=False)
    app.spec_processor(lambda draft: _complete(app, draft))
    app.register_blueprint(viewer.blueprint)


def _complete(app: APIFlask, draft: Any) -> Document:
    spec = components.tidied(draft)
    schemas = spec["components"]["schemas"]
    paths: Document = {}
    # In the order of declaration, so that the main job comes first.
    for rule in sorted(app.url_map.iter_rules(), key=lambda r: _position(app, r.endpoint)):
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)
        for method, operation in spec["paths"].get(path, {}).items():
            if method.upper() in (rule.methods or ()):
                operations.complete(operation, rule, app.view_functions[rule.endpoint], schemas)
                paths.setdefault(path, {})[method] = operation
    spec["components"]["securitySchemes"] = _SECURITY_SCHEMES
    if has_request_context() and request.script_root:
        spec["servers"] = [{"url": request.script_root}]  # no host, since the document is cached
    spec["paths"] = paths
    generators.simplify(spec)
    return spec


def _position(app: APIFlask, endpoint: str) -> int:
    return list(app.view_functions).index(endpoint)
