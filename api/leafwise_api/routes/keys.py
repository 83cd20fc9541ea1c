"""Keys, and the log of what admins did with theirs."""

import segno
from flask import request

from leafwise_api.auth import requires
from leafwise_api.routes.blueprint import api_blueprint, paged
from leafwise_api.schemas import admin as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller, change, state
from leafwise_db import audit, keys
from leafwise_db.tables import Document

blueprint = api_blueprint("keys")


@blueprint.get("/me")
@requires("any_key")
@blueprint.output(schemas.Key)
def me() -> Document:
    """The key that asks"""
    with state().read() as tx:
        return keys.document(tx, keys.get(tx, caller().key_id or 0))


@blueprint.get("/keys")
@requires("global_admin")
@blueprint.input(Paging, location="query", arg_name="query")
@blueprint.output(schemas.KeyPage)
def listing(query: Paging) -> Document:
    """List keys, without their secrets"""
    with state().read() as tx:
        return paged(keys.listing(tx, query.window), lambda key: keys.document(tx, key))


@blueprint.post("/keys")
@requires("global_admin")
@blueprint.input(schemas.NewKey, arg_name="body")
@blueprint.output(schemas.CreatedKey, 201)
def create(body: schemas.NewKey) -> Document:
    """Create a key"""
    with change(**body.model_dump()) as tx:
        key, secret = keys.create(tx, body.role, body.name, body.regions or ())
        link = keys.app_link(request.url_root, secret) if key.role == "app" else None
        qr_code = link and segno.make_qr(link).svg_data_uri(scale=6, light="white")
        return keys.document(tx, key) | {"key": secret, "link": link, "qr_code": qr_code}


@blueprint.delete("/keys/<id:id>")
@requires("global_admin")
@blueprint.output({}, 204)
def revoke(id: int) -> str:
    """Revoke a key"""
    with change() as tx:
        keys.revoke(tx, id)
    return ""


@blueprint.get("/audit")
@requires("global_admin")
@blueprint.input(Paging, location="query", arg_name="query")
@blueprint.output(schemas.AuditPage)
def audit_log(query: Paging) -> Document:
    """What admins did, newest first"""
    with state().read() as tx:
        return paged(audit.entries(tx, query.window), audit.document)
