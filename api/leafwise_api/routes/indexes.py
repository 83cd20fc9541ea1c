"""Indexes: their scores, activation and rollback, re-indexing and feature studies."""

from leafwise.errors import InputError
from leafwise_api.http.auth import own_region, visible_regions
from leafwise_api.routes.blueprint import Reply, Routes, accepted
from leafwise_api.schemas import indexes as schemas
from leafwise_api.schemas.fields import Accepted, RegionPaging
from leafwise_api.schemas.models import Model, ModelList
from leafwise_api.service import caller, change, state
from leafwise_db.library import indexes
from leafwise_db.schema.tables import IndexVersion
from leafwise_db.state import Transaction

blueprint = Routes("indexes", __doc__)


def _own(tx: Transaction, index_id: int) -> IndexVersion:
    index = indexes.get(tx, index_id)
    caller().require_region(index.region_id)
    return index


@blueprint.on("GET /indexes", "admin", schemas.IndexPage)
def listing(query: RegionPaging) -> schemas.IndexPage:
    """List indexes with their scores, newest first"""
    with state().read() as tx:
        page = indexes.listing(tx, query.window, visible_regions(tx, query.region))
        reply = schemas.IndexPage.of(page, schemas.Index.of)
        if query.region:
            reply.standing = schemas.Standing.of(tx, own_region(tx, query.region))
        return reply


@blueprint.on("GET /indexes/<id:id>", "admin", schemas.Accuracy)
def read(id: int) -> schemas.Accuracy:
    """Read an index with its accuracy by species and its confused pairs"""
    with state().read() as tx:
        return schemas.Accuracy.of_index(tx, _own(tx, id))


@blueprint.on("GET /accuracy", "admin", schemas.Accuracy)
def accuracy(query: schemas.RegionQuery) -> schemas.Accuracy:
    """Read the accuracy of the index that answers in a region"""
    with state().read() as tx:
        index = indexes.require_serving(tx, own_region(tx, query.region))
        return schemas.Accuracy.of_index(tx, index)


@blueprint.on("POST /indexes/<id:id>/activate", "admin", schemas.Index)
def activate(id: int) -> schemas.Index:
    """Let an index answer, even one that was held back"""
    with change() as tx:
        index = _own(tx, id)
        indexes.activate(tx, index)
        return schemas.Index.of(index)


@blueprint.on("POST /indexes/rollback", "admin", schemas.Index, refusals=[409])
def roll_back(body: schemas.Rollback) -> schemas.Index:
    """Go back to the index that was active before, holding the leaves that are not its own"""
    with change(region=body.region) as tx:
        return schemas.Index.of(indexes.roll_back(tx, own_region(tx, body.region), body.seen))


@blueprint.on("GET /models", "admin", ModelList)
def models() -> ModelList:
    """List the models that a re-index can move the library to"""
    with state().read() as tx:
        return ModelList(items=Model.every(tx))


@blueprint.on("POST /reindex", "admin", Accepted, 202)
def reindex(body: schemas.Reindex) -> Reply:
    """Extract again what is outdated, refit, and swap"""
    with change(region=body.region, study=body.study, model=body.model) as tx:
        offered = [model.id for model in Model.every(tx)]
        if body.model not in (None, *offered):  # only the operator may name a folder or a download
            raise InputError(f"The model is one of {', '.join(offered)}.", "unknown_model")
        job = indexes.queue_reindex(
            tx,
            own_region(tx, body.region),
            everything=body.everything,
            features=body.features,
            study=body.study,
            model=body.model,
            held_sets=body.held_sets,
            held_contributions=body.held_contributions,
        )
    return accepted("jobs.read", Accepted(id=job.id, status="queued"))


@blueprint.on("POST /studies", "admin", Accepted, 202)
def study(body: schemas.InRegion) -> Reply:
    """Study which outline features matter in a region; the job's report has the findings"""
    with change(region=body.region) as tx:
        job = indexes.queue_study(tx, own_region(tx, body.region))
    return accepted("jobs.read", Accepted(id=job.id, status="queued"))
