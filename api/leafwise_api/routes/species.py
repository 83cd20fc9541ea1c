"""Species and their names."""

from leafwise.leafsets import read_checklist
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import species as schemas
from leafwise_api.schemas.forms.checklist_form import ChecklistForm
from leafwise_api.service import change, state
from leafwise_db.library import checklists, regions, revisions, species, species_lists

blueprint = Routes("species", __doc__)


def _reply(species_id: int) -> schemas.CountedSpecies:
    with state().read() as tx:
        return schemas.CountedSpecies.each(tx, [species.get(tx, species_id)], "en")[0]


@blueprint.on("GET /species", "any_key", schemas.SpeciesPage)
def listing(query: schemas.SpeciesQuery) -> schemas.SpeciesPage:
    """List species, or search them by any name"""
    with state().read() as tx:
        region_id = regions.resolve(tx, query.region) if query.region else None
        page = species_lists.listing(tx, query.window, query.q, region_id, query.fewer_than)
        items = schemas.CountedSpecies.each(tx, page.rows, query.lang, region_id)
    return schemas.SpeciesPage(items=items, next_cursor=page.next_cursor)


@blueprint.on("GET /species/<id:id>", "any_key", schemas.CountedSpecies)
def read(id: int) -> schemas.CountedSpecies:
    """Read a species; a merged one gives the species that it became"""
    return _reply(id)


@blueprint.on("PATCH /species/<id:id>", "global_admin", schemas.CountedSpecies, refusals=[409])
def update(id: int, body: schemas.SpeciesChange) -> schemas.CountedSpecies:
    """Rename a species, or set its family, common names, description and ids"""
    with change(**body.model_dump()) as tx:
        revisions.lock(tx)
        found = species.get(tx, id)
        if body.scientific_name:
            species.rename(tx, found, body.scientific_name)
        species.edit(tx, found, body.facts)
    return _reply(id)


@blueprint.on(
    "POST /species/<id:id>/synonyms", "global_admin", schemas.CountedSpecies, refusals=[409]
)
def add_synonym(id: int, body: schemas.Synonym) -> schemas.CountedSpecies:
    """Add a synonym"""
    with change(name=body.name) as tx:
        revisions.lock(tx)
        species.add_synonym(tx, species.get(tx, id), body.name)
    return _reply(id)


@blueprint.on("POST /species/<id:id>/merge", "global_admin", schemas.CountedSpecies)
def merge(id: int, body: schemas.Merge) -> schemas.CountedSpecies:
    """Merge a species into another"""
    with change(into=body.into) as tx:
        revisions.lock(tx)
        species.merge(tx, species.get(tx, id), species.require(tx, body.into))
    return _reply(id)


@blueprint.on("POST /checklists", "global_admin", schemas.ChecklistReport)
def import_checklist(form: ChecklistForm) -> schemas.ChecklistReport:
    """Import families, synonyms, common names and ids; with a region, also its species list"""
    taxa, skipped = read_checklist(form.checklist.read(), language=form.lang)
    with change(region=form.region, species=len(taxa)) as tx:
        applied = checklists.apply(tx, taxa, regions.resolve(tx, form.region))
    return schemas.ChecklistReport.of(applied, skipped)
