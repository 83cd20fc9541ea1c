"""Species and their names."""

import io

from flask import Response

from leafwise.formats.tabular import write_csv
from leafwise.leafsets import stream_checklist
from leafwise_api.http.cached_lists import by_revision
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import species as schemas
from leafwise_api.schemas.fields import RegionPaging
from leafwise_api.schemas.forms.checklist_form import ChecklistForm
from leafwise_api.schemas.specimens import PicturePage, PublicSpecimen
from leafwise_api.service import caller, links, perform, state
from leafwise_db.access import audit_log
from leafwise_db.library import regions, species, specimens
from leafwise_db.operations import species as operations
from leafwise_db.paging import EVERYTHING
from leafwise_db.schema.tables import GLOBAL

blueprint = Routes("species", __doc__)

_EXPORTED = ("scientific_name", "authorship", "common_name", "family", "specimens")


def _reply(species_id: int, lang: str = species.FALLBACK_LANGUAGE) -> schemas.CountedSpecies:
    with state().read() as tx:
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
def look_up(query: schemas.NameQuery) -> schemas.NameLookup:
    """Find the species that a typed name means or, if it is new, its near misses"""
    species.require_a_name(query.name)
    with state().read() as tx:
        found = species.find_in_use(tx, query.name)
        near = [] if found else species.near_misses(tx, query.name)
    return schemas.NameLookup(
        species=found and schemas.Species.of(found, query.lang),
        near_misses=[schemas.Species.of(each, query.lang) for each in near],
    )


@blueprint.on("GET /species/<id:id>", "any_key", schemas.CountedSpecies)
def read(id: int, query: schemas.LanguageQuery) -> schemas.CountedSpecies:
    """Read a species; a merged one gives the species that it became"""
    return _reply(id, query.lang)


@blueprint.on("GET /species/<id:id>/pictures", "any_key", PicturePage)
def pictures(id: int, query: RegionPaging) -> PicturePage:
    """List a species' pictures. Show each with its credit, licence and source"""
    with state().read() as tx:
        region_id = regions.resolve(tx, query.region) if query.region else None
        page, signer = specimens.of_species(tx, query.window, id, region_id), links(tx)
        return PicturePage.of(page, lambda specimen: PublicSpecimen.of(specimen, signer))


@blueprint.on("PATCH /species/<id:id>", "global_admin", schemas.CountedSpecies, refusals=[409])
def update(id: int, body: schemas.SpeciesChange) -> schemas.CountedSpecies:
    """Rename a species, or set its family, common names, description and ids"""
    return _reply(perform(operations.edit, id, body.scientific_name, body.facts).id)


@blueprint.on(
    "POST /species/<id:id>/synonyms", "global_admin", schemas.CountedSpecies, refusals=[409]
)
def add_synonym(id: int, body: schemas.Synonym) -> schemas.CountedSpecies:
    """Add a synonym"""
    return _reply(perform(operations.add_synonym, id, body.name).id)


@blueprint.on("DELETE /species/<id:id>/synonyms", "global_admin", schemas.CountedSpecies)
def remove_synonym(id: int, query: schemas.SynonymQuery) -> schemas.CountedSpecies:
    """Remove a synonym. Leaves that came in under it keep their species"""
    return _reply(perform(operations.remove_synonym, id, query.name).id)


@blueprint.on("POST /species/<id:id>/merge", "global_admin", schemas.CountedSpecies)
def merge(id: int, body: schemas.Merge) -> schemas.CountedSpecies:
    """Merge a species into another"""
    return _reply(perform(operations.merge, id, body.target).id)


@blueprint.on("POST /checklists", "global_admin", schemas.ChecklistReport)
def import_checklist(form: ChecklistForm) -> schemas.ChecklistReport:
    """Import families, synonyms, common names, descriptions and ids into a region's list"""
    file, dry_run = form.checklist, form.dry_run
    with stream_checklist(
        file.read(), language=form.lang, species_column=form.species_column
    ) as read:
        outcome = operations.import_checklist(
            state(), caller(), read.taxa, file.filename, form.region, dry_run=dry_run
        )
        return schemas.ChecklistReport.of(outcome, read.skipped, read.notes, dry_run=dry_run)
