"""The header that names the fields which a route does not know, and has ignored."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote

from flask import Response, after_this_request, request
from werkzeug.exceptions import HTTPException

from leafwise.errors import LeafwiseError
from leafwise_api.schemas.fields import Body

IGNORED_HEADER = "Leafwise-Ignored"

# Proxies refuse a reply whose headers pass about 4 kB.
_MOST_NAMES = 20
_LONGEST_NAME = 100
_MOST_UNWANTED_BYTES = 1 << 16


def name_ignored(inputs: Mapping[str, type[Body]], read_on_entry: Collection[str]) -> None:
    """Add the header if a field was sent that the view's `query`, `form` and `body` lack."""
    names = [name for name in _unknown(inputs.get("query"), request.args) if name]
    names = [name for name in names if name not in read_on_entry] + _in_the_body(inputs)
    if not names:
        return
    shown = list(dict.fromkeys(names))[:_MOST_NAMES]
    text = ", ".join(quote(name, safe="[]", errors="replace")[:_LONGEST_NAME] for name in shown)

    @after_this_request
    def add(response: Response) -> Response:
        response.headers[IGNORED_HEADER] = text
        return response


def _in_the_body(inputs: Mapping[str, type[Body]]) -> list[str]:
    if "form" in inputs:
        return list(_unknown(inputs["form"], {**request.form, **request.files}))
    if "body" in inputs:
        return _in_json(inputs["body"])
    # If a route takes no body, only a small one is read, and a broken one is no error.
    if 0 < (request.content_length or 0) <= _MOST_UNWANTED_BYTES:
        with suppress(HTTPException, LeafwiseError):
            return _in_json(None)
    return []


def _in_json(schema: type[Body] | None) -> list[str]:
    sent = request.get_json()
    return list(_unknown(schema, {**sent, **request.files})) if isinstance(sent, dict) else []


def _unknown(schema: type[Body] | None, sent: Mapping[str, object]) -> Iterator[str]:
    return schema.unknown(sent) if schema else iter(sent)
