"""Auditing the library's labels."""

from leafwise_api.http.auth import visible_regions
from leafwise_api.routes.blueprint import Reply, Routes, accepted
from leafwise_api.schemas import suspects as schemas
from leafwise_api.schemas.fields import Accepted, RegionPaging
from leafwise_api.service import caller, change, links, state
from leafwise_db.library import specimens, suspects

blueprint = Routes("suspects", __doc__)


@blueprint.on("POST /specimens/audit", "admin", Accepted, 202)
def audit(body: schemas.AuditOrder) -> Reply:
    """Look for the specimens that the rest of the library contradicts"""
    with change(region=body.region) as tx:
        job = suspects.queue_audit(tx, visible_regions(tx, body.region))
    return accepted("jobs.read", Accepted(id=job.id, status="queued"))


@blueprint.on("GET /suspects", "admin", schemas.SuspectPage)
def listing(query: RegionPaging) -> schemas.SuspectPage:
    """List what audits and imports have found and nobody has settled, the most doubtful first"""
    with state().read() as tx:
        page = suspects.listing(tx, query.window, visible_regions(tx, query.region))
        signer = links(tx)
        return schemas.SuspectPage.of(page, lambda each: schemas.Suspect.of(tx, each, signer))


def _keep(specimen_id: int, *, kept: bool) -> None:
    with change() as tx:
        specimen = specimens.get(tx, specimen_id)
        caller().require_region(specimen.region_id)
        suspects.keep(tx, specimen, kept=kept)


@blueprint.on("POST /specimens/<id:id>/keep", "admin", refusals=[409])
def keep(id: int) -> None:
    """Stand by a suspect's label. It is not listed again, unless it is relabelled"""
    _keep(id, kept=True)


@blueprint.on("DELETE /specimens/<id:id>/keep", "admin", refusals=[409])
def doubt_again(id: int) -> None:
    """List a kept suspect again"""
    _keep(id, kept=False)
