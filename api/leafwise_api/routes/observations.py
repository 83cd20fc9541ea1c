"""Observations: trees that people chose to put on record."""

from functools import partial

from flask import Response, request, url_for

from leafwise.errors import NotFoundError
from leafwise_api.http.links import Links
from leafwise_api.routes.blueprint import Reply, Routes, accepted
from leafwise_api.schemas import observations as schemas
from leafwise_api.schemas.contributions import AcceptedContribution
from leafwise_api.schemas.maps import Tiles
from leafwise_api.schemas.real_use import RealUse, RealUseQuery
from leafwise_api.service import caller, links, state
from leafwise_db.library import regions, species
from leafwise_db.observations import (
    exports,
    published,
    real_use,
    records,
    search,
    sensitive,
)
from leafwise_db.operations import observations as operations
from leafwise_db.schema.tables import Observation
from leafwise_db.state import Transaction
from leafwise_db.submissions import contributions

blueprint = Routes("observations", __doc__)

_IMAGES = ("image/jpeg", "image/png")
_EXPORTS = [each.media_type for each in exports.FORMATS.values()]


def _reply(
    tx: Transaction, observation_id: str, lang: str = species.FALLBACK_LANGUAGE
) -> schemas.Observation:
    observation = records.get(tx, caller(), observation_id)
    return schemas.Observation.of(tx, caller(), observation, links(tx), lang)


@blueprint.on("POST /observations", "sharing_key", schemas.Observation, 201, refusals=[403, 409])
def create(body: schemas.NewObservation, idempotency_key: str | None) -> Reply:
    """Record an identified tree

    Ask the user first: the region's admins see the exact place, and may publish the record and
    its photos under the licence. It is kept until it is withdrawn.
    """
    made = operations.record(state(), caller(), body.identification, body.sighting, idempotency_key)
    with state().read() as tx:
        made = records.id_for(tx, caller(), made)
        return _reply(tx, made), 201, {"Location": url_for(".read", id=made)}


@blueprint.on("GET /observations", "sharing_key", schemas.ObservationPage, refusals=[403])
def listing(tx: Transaction, query: schemas.ObservationQuery) -> schemas.ObservationPage:
    """List your observations or, as an admin, those of your regions"""
    wanted = query.wanted(regions.visible(tx, caller(), query.region) if query.region else None)
    page = search.listing(tx, caller(), wanted, query.window, query.order, own=query.mine)
    signer, lists = links(tx), sensitive.Lists(tx)
    return schemas.ObservationPage.of(
        page, lambda each: schemas.Observation.of(tx, caller(), each, signer, query.lang, lists)
    )


@blueprint.on("GET /observations/map", "admin", schemas.ObservationMap)
def clusters(tx: Transaction, query: schemas.MapQuery) -> schemas.ObservationMap:
    """Observations in clusters, as a map shows them"""
    found = search.clusters(
        tx, query.wanted(regions.visible(tx, caller(), query.region)), query.across
    )
    return schemas.ObservationMap(
        clusters=[schemas.Cluster.of(each, observation=each.only) for each in found],
        tiles=Tiles.of(state().settings),
    )


@blueprint.on("GET /observations/export", "admin", media_types=_EXPORTS)
def export(query: schemas.ObservationExportQuery) -> Response:
    """Export observations

    The places of sensitive species are coarsened, and `bbox` and `since` go by what is left.
    An export of a region leaves out those that it would place more closely than that.
    Rejected observations are left out, unless `status` asks for them.
    """
    origin = state().settings.public_url or request.url_root
    with state().write() as tx:
        wanted = query.wanted(regions.visible(tx, caller(), query.region))
        found = operations.export(tx, caller(), wanted, query.format, query.region)
        link, dataset = partial(Links(tx, origin).to, lasting=True), query.dataset(tx, origin)
    kind = exports.FORMATS[query.format]
    content = exports.encode(query.format, found, link, dataset, query.lang)
    response = Response(content, mimetype=kind.media_type)
    response.headers.set("Content-Disposition", "attachment", filename=f"observations{kind.suffix}")
    return response


@blueprint.on("GET /observations/accuracy", "admin", RealUse)
def accuracy(tx: Transaction, query: RealUseQuery) -> RealUse:
    """Accuracy in real use

    How often the first answer, and the first five, held the species that a person then chose or
    an admin confirmed. `GET /accuracy` is the library's score on its own photos.
    """
    region_ids = regions.visible(tx, caller(), query.region)
    return RealUse.of(tx, real_use.report(tx, region_ids, confirmed_only=query.confirmed))


@blueprint.on("GET /observations/<id>", "sharing_key", schemas.Observation)
def read(tx: Transaction, id: str, query: schemas.InLanguage) -> schemas.Observation:
    """Read an observation, as its owner or an admin of its region"""
    return _reply(tx, id, query.lang)


@blueprint.on("PATCH /observations/<id>", "sharing_key", schemas.Observation, refusals=[403, 409])
def update(tx: Transaction, id: str, body: schemas.ObservationChange) -> schemas.Observation:
    """Change, confirm, correct or reject an observation

    Its photos are in the library only while it is confirmed, and follow an admin's correction.
    Its owner's change of species, credit or licence takes them out. If its owner changes its
    species, place, time, tree id or measurements, it must be confirmed again. A visit updates its
    tree while it is confirmed.
    """
    operations.change(tx, caller(), id, body.fields, body.decision)
    return _reply(tx, id)


@blueprint.on(
    "POST /observations/<id>/contribute", "admin", AcceptedContribution, 202, refusals=[409]
)
def contribute(id: str) -> Reply:
    """Add a confirmed observation's photos to the library

    They become a contribution of its owner, with their credit and licence.
    """
    made = operations.add_to_library(state(), caller(), id)
    with state().read() as tx:
        status = contributions.get(tx, caller(), made).status
    return accepted("contributions.read", AcceptedContribution(id=made, status=status))


@blueprint.on("DELETE /observations/<id>/contribute", "admin")
def remove_from_library(tx: Transaction, id: str) -> None:
    """Take an observation's photos out of the library again"""
    operations.remove_from_library(tx, caller(), id)


@blueprint.on("DELETE /observations/<id>", "sharing_key")
def withdraw(tx: Transaction, id: str) -> None:
    """Withdraw an observation, with its photos and any specimen made of them"""
    operations.withdraw(tx, caller(), id)


def _picture(observation_id: str, position: int, *, is_public: bool) -> Response:
    with state().read() as tx:
        observation = tx.get(Observation, observation_id)
        if observation is None:
            raise NotFoundError("The picture has been deleted.")
        if is_public:
            published.require_photos(tx, observation)
    return Response(
        state().store.get(records.photo_path(observation_id, position)),
        mimetype=observation.photos[position]["media_type"],
    )


@blueprint.on("GET /pictures/observations/<id>/<id:position>", "signed_link", media_types=_IMAGES)
def picture(id: str, position: int) -> Response:
    """An observation's photo"""
    return _picture(id, position, is_public=False)


@blueprint.on(
    "GET /pictures/observations/<id>/<id:position>/published", "signed_link", media_types=_IMAGES
)
def published_picture(id: str, position: int) -> Response:
    """An observation's photo as exports link to it

    The link lasts until the observation is withdrawn or rejected, or its species is sensitive.
    """
    return _picture(id, position, is_public=True)
