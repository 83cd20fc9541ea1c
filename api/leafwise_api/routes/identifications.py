"""The main job: post a photo, poll for the species."""

from leafwise.photos.hint import parse_hint
from leafwise_api.routes.blueprint import Reply, Routes, accepted, polled
from leafwise_api.schemas import identifications as schemas
from leafwise_api.schemas.contributions import AcceptedContribution, Confirmation
from leafwise_api.schemas.fields import Accepted
from leafwise_api.schemas.forms import IdentificationForm
from leafwise_api.schemas.senders import HistoryEntry, HistoryPage, HistoryQuery, UploadQuery
from leafwise_api.service import caller, links, service, state
from leafwise_db.access import keys
from leafwise_db.jobs import queues
from leafwise_db.operations import contributions as contributing
from leafwise_db.operations import identifications as operations
from leafwise_db.schema.tables import Identification
from leafwise_db.state import Transaction
from leafwise_db.submissions import contributions, identifications

blueprint = Routes("identifications", __doc__)


def _own(identification_id: str) -> Identification:
    with state().read() as tx:
        return identifications.get(tx, caller(), identification_id)


@blueprint.on("POST /identifications", "any_key", Accepted, 202, refusals=[409, 415])
def create(form: IdentificationForm, idempotency_key: str | None) -> Reply:
    """Send photos of one plant

    Poll the `Location` of the reply for the result.
    """
    question = operations.Question(
        form.top_k, form.lang, form.region, form.lat, form.lon, form.organs
    )
    job = operations.submit(
        state(), caller(), form.photos, question, form.parsed_hint, idempotency_key
    )
    return accepted(".read", Accepted(id=job.id, status=queues.status(job)))


@blueprint.on("GET /identifications", "any_key", HistoryPage, refusals=[403])
def history(tx: Transaction, query: HistoryQuery) -> HistoryPage:
    """List your own, newest first

    It needs a client id. Species have the names that they have now.
    """
    caller().require_client()
    page = identifications.history(tx, keys.senders_of(tx, caller()), query.window)
    entries = HistoryEntry.each(tx, page.rows, links(tx), query.lang)
    return HistoryPage(items=entries, next_cursor=page.next_cursor)


@blueprint.on("GET /identifications/<id>", "any_key", schemas.Identification)
def read(id: str, query: schemas.IdentificationQuery) -> Reply:
    """Poll for the result

    Only the key and client id that sent the photos can read it. A photo that could not be used
    gives the status `failed` and an `error`, in a reply of 200.
    """
    if query.wait and _own(id).job.state not in queues.FINAL:
        service().waiting_room.wait(id, query.wait)
    with state().read() as tx:
        identification = identifications.get(tx, caller(), id)
        reply = schemas.Identification.of(tx, identification, links(tx), query.lang)
    return polled(reply, finished=identification.job.state in queues.FINAL)


@blueprint.on("POST /identifications/<id>/refine", "any_key", Accepted, 202, refusals=[409])
def refine(id: str, body: schemas.Refinement, idempotency_key: str | None) -> Reply:
    """Ask again with a hint, without another upload

    The reply names a new identification, and the old one stays as it is.
    """
    old = _own(id)
    hint = parse_hint(body.hint, len(old.photos))
    job = operations.refine(state(), caller(), old, hint, idempotency_key)
    return accepted(".read", Accepted(id=job.id, status=queues.status(job)))


@blueprint.on(
    "POST /identifications/<id>/confirm",
    "sharing_key",
    AcceptedContribution,
    202,
    refusals=[403, 409],
)
def confirm(id: str, body: Confirmation) -> Reply:
    """Name the species, and so contribute the photos

    Ask the user first. The reply names a contribution. Confirming again gives the same one, with
    the credit and licence as they are now given; another species is refused.
    """
    label = contributing.Label(body.species, body.credit, body.licence)
    contribution_id = contributing.confirm(state(), caller(), id, label)
    with state().read() as tx:
        status = contributions.get(tx, caller(), contribution_id).status
    return accepted("contributions.read", AcceptedContribution(id=contribution_id, status=status))


@blueprint.on("DELETE /identifications/<id>", "any_key")
def delete(tx: Transaction, id: str) -> None:
    """Delete the photos and the result, and those of its refinements"""
    operations.delete(tx, caller(), id)


@blueprint.on("DELETE /identifications", "any_key")
def delete_upload(tx: Transaction, query: UploadQuery) -> None:
    """Delete an upload whose reply never came

    It succeeds whether or not the upload arrived, and one that arrives later is refused.
    """
    operations.delete_upload(tx, caller(), query.idempotency_key)
