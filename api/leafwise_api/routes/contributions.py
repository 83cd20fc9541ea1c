"""Labelled photos from users, and their review."""

from leafwise_api.routes.blueprint import Reply, Routes, accepted, paged, polled
from leafwise_api.schemas import identifications as schemas
from leafwise_api.schemas.fields import Wait
from leafwise_api.service import audit_upload, caller, change, links, service, state
from leafwise_db.library import regions
from leafwise_db.schema.tables import Document
from leafwise_db.submissions import contributions
from leafwise_db.submissions.identifications import Question

blueprint = Routes("contributions", __doc__)


def _document(contribution_id: str) -> Document:
    with state().read() as tx:
        contribution = contributions.get(tx, caller(), contribution_id)
        return contributions.document(tx, caller(), contribution, links(tx))


@blueprint.on(
    "POST /contributions", "any_key", schemas.AcceptedContribution, 202, refusals=[403, 415]
)
def create(form: schemas.ContributionForm, idempotency_key: str | None) -> Reply:
    """Contribute a labelled leaf

    From an `app` key it waits for review. From other keys it is accepted unless it looks wrong.
    """
    job = contributions.submit(
        state(),
        caller(),
        form.photos,
        contributions.Label(form.species, form.credit, form.licence),
        Question(region=form.region, lat=form.lat, lon=form.lon),
        form.parsed_hint,
        idempotency_key,
    )
    audit_upload(contribution=job.id, species=form.species)
    status = "checking" if job.state == "queued" else _document(job.id)["status"]
    return accepted(".read", job.id, status)


@blueprint.on("GET /contributions", "any_key", schemas.ContributionPage, refusals=[403])
def listing(query: schemas.ContributionQuery) -> Document:
    """List your contributions or, as an admin, everyone's"""
    with state().read() as tx:
        region_id = regions.resolve(tx, query.region) if query.region else None
        page = contributions.listing(tx, caller(), query.window, query.status, region_id)
        signer = links(tx)
        return paged(page, lambda each: contributions.document(tx, caller(), each, signer))


@blueprint.on("GET /contributions/<id>", "any_key", schemas.Contribution)
def read(id: str, query: Wait) -> Reply:
    """Follow a contribution"""
    document = _document(id)
    if query.wait and document["status"] == "checking":
        service().waiting_room.wait(id, query.wait)
        document = _document(id)
    return polled(document, finished=document["status"] != "checking")


@blueprint.on("POST /contributions/<id>/review", "admin", schemas.Contribution, refusals=[409])
def review(id: str, body: schemas.Review) -> Document:
    """Accept, relabel or reject a contribution"""
    with change(**body.model_dump()) as tx:
        contributions.review(tx, caller(), id, body.decision, body.species, body.reason)
    return _document(id)


@blueprint.on("DELETE /contributions/<id>", "any_key")
def withdraw(id: str) -> None:
    """Withdraw a contribution from the index and the store"""
    with change() as tx:
        contributions.withdraw(tx, caller(), id)


@blueprint.on("DELETE /contributions", "any_key", schemas.Withdrawn, refusals=[403])
def withdraw_all(query: schemas.SenderQuery) -> Document:
    """Withdraw all of your contributions or, as an admin, all from one sender"""
    with change(**query.model_dump()) as tx:
        return {"withdrawn": contributions.withdraw_all(tx, caller(), query.sender, query.key_id)}
