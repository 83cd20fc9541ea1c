"""Indexes: their scores, activation and rollback, re-indexing, comparisons and studies."""

from flask import Response

from leafwise.errors import InputError
from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import indexes as schemas
from leafwise_api.schemas.fields import Accepted, RegionPaging
from leafwise_api.service import caller
from leafwise_db.jobs import payloads
from leafwise_db.library import indexes, regions
from leafwise_db.operations import indexes as operations
from leafwise_db.state import Transaction

blueprint = Routes("indexes", __doc__)


@blueprint.on("GET /indexes", "admin", schemas.IndexPage)
def listing(tx: Transaction, query: RegionPaging) -> schemas.IndexPage:
    """List indexes with their scores, newest first"""
    page = indexes.listing(tx, query.window, regions.visible(tx, caller(), query.region))
    reply = schemas.IndexPage.of(page, schemas.Index.of)
    if query.region:
        reply.standing = schemas.Standing.of(tx, regions.own(tx, caller(), query.region))
    return reply


@blueprint.on("GET /indexes/<id:id>", "admin", schemas.Accuracy)
def read(tx: Transaction, id: int) -> schemas.Accuracy:
    """Read an index with its accuracy by species and its confused pairs"""
    index = indexes.get(tx, id)
    caller().require_region(index.region_id)
    return schemas.Accuracy.of_index(tx, index)


@blueprint.on("GET /accuracy", "admin", schemas.Accuracy)
def accuracy(tx: Transaction, query: schemas.RegionQuery) -> schemas.Accuracy:
    """Read the accuracy of the index that answers in a region"""
    index = indexes.require_serving(tx, regions.own(tx, caller(), query.region))
    return schemas.Accuracy.of_index(tx, index)


@blueprint.on("POST /indexes/<id:id>/activate", "admin", schemas.Index)
def activate(tx: Transaction, id: int) -> schemas.Index:
    """Let an index answer, even one that was held back"""
    return schemas.Index.of(operations.activate(tx, caller(), id))


@blueprint.on("POST /indexes/rollback", "admin", schemas.Index, refusals=[409])
def roll_back(tx: Transaction, body: schemas.Rollback) -> schemas.Index | Response:
    """Go back to the index that was active before, holding the leaves that are not its own

    If that leaves no index to answer, the reply is `204`.
    """
    index = operations.roll_back(tx, caller(), body.region, body.seen)
    return schemas.Index.of(index) if index else Response(status=204)


@blueprint.on("GET /models", "admin", schemas.ModelList)
def models(tx: Transaction) -> schemas.ModelList:
    """List the models that a re-index can move the library to"""
    return schemas.ModelList(items=schemas.Model.every(tx))


def _offered(tx: Transaction, asked: list[str] | None) -> list[str]:
    """Those asked for, or all. Only the operator may name a folder or a download."""
    offered = [model.id for model in schemas.Model.every(tx)]
    if set(asked or ()).difference(offered):
        raise InputError(f"The model is one of {', '.join(offered)}.", "unknown_model")
    return asked or offered


@blueprint.on("POST /comparisons", "global_admin", Accepted, 202)
def compare_models(tx: Transaction, body: schemas.Comparison) -> Reply:
    """Compare models on the library's own held-out plants; the job's report has the scores"""
    models = _offered(tx, body.models)
    order = payloads.CompareModels(models=models, photos=body.photos, download=body.download)
    return queued(operations.compare_models(tx, caller(), body.region, order))


@blueprint.on("POST /reindex", "admin", Accepted, 202)
def reindex(tx: Transaction, body: schemas.Reindex) -> Reply:
    """Re-index: describe the photos that need it again, and fit a new index"""
    _offered(tx, [] if body.model is None else [body.model])
    order = payloads.Reindex(**body.model_dump(exclude={"region", "study"}))
    return queued(operations.reindex(tx, caller(), body.region, order, body.study))


@blueprint.on("POST /studies", "admin", Accepted, 202)
def study(tx: Transaction, body: schemas.InRegion) -> Reply:
    """Study which outline features matter in a region; the job's report has the findings"""
    return queued(operations.study(tx, caller(), body.region))
