"""Pictures behind signed, expiring links. Replies hold the links; they cannot be made up."""

from flask import Response

from leafwise.errors import NotFoundError
from leafwise_api.http.links import PREFIX
from leafwise_api.routes.blueprint import Routes
from leafwise_api.service import state
from leafwise_db.library import specimens
from leafwise_db.schema.tables import Identification, Specimen
from leafwise_db.submissions import identifications

blueprint = Routes("pictures", __doc__, PREFIX)

_JPEG, _PNG = _IMAGES = ("image/jpeg", "image/png")


def _send(path: str | None, *, is_personal: bool = True) -> Response:
    """A person can take their picture back, so no browser may keep it."""
    if path is None:
        raise NotFoundError("The picture has been deleted.")
    content = state().store.get(path)
    media_type = _PNG if content.startswith(b"\x89PNG") else _JPEG
    caching = "no-store" if is_personal else "private, max-age=600"
    return Response(content, mimetype=media_type, headers={"Cache-Control": caching})


@blueprint.on("GET /specimens/<id:id>/<picture>", "signed_link", media_types=_IMAGES)
def specimen(id: int, picture: str) -> Response:
    """A specimen's photo, thumbnail or mask"""
    with state().read() as tx:
        found = tx.get_one(Specimen, id)
    path = found.folder and specimens.picture_path(found.folder, picture)
    return _send(path, is_personal=found.contribution_id is not None)


@blueprint.on("GET /identifications/<id>/<id:position>", "signed_link", media_types=_IMAGES)
def identification(id: str, position: int) -> Response:
    """The working copy of an identification's photo"""
    with state().read() as tx:
        found = tx.get(Identification, id)
    return _send(identifications.photo_path(id, position) if found and not found.expired else None)
