"""One person's data: taking it away, and erasing it."""

from flask import Response, request

from leafwise_api import personal_export
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import senders as schemas
from leafwise_api.schemas.keys import qr_code_of
from leafwise_api.service import caller, state
from leafwise_db.access import keys
from leafwise_db.operations import erasure
from leafwise_db.state import Transaction
from leafwise_db.submissions import senders

blueprint = Routes("senders", __doc__)


@blueprint.on("GET /me/data", "any_key", schemas.OwnData, refusals=[403])
def own_data(tx: Transaction) -> schemas.OwnData:
    """Count what is stored of you"""
    caller().require_client()
    return schemas.OwnData.of_caller(tx, caller())


@blueprint.on("GET /me/export", "any_key", media_types=["application/zip"], refusals=[403])
def export() -> Response:
    """Download all of your data

    The ZIP has a page that shows it all, the photos, and each record as JSON.
    """
    caller().require_client()
    response = Response(personal_export.archive(state(), caller()), mimetype="application/zip")
    response.headers.set("Content-Disposition", "attachment", filename="my-leafwise-data.zip")
    return response


@blueprint.on("GET /me/link", "any_key", schemas.OwnLink, refusals=[403])
def link(query: schemas.LinkQuery) -> schemas.OwnLink:
    """A link that makes another phone yours

    It holds the key and the client id, so whoever has it can read and erase your data.
    """
    caller().require_client()
    secret = request.headers["Authorization"].partition(" ")[2].strip()
    made = keys.app_link(query.address or request.url_root, secret, caller().client)
    return schemas.OwnLink(link=made, qr_code=qr_code_of(made))


@blueprint.on("DELETE /me", "any_key", refusals=[403])
def erase_own(tx: Transaction) -> None:
    """Erase all of your data

    Identifications, contributions and observations all go. The key stays.
    """
    caller().require_client()
    erasure.erase(tx, caller(), keys.senders_of(tx, caller()))


@blueprint.on("GET /senders", "global_admin", schemas.SenderData, refusals=[404, 409])
def read(tx: Transaction, query: schemas.ReferenceQuery) -> schemas.SenderData:
    """Count what is stored of one person"""
    found = senders.find(tx, query.reference)
    return schemas.SenderData.of(found, senders.count(tx, found))


@blueprint.on("DELETE /senders", "global_admin", schemas.SenderData, refusals=[404, 409])
def erase(tx: Transaction, query: schemas.ReferenceQuery) -> schemas.SenderData:
    """Erase one person's data, at their request"""
    found = senders.find(tx, query.reference)
    return schemas.SenderData.of(found, erasure.erase(tx, caller(), found))
