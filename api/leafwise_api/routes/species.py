"""Species and their names."""

from leafwise.leafsets import read_checklist
from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import library as schemas
from leafwise_api.service import change, state
from leafwise_db.library import checklists, regions, revisions, species, species_lists
from leafwise_db.schema.tables import Document

blueprint = Routes("species", __doc__)


def _document(species_id: int) -> Document:
    with state().read() as tx:
        return species_lists.documents(tx, [species.get(tx, species_id)], "en")[0]


@blueprint.on("GET /species", "any_key", schemas.SpeciesPage)
def listing(query: schemas.SpeciesQuery) -> Document:
    """List species, or search them by any name"""
    with state().read() as tx:
        region_id = regions.resolve(tx, query.region) if query.region else None
        page = species_lists.listing(tx, query.window, query.q, region_id, query.fewer_than)
        items = species_lists.documents(tx, page.rows, query.lang, region_id)
    return {"items": items, "next_cursor": page.next_cursor}


@blueprint.on("GET /species/<id:id>", "any_key", schemas.CountedSpecies)
def read(id: int) -> Document:
    """Read a species; a merged one gives the species that it became"""
    return _document(id)


@blueprint.on("PATCH /species/<id:id>", "global_admin", schemas.CountedSpecies, refusals=[409])
def update(id: int, body: schemas.SpeciesChange) -> Document:
    """Rename a species, or set its family, common names and outside ids"""
    with change(**body.model_dump()) as tx:
        revisions.lock(tx)
        found = species.get(tx, id)
        if body.scientific_name:
            species.rename(tx, found, body.scientific_name)
        species.describe(found, body.family, body.common_names, body.outside_ids)
    return _document(id)


@blueprint.on(
    "POST /species/<id:id>/synonyms", "global_admin", schemas.CountedSpecies, refusals=[409]
)
def add_synonym(id: int, body: schemas.Synonym) -> Document:
    """Add a synonym"""
    with change(name=body.name) as tx:
        revisions.lock(tx)
        species.add_synonym(tx, species.get(tx, id), body.name)
    return _document(id)


@blueprint.on("POST /species/<id:id>/merge", "global_admin", schemas.CountedSpecies)
def merge(id: int, body: schemas.Merge) -> Document:
    """Merge a species into another"""
    with change(into=body.into) as tx:
        revisions.lock(tx)
        species.merge(tx, species.get(tx, id), species.require(tx, body.into))
    return _document(id)


@blueprint.on("POST /checklists", "global_admin", schemas.ChecklistReport)
def import_checklist(form: schemas.ChecklistForm) -> Document:
    """Import families, synonyms, common names and ids; with a region, also its species list"""
    taxa, skipped = read_checklist(form.checklist.read(), language=form.lang)
    with change(region=form.region, species=len(taxa)) as tx:
        return checklists.apply(tx, taxa, skipped, regions.resolve(tx, form.region))
