"""Keys, and the log of what admins did with theirs."""

from flask import request

from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import keys as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller
from leafwise_db.access import audit_log, keys
from leafwise_db.operations import keys as operations
from leafwise_db.schema.tables import Key
from leafwise_db.state import Transaction

blueprint = Routes("keys", __doc__)


@blueprint.on("GET /me", "any_key", schemas.Key)
def me(tx: Transaction) -> schemas.Key:
    """The key that asks"""
    return schemas.Key.of(tx, keys.get(tx, caller().key_id or 0))


@blueprint.on("GET /keys", "global_admin", schemas.KeyPage)
def listing(tx: Transaction, query: Paging) -> schemas.KeyPage:
    """List keys, without their secrets"""
    page = keys.listing(tx, query.window)
    return schemas.KeyPage.of(page, lambda key: schemas.Key.of(tx, key))


@blueprint.on("POST /keys", "global_admin", schemas.CreatedKey, 201, refusals=[404])
def create(tx: Transaction, body: schemas.NewKey) -> schemas.CreatedKey:
    """Create a key"""
    return _revealed(tx, *operations.create(tx, caller(), body.role, body.name, body.regions or ()))


@blueprint.on("POST /keys/<id:id>/rotate", "global_admin", schemas.CreatedKey, refusals=[409])
def rotate(tx: Transaction, id: int) -> schemas.CreatedKey:
    """Replace a key's secret; the old one stops, and its users keep what is theirs"""
    return _revealed(tx, *operations.rotate(tx, caller(), id))


def _revealed(tx: Transaction, key: Key, secret: str) -> schemas.CreatedKey:
    link = keys.app_link(request.url_root, secret) if key.role in keys.PUBLIC_ROLES else None
    return schemas.CreatedKey.with_secret(schemas.Key.of(tx, key), secret, link)


@blueprint.on("DELETE /keys/<id:id>", "global_admin")
def revoke(tx: Transaction, id: int) -> None:
    """Revoke a key"""
    operations.revoke(tx, caller(), id)


@blueprint.on("GET /audit", "global_admin", schemas.AuditPage, name="audit_log")
def list_audit_entries(tx: Transaction, query: Paging) -> schemas.AuditPage:
    """What admins did, newest first"""
    page = audit_log.listing(tx, query.window)
    return schemas.AuditPage.of(page, lambda it: schemas.AuditEntry.of(tx, it))
