"""The main job: post a photo, poll for the species."""

from typing import IO

from flask import request

from leafwise.hint import Hint, parse_hint
from leafwise_api.auth import header, requires
from leafwise_api.routes.blueprint import Reply, accepted, api_blueprint, polled
from leafwise_api.schemas import identifications as schemas
from leafwise_api.schemas.fields import Accepted
from leafwise_api.service import caller, links, service, state
from leafwise_db import contributions, identifications, jobs, results
from leafwise_db.tables import Identification

blueprint = api_blueprint("identifications")

IDEMPOTENCY_HEADER = "Idempotency-Key"
_MAX_TOP_K = 1_000_000


def photos_of(form: schemas.PhotoForm) -> list[IO[bytes]]:
    return [photo.stream for photo in form.photo]


def hint_of(form: schemas.PhotoForm) -> Hint | None:
    text = form.hint
    if text is None and "hint" in request.files:
        text = request.files["hint"].read().decode("utf-8-sig", errors="replace")
    return None if text is None else parse_hint(text, max(1, len(form.photo)))


def _own(identification_id: str) -> Identification:
    with state().read() as tx:
        return identifications.get(tx, caller(), identification_id)


@blueprint.post("/identifications")
@requires("any_key")
@blueprint.input(schemas.IdentificationForm, location="files", arg_name="form")
@blueprint.output(Accepted, 202)
def create(form: schemas.IdentificationForm) -> Reply:
    """Send photos of one plant"""
    question = identifications.Question(
        min(form.top_k, _MAX_TOP_K), form.lang, form.region, form.lat, form.lon
    )
    job = identifications.submit(
        state(), caller(), photos_of(form), question, hint_of(form), header(IDEMPOTENCY_HEADER)
    )
    return accepted(".read", job.id, jobs.status(job))


@blueprint.get("/identifications/<id>")
@requires("any_key")
@blueprint.input(schemas.IdentificationQuery, location="query", arg_name="query")
@blueprint.output(schemas.Identification)
def read(id: str, query: schemas.IdentificationQuery) -> Reply:
    """Poll for the result"""
    if query.wait and _own(id).job.state not in jobs.FINAL:
        service().waiting_room.wait(id, query.wait)
    with state().read() as tx:
        identification = identifications.get(tx, caller(), id)
        document = results.document(tx, identification, links(tx), query.lang)
    return polled(document, finished=identification.job.state in jobs.FINAL)


@blueprint.post("/identifications/<id>/refine")
@requires("any_key")
@blueprint.input(schemas.Refinement, location="json_or_form", arg_name="body")
@blueprint.output(Accepted, 202)
def refine(id: str, body: schemas.Refinement) -> Reply:
    """Ask again with a hint, without another upload"""
    old = _own(id)
    bare = request.get_json() if request.is_json else {}
    hint = parse_hint(bare if body.hint is None else body.hint, len(old.photos))
    job = identifications.refine(state(), caller(), old, hint, header(IDEMPOTENCY_HEADER))
    return accepted(".read", job.id, jobs.status(job))


@blueprint.post("/identifications/<id>/confirm")
@requires("any_key")
@blueprint.input(schemas.Confirmation, location="json_or_form", arg_name="body")
@blueprint.output(Accepted, 202)
def confirm(id: str, body: schemas.Confirmation) -> Reply:
    """Name the species, and so contribute the photos"""
    label = contributions.Label(body.species, body.credit, body.licence)
    contribution_id = contributions.confirm(state(), caller(), _own(id), label)
    with state().read() as tx:
        status = contributions.get(tx, caller(), contribution_id).status
    return accepted("contributions.read", contribution_id, status)


@blueprint.delete("/identifications/<id>")
@requires("any_key")
@blueprint.output({}, 204)
def delete(id: str) -> str:
    """Delete the photos and the result"""
    with state().write() as tx:
        identifications.delete(tx, caller(), id)
    return ""
