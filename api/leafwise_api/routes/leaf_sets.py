"""Leaf sets: upload, list, export and remove."""

from flask import Response, request
from werkzeug.utils import secure_filename

from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import leaf_sets as schemas
from leafwise_api.schemas.fields import Accepted, Paging
from leafwise_api.schemas.forms.leaf_set_form import LeafSetForm
from leafwise_api.service import caller, perform, state
from leafwise_db.library import leaf_sets
from leafwise_db.operations import leaf_sets as operations

blueprint = Routes("leaf_sets", __doc__)

_ROOM_FOR_FIELDS = 100_000


@blueprint.before_request
def _allow_an_archive() -> None:
    request.max_content_length = state().settings.limits.archive_bytes + _ROOM_FOR_FIELDS


@blueprint.on("POST /leaf-sets", "admin", Accepted, 202)
def create(form: LeafSetForm) -> Reply:
    """Upload a leaf set; workers import it"""
    order, file = form.order(), form.archive.stream
    return queued(
        operations.upload(state(), caller(), order, form.region, file, is_table=form.is_table)
    )


@blueprint.on("GET /leaf-sets", "any_key", schemas.LeafSetPage)
def listing(query: Paging) -> schemas.LeafSetPage:
    """List leaf sets with their credits"""
    with state().read() as tx:
        page = leaf_sets.listing(tx, query.window)
        return schemas.LeafSetPage.of(page, lambda each: schemas.LeafSet.of(tx, each))


@blueprint.on("GET /leaf-sets/<id:id>", "any_key", schemas.LeafSet)
def read(id: int) -> schemas.LeafSet:
    """Read a leaf set"""
    with state().read() as tx:
        return schemas.LeafSet.of(tx, leaf_sets.get(tx, id))


@blueprint.on("GET /leaf-sets/<id:id>/export", "admin", media_types=["application/zip", "text/csv"])
def export(id: int, query: schemas.ExportQuery) -> Response:
    """Download a leaf set as an archive that imports elsewhere, or its manifest as CSV"""
    leaf_set, parts = operations.export(state(), caller(), id, query.format)
    response = Response(parts, mimetype="text/csv" if query.format == "csv" else "application/zip")
    name = f"{secure_filename(leaf_set.name) or 'leaf-set'}.{query.format}"
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


@blueprint.on("DELETE /leaf-sets/<id:id>", "admin")
def delete(id: int) -> None:
    """Remove a leaf set from the index and the store"""
    perform(operations.remove, id)
