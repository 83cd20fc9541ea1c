"""What the blueprints under /api/v1 have in common."""

from collections.abc import Callable
from typing import TypeVar

from apiflask import APIBlueprint
from flask import url_for
from werkzeug.routing import IntegerConverter

from leafwise_db.paging import Page
from leafwise_db.tables import Document

Row = TypeVar("Row")
Reply = tuple[Document, int, dict[str, str]]


class IdConverter(IntegerConverter):
    """A number that a database can hold."""

    regex = r"[0-9]{1,18}"


def api_blueprint(name: str) -> APIBlueprint:
    tag = name.replace("_", " ").capitalize()
    return APIBlueprint(name, __name__, tag=tag, url_prefix="/api/v1")


def accepted(endpoint: str, id_: str, status: str) -> Reply:
    return {"id": id_, "status": status}, 202, {"Location": url_for(endpoint, id=id_)}


def polled(document: Document, *, finished: bool) -> Reply:
    return document, 200, {} if finished else {"Retry-After": "1"}


def paged(page: Page[Row], document: Callable[[Row], Document]) -> Document:
    return {"items": [document(row) for row in page.rows], "next_cursor": page.next_cursor}
