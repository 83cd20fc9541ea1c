"""Keys, and the log of what admins did with theirs."""

import segno
from flask import request

from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import keys as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller, change, state
from leafwise_db.access import audit, keys

blueprint = Routes("keys", __doc__)


@blueprint.on("GET /me", "any_key", schemas.Key)
def me() -> schemas.Key:
    """The key that asks"""
    with state().read() as tx:
        return schemas.Key.of(tx, keys.get(tx, caller().key_id or 0))


@blueprint.on("GET /keys", "global_admin", schemas.KeyPage)
def listing(query: Paging) -> schemas.KeyPage:
    """List keys, without their secrets"""
    with state().read() as tx:
        page = keys.listing(tx, query.window)
        return schemas.KeyPage.of(page, lambda key: schemas.Key.of(tx, key))


@blueprint.on("POST /keys", "global_admin", schemas.CreatedKey, 201, refusals=[404])
def create(body: schemas.NewKey) -> schemas.CreatedKey:
    """Create a key"""
    with change(**body.model_dump()) as tx:
        key, secret = keys.create(tx, body.role, body.name, body.regions or ())
        link = keys.app_link(request.url_root, secret) if key.role == "app" else None
        qr_code = link and segno.make_qr(link).svg_data_uri(scale=6, light="white")
        return schemas.CreatedKey.with_secret(schemas.Key.of(tx, key), secret, link, qr_code)


@blueprint.on("DELETE /keys/<id:id>", "global_admin")
def revoke(id: int) -> None:
    """Revoke a key"""
    with change() as tx:
        keys.revoke(tx, id)


@blueprint.on("GET /audit", "global_admin", schemas.AuditPage)
def audit_log(query: Paging) -> schemas.AuditPage:
    """What admins did, newest first"""
    with state().read() as tx:
        return schemas.AuditPage.of(audit.entries(tx, query.window), schemas.AuditEntry.of)
