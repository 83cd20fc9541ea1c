"""Labelled photos from users, and their review."""

from leafwise_api.routes.blueprint import Reply, Routes, accepted, polled
from leafwise_api.schemas import contributions as schemas
from leafwise_api.schemas.fields import Wait
from leafwise_api.schemas.forms import ContributionForm
from leafwise_api.service import caller, links, service, state
from leafwise_db.library import regions
from leafwise_db.operations import contributions as operations
from leafwise_db.operations import reviews
from leafwise_db.operations.identifications import Question
from leafwise_db.state import Transaction
from leafwise_db.submissions import contributions

blueprint = Routes("contributions", __doc__)


def _reply(contribution_id: str) -> schemas.Contribution:
    with state().read() as tx:
        contribution = contributions.get(tx, caller(), contribution_id)
        return schemas.Contribution.of(tx, caller(), contribution, links(tx))


@blueprint.on(
    "POST /contributions", "sharing_key", schemas.AcceptedContribution, 202, refusals=[403, 415]
)
def create(form: ContributionForm, idempotency_key: str | None) -> Reply:
    """Contribute a labelled leaf

    From an `app` key it waits for review. From other keys it is accepted unless it looks wrong.
    """
    job = operations.submit(
        state(),
        caller(),
        form.photos,
        operations.Label(form.species, form.credit, form.licence),
        Question(region=form.region, lat=form.lat, lon=form.lon, organs=form.organs),
        form.parsed_hint,
        idempotency_key,
    )
    status = "checking" if job.state == "queued" else _reply(job.id).status
    return accepted(".read", schemas.AcceptedContribution(id=job.id, status=status))


@blueprint.on("GET /contributions", "sharing_key", schemas.ContributionPage, refusals=[403])
def listing(tx: Transaction, query: schemas.ContributionQuery) -> schemas.ContributionPage:
    """List your contributions or, as an admin, everyone's"""
    region_id = regions.resolve(tx, query.region) if query.region else None
    page = contributions.listing(tx, caller(), query.window, query.status, region_id, query.sender)
    signer = links(tx)
    return schemas.ContributionPage.of(
        page, lambda each: schemas.Contribution.of(tx, caller(), each, signer)
    )


@blueprint.on("GET /contributions/<id>", "sharing_key", schemas.Contribution)
def read(id: str, query: Wait) -> Reply:
    """Follow a contribution"""
    reply = _reply(id)
    if query.wait and reply.status == "checking":
        service().waiting_room.wait(id, query.wait)
        reply = _reply(id)
    return polled(reply, finished=reply.status != "checking")


@blueprint.on("POST /contributions/<id>/review", "admin", schemas.Contribution, refusals=[409])
def review(tx: Transaction, id: str, body: schemas.Review) -> schemas.Contribution:
    """Accept, relabel or reject a contribution, or undo that"""
    decided = reviews.decide(tx, caller(), id, reviews.Review(**body.model_dump()))
    return schemas.Contribution.of(tx, caller(), decided, links(tx))


@blueprint.on("DELETE /contributions/<id>", "sharing_key")
def withdraw(tx: Transaction, id: str) -> None:
    """Withdraw a contribution from the index and the store"""
    operations.withdraw(tx, caller(), id)


@blueprint.on("DELETE /contributions", "sharing_key", schemas.Withdrawn, refusals=[403, 409])
def withdraw_all(tx: Transaction, query: schemas.SenderQuery) -> schemas.Withdrawn:
    """Withdraw all of your contributions or, as an admin, all from one sender"""
    return schemas.Withdrawn(
        withdrawn=operations.withdraw_all(tx, caller(), query.sender, query.key_id)
    )
