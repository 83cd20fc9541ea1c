"""Replies that change only with the library: made once a revision, and sent with an ETag."""

import hashlib
import threading
from collections.abc import Callable, Hashable

from flask import Response, current_app, request

from leafwise_db.library import revisions
from leafwise_db.state import State, Transaction

_MAX_BYTES = 16_000_000
_MAX_REPLIES = 256

_Build = Callable[[Transaction], bytes]


class _Replies:
    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[bytes, str]] = {}
        # Lists are built in turn, so a crowd that asks for one costs one build and one connection.
        self._building = threading.Lock()

    def get(self, state: State, key: Hashable, build: _Build) -> tuple[bytes, str]:
        if found := self._kept.get(key):
            return found
        with self._building:
            if key not in self._kept:
                with state.read() as tx:
                    body = build(tx)
                self._make_room(len(body))
                self._kept[key] = body, hashlib.sha256(body).hexdigest()[:32]
            return self._kept[key]

    def _make_room(self, size: int) -> None:
        size += sum(len(body) for body, _ in self._kept.values())
        while self._kept and (size > _MAX_BYTES or len(self._kept) >= _MAX_REPLIES):
            size -= len(self._kept.pop(next(iter(self._kept)))[0])


def by_revision(state: State, question: Hashable, build: _Build) -> Response:
    """`build` makes the JSON. `question` is all that it depends on, besides route and library."""
    with state.read() as tx:
        key = (revisions.install(tx).revision, request.endpoint, question)
    replies: _Replies = current_app.extensions.setdefault("cached_lists", _Replies())
    body, tag = replies.get(state, key, build)
    headers = {"Cache-Control": "private, no-cache"}
    response = Response(body, mimetype="application/json", headers=headers)
    response.set_etag(tag)
    response.make_conditional(request)
    return response
