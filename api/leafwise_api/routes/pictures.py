"""Pictures behind signed, expiring links."""

from flask import Response, request

from leafwise.errors import ForbiddenError, NotFoundError
from leafwise_api.routes.blueprint import api_blueprint
from leafwise_api.schemas.fields import Fields, Text
from leafwise_api.service import links, state
from leafwise_db import identifications, specimens
from leafwise_db.links import PREFIX
from leafwise_db.state import Transaction
from leafwise_db.tables import Identification, Specimen

blueprint = api_blueprint("pictures")


class Signed(Fields):
    expires: int = 0
    signature: Text = ""


def _verify(tx: Transaction, query: Signed) -> None:
    path = request.path.removeprefix(f"{PREFIX}/")
    if not links(tx).is_valid(path, query.expires, query.signature):
        raise ForbiddenError(
            "The link has expired or was changed. Read the result again for a new one.",
            "invalid_link",
        )


def _send(path: str | None) -> Response:
    if path is None:
        raise NotFoundError("The picture has been deleted.")
    content = state().store.get(path)
    media_type = "image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
    return Response(content, mimetype=media_type, headers={"Cache-Control": "private, max-age=600"})


@blueprint.get("/pictures/specimens/<id:id>/<picture>")
@blueprint.input(Signed, location="query", arg_name="query")
def specimen(id: int, picture: str, query: Signed) -> Response:
    """A specimen's photo, thumbnail or mask; take the link from a reply"""
    with state().read() as tx:
        _verify(tx, query)
        folder = tx.get_one(Specimen, id).folder
    return _send(folder and specimens.picture_path(folder, picture))


@blueprint.get("/pictures/identifications/<id>/<id:position>")
@blueprint.input(Signed, location="query", arg_name="query")
def identification(id: str, position: int, query: Signed) -> Response:
    """The working copy of an identification's photo; take the link from its result"""
    with state().read() as tx:
        _verify(tx, query)
        found = tx.get(Identification, id)
    return _send(identifications.photo_path(id, position) if found and not found.expired else None)
