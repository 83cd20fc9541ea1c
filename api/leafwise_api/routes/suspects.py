"""Auditing the library's labels."""

from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import suspects as schemas
from leafwise_api.schemas.fields import Accepted, RegionPaging
from leafwise_api.service import caller, links, perform, state
from leafwise_db.library import regions, suspects
from leafwise_db.operations import specimens as operations

blueprint = Routes("suspects", __doc__)


@blueprint.on("POST /specimens/audit", "admin", Accepted, 202)
def audit(body: schemas.AuditOrder) -> Reply:
    """Look for the specimens that the rest of the library contradicts"""
    return queued(perform(operations.find_suspects, body.region))


@blueprint.on("GET /suspects", "admin", schemas.SuspectPage)
def listing(query: RegionPaging) -> schemas.SuspectPage:
    """List what audits and imports have found and nobody has settled, the most doubtful first"""
    with state().read() as tx:
        page = suspects.listing(tx, query.window, regions.visible(tx, caller(), query.region))
        signer = links(tx)
        return schemas.SuspectPage.of(page, lambda each: schemas.Suspect.of(tx, each, signer))


@blueprint.on("POST /specimens/<id:id>/keep", "admin", refusals=[409])
def keep(id: int) -> None:
    """Stand by a suspect's label. It is not listed again, unless it is relabelled"""
    perform(operations.keep_label, id, kept=True)


@blueprint.on("DELETE /specimens/<id:id>/keep", "admin", refusals=[409])
def doubt_again(id: int) -> None:
    """List a kept suspect again"""
    perform(operations.keep_label, id, kept=False)
