"""Labelled photos from users, and their review."""

from leafwise_api.auth import header, requires
from leafwise_api.routes.blueprint import Reply, accepted, api_blueprint, paged, polled
from leafwise_api.routes.identifications import IDEMPOTENCY_HEADER, hint_of, photos_of
from leafwise_api.schemas import identifications as schemas
from leafwise_api.schemas.fields import Accepted, Wait
from leafwise_api.service import caller, change, links, service, state
from leafwise_db import contributions, regions
from leafwise_db.identifications import Question
from leafwise_db.tables import Document

blueprint = api_blueprint("contributions")


def _document(contribution_id: str) -> Document:
    with state().read() as tx:
        contribution = contributions.get(tx, caller(), contribution_id)
        return contributions.document(tx, caller(), contribution, links(tx))


@blueprint.post("/contributions")
@requires("any_key")
@blueprint.input(schemas.ContributionForm, location="files", arg_name="form")
@blueprint.output(Accepted, 202)
def create(form: schemas.ContributionForm) -> Reply:
    """Contribute a labelled leaf"""
    job = contributions.submit(
        state(),
        caller(),
        photos_of(form),
        contributions.Label(form.species, form.credit, form.licence),
        Question(region=form.region, lat=form.lat, lon=form.lon),
        hint_of(form),
        header(IDEMPOTENCY_HEADER),
    )
    status = "checking" if job.state == "queued" else _document(job.id)["status"]
    return accepted(".read", job.id, status)


@blueprint.get("/contributions")
@requires("any_key")
@blueprint.input(schemas.ContributionQuery, location="query", arg_name="query")
@blueprint.output(schemas.ContributionPage)
def listing(query: schemas.ContributionQuery) -> Document:
    """List your contributions or, as an admin, everyone's"""
    with state().read() as tx:
        region_id = regions.resolve(tx, query.region) if query.region else None
        page = contributions.listing(tx, caller(), query.window, query.status, region_id)
        signer = links(tx)
        return paged(page, lambda each: contributions.document(tx, caller(), each, signer))


@blueprint.get("/contributions/<id>")
@requires("any_key")
@blueprint.input(Wait, location="query", arg_name="query")
@blueprint.output(schemas.Contribution)
def read(id: str, query: Wait) -> Reply:
    """Follow a contribution"""
    document = _document(id)
    if query.wait and document["status"] == "checking":
        service().waiting_room.wait(id, query.wait)
        document = _document(id)
    return polled(document, finished=document["status"] != "checking")


@blueprint.post("/contributions/<id>/review")
@requires("admin")
@blueprint.input(schemas.Review, arg_name="body")
@blueprint.output(schemas.Contribution)
def review(id: str, body: schemas.Review) -> Document:
    """Accept, relabel or reject a contribution"""
    with change(**body.model_dump()) as tx:
        contributions.review(tx, caller(), id, body.decision, body.species, body.reason)
    return _document(id)


@blueprint.delete("/contributions/<id>")
@requires("any_key")
@blueprint.output({}, 204)
def withdraw(id: str) -> str:
    """Withdraw a contribution from the index and the store"""
    with change() as tx:
        contributions.withdraw(tx, caller(), id)
    return ""


@blueprint.delete("/contributions")
@requires("any_key")
@blueprint.input(schemas.SenderQuery, location="query", arg_name="query")
@blueprint.output(schemas.Withdrawn)
def withdraw_all(query: schemas.SenderQuery) -> Document:
    """Withdraw all of your contributions or, as an admin, all from one sender"""
    with change(**query.model_dump()) as tx:
        return {"withdrawn": contributions.withdraw_all(tx, caller(), query.sender, query.key_id)}
