"""Single leaves of the library."""

from leafwise.photos.hint import parse_hint
from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import specimens as schemas
from leafwise_api.schemas.fields import Accepted
from leafwise_api.service import caller, links, perform, state
from leafwise_db.library import regions, specimens
from leafwise_db.operations import specimens as operations

blueprint = Routes("specimens", __doc__)


@blueprint.on("GET /specimens", "admin", schemas.SpecimenPage)
def listing(query: schemas.SpecimenQuery) -> schemas.SpecimenPage:
    """List specimens with their provenance"""
    with state().read() as tx:
        page = specimens.listing(
            tx,
            query.window,
            species_id=query.species,
            leaf_set_id=query.leaf_set,
            region_ids=regions.visible(tx, caller(), query.region),
            state=query.state,
        )
        signer = links(tx)
        return schemas.SpecimenPage.of(page, lambda specimen: schemas.Specimen.of(specimen, signer))


@blueprint.on("GET /specimens/<id:id>", "admin", schemas.Specimen)
def read(id: int) -> schemas.Specimen:
    """Read a specimen"""
    with state().read() as tx:
        return schemas.Specimen.of(specimens.get(tx, caller(), id), links(tx))


@blueprint.on("PATCH /specimens/<id:id>", "admin", schemas.Specimen, refusals=[409])
def relabel(id: int, body: schemas.SpecimenChange) -> schemas.Specimen:
    """Give a specimen another species; a contributed one takes its contribution along"""
    with state().write() as tx:
        specimen = operations.relabel(tx, caller(), id, body.species, body.new_species)
        return schemas.Specimen.of(specimen, links(tx))


@blueprint.on("POST /specimens/<id:id>/refine", "admin", Accepted, 202, refusals=[409])
def refine(id: int, body: schemas.MaskCorrection) -> Reply:
    """Correct a specimen's mask with a hint. The job describes it again"""
    hint = None if body.hint is None else parse_hint(body.hint)
    return queued(perform(operations.correct_mask, id, hint))


@blueprint.on("DELETE /specimens/<id:id>", "admin")
def delete(id: int) -> None:
    """Remove a specimen from the index and the store"""
    perform(operations.remove, id)
