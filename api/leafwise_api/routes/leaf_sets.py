"""Leaf sets: upload, gather, list, export and remove."""

from flask import Response, request
from werkzeug.utils import secure_filename

from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import leaf_sets as schemas
from leafwise_api.schemas.fields import Accepted, Paging
from leafwise_api.schemas.forms import LeafSetForm
from leafwise_api.service import caller, state
from leafwise_db.library import gatherings, leaf_sets
from leafwise_db.operations import leaf_sets as operations
from leafwise_db.state import Transaction

blueprint = Routes("leaf_sets", "Leaf sets: upload, list, export and remove.")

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


@blueprint.on("GET /leaf-sets", "sharing_key", schemas.LeafSetPage)
def listing(tx: Transaction, query: Paging) -> schemas.LeafSetPage:
    """List leaf sets with their credits"""
    page = leaf_sets.listing(tx, query.window)
    return schemas.LeafSetPage.of(page, lambda each: schemas.LeafSet.of(tx, each))


@blueprint.on("GET /leaf-sets/<id:id>", "sharing_key", schemas.LeafSet)
def read(tx: Transaction, id: int) -> schemas.LeafSet:
    """Read a leaf set"""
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
def delete(tx: Transaction, id: int) -> None:
    """Remove a leaf set from the index and the store"""
    operations.remove(tx, caller(), id)


# These have a heading of their own in the API's reference.
gatherings_blueprint = Routes(
    "gatherings", "Gatherings: a region's library from iNaturalist's photos."
)


@gatherings_blueprint.on("POST /gatherings", "admin", Accepted, 202, name="create")
def gather(body: schemas.NewGathering) -> Reply:
    """Gather licensed photos of a place's trees; workers download and import them

    The place is `lat` and `lon`, or `place`, or else the region's area. The same fields may come
    as a multipart form, with a checklist or a tree inventory as the file `checklist`. A new region
    and `retire_starter` need an admin key that is not limited to regions.
    """
    file = request.files.get("checklist")
    listed, notes = gatherings.read_species(file.read(), body.species_column) if file else ({}, [])
    with state().write() as tx:
        return queued(operations.gather(tx, caller(), body.order(listed, notes)))
