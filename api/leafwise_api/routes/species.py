"""Species and their names."""

import io

from flask import Response

from leafwise.formats.tabular import write_csv
from leafwise.leafsets import stream_checklist
from leafwise_api.http.cached_lists import by_revision
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import species as schemas
from leafwise_api.schemas.fields import RegionPaging
from leafwise_api.schemas.forms import ChecklistForm
from leafwise_api.schemas.specimens import PicturePage, PublicSpecimen
from leafwise_api.service import caller, links, state
from leafwise_db.access import audit_log
from leafwise_db.library import regions, species, specimens
from leafwise_db.operations import species as operations
from leafwise_db.paging import EVERYTHING
from leafwise_db.schema.tables import GLOBAL
from leafwise_db.state import Transaction

blueprint = Routes("species", __doc__)

_EXPORTED = ("scientific_name", "authorship", "common_name", "family", "specimens")


def _reply(
    tx: Transaction, species_id: int, lang: str = species.FALLBACK_LANGUAGE
) -> schemas.CountedSpecies:
    return schemas.CountedSpecies.each(tx, [species.get(tx, species_id)], lang)[0]


@blueprint.on("GET /species", "any_key", schemas.SpeciesPage)
def listing(query: schemas.SpeciesQuery) -> Response:
    """List species, or search them by any name

    Send the reply's `ETag` back as `If-None-Match` to get 304 while the list is the same.
    """
    with state().read() as tx:
        question = (regions.resolve(tx, query.region), query.model_dump_json())
    return by_revision(
        state(), question, lambda tx: query.find(tx, query.window).model_dump_json().encode()
    )


@blueprint.on("GET /species/export", "admin", media_types=["text/csv"])
def export(query: schemas.SpeciesFilter) -> Response:
    """Download a list of species with their numbers of leaves"""
    with state().read() as tx:
        found = query.find(tx, EVERYTHING).items
    with state().write() as tx:
        audit_log.record(tx, caller(), "Export species", **query.model_dump(exclude_defaults=True))
        is_regional = regions.resolve(tx, query.region) != GLOBAL
    columns = (*_EXPORTED, "local_specimens") if is_regional else _EXPORTED
    text = io.StringIO()
    write_csv(text, columns, ([getattr(each, name) for name in columns] for each in found))
    response = Response(text.getvalue().encode("utf-8-sig"), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename="species.csv")
    return response


@blueprint.on("GET /species/lookup", "any_key", schemas.NameLookup, refusals=[404])
def look_up(tx: Transaction, query: schemas.NameQuery) -> schemas.NameLookup:
    """Find the species that a typed name means or, if it is new, its near misses"""
    species.require_a_name(query.name)
    found = species.find_in_use(tx, query.name)
    near = [] if found else species.near_misses(tx, query.name)
    return schemas.NameLookup(
        species=found and schemas.Species.of(found, query.lang),
        near_misses=[schemas.Species.of(each, query.lang) for each in near],
    )


@blueprint.on("GET /species/<id:id>", "any_key", schemas.CountedSpecies)
def read(tx: Transaction, id: int, query: schemas.LanguageQuery) -> schemas.CountedSpecies:
    """Read a species; a merged one gives the species that it became"""
    return _reply(tx, id, query.lang)


@blueprint.on("GET /species/<id:id>/pictures", "any_key", PicturePage)
def pictures(tx: Transaction, id: int, query: RegionPaging) -> PicturePage:
    """List a species' pictures. Show each with its credit, licence and source"""
    region_id = regions.resolve(tx, query.region) if query.region else None
    page, signer = specimens.of_species(tx, query.window, id, region_id), links(tx)
    return PicturePage.of(page, lambda specimen: PublicSpecimen.of(specimen, signer))


@blueprint.on("PATCH /species/<id:id>", "global_admin", schemas.CountedSpecies, refusals=[409])
def update(tx: Transaction, id: int, body: schemas.SpeciesChange) -> schemas.CountedSpecies:
    """Rename a species, or set its family, common names, description and ids"""
    return _reply(tx, operations.edit(tx, caller(), id, body.scientific_name, body.facts).id)


@blueprint.on(
    "POST /species/<id:id>/synonyms", "global_admin", schemas.CountedSpecies, refusals=[409]
)
def add_synonym(tx: Transaction, id: int, body: schemas.Synonym) -> schemas.CountedSpecies:
    """Add a synonym"""
    return _reply(tx, operations.add_synonym(tx, caller(), id, body.name).id)


@blueprint.on("DELETE /species/<id:id>/synonyms", "global_admin", schemas.CountedSpecies)
def remove_synonym(tx: Transaction, id: int, query: schemas.SynonymQuery) -> schemas.CountedSpecies:
    """Remove a synonym. Leaves that came in under it keep their species"""
    return _reply(tx, operations.remove_synonym(tx, caller(), id, query.name).id)


@blueprint.on("POST /species/<id:id>/merge", "global_admin", schemas.CountedSpecies)
def merge(tx: Transaction, id: int, body: schemas.Merge) -> schemas.CountedSpecies:
    """Merge a species into another"""
    return _reply(tx, operations.merge(tx, caller(), id, body.target).id)


@blueprint.on("POST /checklists", "global_admin", schemas.ChecklistReport)
def import_checklist(form: ChecklistForm) -> schemas.ChecklistReport:
    """Import families, synonyms, common names, descriptions and ids into a region's list"""
    file, dry_run = form.checklist, form.dry_run
    with state().read() as tx:
        accepted = {*form.accepted, *species.accepted_names(tx)}
    with stream_checklist(
        file.read(),
        language=form.lang,
        species_column=form.species_column,
        columns=form.columns,
        accept=accepted,
    ) as read:
        outcome = operations.import_checklist(
            state(), caller(), read.taxa, file.filename, form.region, dry_run=dry_run
        )
        return schemas.ChecklistReport.of(outcome, read, dry_run=dry_run)
