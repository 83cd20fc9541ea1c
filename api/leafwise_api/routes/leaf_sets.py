"""Leaf sets: upload, list, export and remove."""

from flask import Response, request
from werkzeug.utils import secure_filename

from leafwise.leafsets import check_archive, manifest_csv
from leafwise_api.http.auth import own_region
from leafwise_api.routes.blueprint import Reply, Routes, accepted
from leafwise_api.schemas import leaf_sets as schemas
from leafwise_api.schemas.fields import Accepted, Paging
from leafwise_api.schemas.forms.leaf_set_form import LeafSetForm
from leafwise_api.service import caller, change, state
from leafwise_db.jobs import queues
from leafwise_db.library import leaf_sets

blueprint = Routes("leaf_sets", __doc__)

_ROOM_FOR_FIELDS = 100_000


@blueprint.before_request
def _allow_an_archive() -> None:
    request.max_content_length = state().settings.limits.archive_bytes + _ROOM_FOR_FIELDS


@blueprint.on("POST /leaf-sets", "admin", Accepted, 202)
def create(form: LeafSetForm) -> Reply:
    """Upload a leaf set; workers import it"""
    order = form.order()
    with state().read() as tx:
        region_id = own_region(tx, form.region)
    if not form.is_table:
        check_archive(form.archive.stream, state().settings.limits)
    job_id = queues.new_id()
    state().store.put(leaf_sets.upload_path(job_id, order), form.archive.stream)
    with change(name=form.name, region=form.region, job=job_id) as tx:
        leaf_sets.queue_import(tx, order, region_id, job_id)
    return accepted("jobs.read", Accepted(id=job_id, status="queued"))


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
    with change(format=query.format) as tx:
        leaf_set = leaf_sets.get(tx, id)
        caller().require_region(leaf_set.region_id)
    leaves = leaf_sets.exported(state(), id, with_photos_only=query.format == "zip")
    if query.format == "csv":
        response = Response(manifest_csv(leaves).encode("utf-8-sig"), mimetype="text/csv")
    else:
        response = Response(leaf_sets.archive(leaf_set, leaves), mimetype="application/zip")
    name = f"{secure_filename(leaf_set.name) or 'leaf-set'}.{query.format}"
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


@blueprint.on("DELETE /leaf-sets/<id:id>", "admin")
def delete(id: int) -> None:
    """Remove a leaf set from the index and the store"""
    with change() as tx:
        leaf_set = leaf_sets.get(tx, id)
        caller().require_region(leaf_set.region_id)
        leaf_sets.remove(tx, leaf_set)
