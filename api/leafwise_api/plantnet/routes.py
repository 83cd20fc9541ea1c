"""Pl@ntNet's API v2, with regions as projects. The key goes in `?api-key=`."""

import json

from flask import Response, g, request

from leafwise.errors import InputError, NotFoundError
from leafwise_api.http.cached_lists import by_revision
from leafwise_api.plantnet import (
    IDENTIFICATION_HEADER,
    PREFIX,
    organs,
    schemas,
    synchronous,
    translation,
)
from leafwise_api.routes.blueprint import Reply, Routes
from leafwise_api.schemas.monitoring import Health
from leafwise_api.service import caller, state
from leafwise_db.library import regions, species_lists
from leafwise_db.library.organs import of_specimens
from leafwise_db.operations.identifications import Question
from leafwise_db.paging import EVERYTHING
from leafwise_db.schema.tables import GLOBAL, Document, Region
from leafwise_db.state import Transaction

blueprint = Routes("plantnet", __doc__, PREFIX, title="Pl@ntNet")

_ALL = "all"
_WORLD_FLORA = "k-world-flora"  # Pl@ntNet's other name for it
_MAX_ROWS = 10**9


def _slug(project: str) -> str | None:
    """A client that asks for all species names no region, so its default region answers."""
    return None if project.lower() in (_ALL, _WORLD_FLORA) else project


def _region_id(tx: Transaction, project: str) -> int:
    return Question(region=_slug(project)).region_for(tx, caller())


def _project(tx: Transaction, region: Region) -> Document:
    is_all = region.id == GLOBAL
    return {
        "id": _ALL if is_all else region.slug,
        "title": "All species" if is_all else region.name,
        "description": "The global library" + ("" if is_all else f" and leaves from {region.name}"),
        "species_count": species_lists.count(tx, _region_id(tx, _ALL) if is_all else region.id),
    }


@blueprint.on(
    "POST /identify/<project>", "key_in_query", schemas.PlantNetIdentification, refusals=[409, 415]
)
def identify(project: str, query: schemas.IdentifyQuery, form: schemas.PlantNetForm) -> Reply:
    """Identify a plant by its photos, and wait for the answer

    A photo without a plant gives 404 with the message `Species not found`.
    """
    if not form.images:
        raise InputError("Send 1 to 5 photos as files named `images`. URLs are not fetched.")
    given = request.form.getlist("organs") or request.args.getlist("organs")
    stated = organs.of_each(given, len(form.images))
    native = [organs.NATIVE[organ] for organ in stated]
    question = Question(query.nb_results, query.lang, _slug(project), organs=native)
    result = synchronous.identify([image.stream for image in form.images], question)
    if not result.results and not query.no_reject:
        raise NotFoundError("Species not found")  # clients match these words
    filenames = [image.filename for image in form.images]
    pictured = {}
    if query.include_related_images:
        with state().read() as tx:
            pictured = of_specimens(tx, [s.id for each in result.results for s in each.similar])
    reply = translation.identification(
        result, project, query, stated, filenames, pictured, g.requests_left
    )
    return reply, 200, {IDENTIFICATION_HEADER: result.id}


@blueprint.on("GET /projects", "key_in_query", list[schemas.PlantNetProject])
def projects(tx: Transaction, query: schemas.ProjectsQuery) -> list[Document]:
    """List `all` and the regions; for a place, those that hold it and then `all`"""
    regions.require_whole_position(query.lat, query.lon)
    everywhere = tx.get_one(Region, GLOBAL)
    if query.lat is None or query.lon is None:
        rows = [everywhere, *regions.listing(tx, EVERYTHING).rows]
    else:
        rows = [*regions.around(tx, query.lat, query.lon), everywhere]
    return [_project(tx, region) for region in rows]


@blueprint.on(
    "GET /projects/<project>/species", "key_in_query", list[schemas.PlantNetListedSpecies]
)
def project_species(project: str, query: schemas.SpeciesQuery) -> Response:
    """List a project's species"""
    offset = min((query.page - 1) * (query.page_size or _MAX_ROWS), _MAX_ROWS)
    with state().read() as tx:
        region_id = _region_id(tx, project)
    question = (region_id, query.prefix, offset, query.page_size)

    def build(tx: Transaction) -> bytes:
        return translation.listed_species(species_lists.starting_with(tx, *question), query.lang)

    return by_revision(state(), (question, query.lang), build)


@blueprint.on("GET /species", "key_in_query", list[schemas.PlantNetListedSpecies])
def all_species(query: schemas.SpeciesQuery) -> Response:
    """List the species of the project `all`"""
    return project_species(_ALL, query)


@blueprint.on("GET /languages", "key_in_query", schemas.PlantNetLanguages)
def languages() -> Response:
    """List the languages that have common names"""
    return by_revision(state(), (), lambda tx: json.dumps(species_lists.languages(tx)).encode())


@blueprint.on("GET /_status", "public", Health)
def status() -> Health:
    """Whether this process is alive"""
    return Health(status="ok")
