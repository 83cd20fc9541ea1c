"""Keys, and the log of what admins did with theirs."""

import segno
from flask import request

from leafwise_api.routes.blueprint import Routes, paged
from leafwise_api.schemas import admin as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller, change, state
from leafwise_db.access import audit, keys
from leafwise_db.schema.tables import Document

blueprint = Routes("keys", __doc__)


@blueprint.on("GET /me", "any_key", schemas.Key)
def me() -> Document:
    """The key that asks"""
    with state().read() as tx:
        return keys.document(tx, keys.get(tx, caller().key_id or 0))


@blueprint.on("GET /keys", "global_admin", schemas.KeyPage)
def listing(query: Paging) -> Document:
    """List keys, without their secrets"""
    with state().read() as tx:
        return paged(keys.listing(tx, query.window), lambda key: keys.document(tx, key))


@blueprint.on("POST /keys", "global_admin", schemas.CreatedKey, 201, refusals=[404])
def create(body: schemas.NewKey) -> Document:
    """Create a key"""
    with change(**body.model_dump()) as tx:
        key, secret = keys.create(tx, body.role, body.name, body.regions or ())
        link = keys.app_link(request.url_root, secret) if key.role == "app" else None
        qr_code = link and segno.make_qr(link).svg_data_uri(scale=6, light="white")
        return keys.document(tx, key) | {"key": secret, "link": link, "qr_code": qr_code}


@blueprint.on("DELETE /keys/<id:id>", "global_admin")
def revoke(id: int) -> None:
    """Revoke a key"""
    with change() as tx:
        keys.revoke(tx, id)


@blueprint.on("GET /audit", "global_admin", schemas.AuditPage)
def audit_log(query: Paging) -> Document:
    """What admins did, newest first"""
    with state().read() as tx:
        return paged(audit.entries(tx, query.window), audit.document)
