"""Single leaves of the library."""

from leafwise.photos.hint import parse_hint
from leafwise_api.http.auth import visible_regions
from leafwise_api.routes.blueprint import Reply, Routes, accepted
from leafwise_api.schemas import specimens as schemas
from leafwise_api.schemas.fields import Accepted
from leafwise_api.service import caller, change, links, state
from leafwise_db.library import revisions, specimens
from leafwise_db.schema.tables import Specimen
from leafwise_db.state import Transaction

blueprint = Routes("specimens", __doc__)


def _own(tx: Transaction, specimen_id: int) -> Specimen:
    specimen = specimens.get(tx, specimen_id)
    caller().require_region(specimen.region_id)
    return specimen


@blueprint.on("GET /specimens", "admin", schemas.SpecimenPage)
def listing(query: schemas.SpecimenQuery) -> schemas.SpecimenPage:
    """List specimens with their provenance"""
    with state().read() as tx:
        page = specimens.listing(
            tx,
            query.window,
            species_id=query.species,
            leaf_set_id=query.leaf_set,
            region_ids=visible_regions(tx, query.region),
            state=query.state,
        )
        signer = links(tx)
        return schemas.SpecimenPage.of(page, lambda specimen: schemas.Specimen.of(specimen, signer))


@blueprint.on("GET /specimens/<id:id>", "admin", schemas.Specimen)
def read(id: int) -> schemas.Specimen:
    """Read a specimen"""
    with state().read() as tx:
        return schemas.Specimen.of(_own(tx, id), links(tx))


@blueprint.on("PATCH /specimens/<id:id>", "admin", schemas.Specimen, refusals=[409])
def relabel(id: int, body: schemas.SpecimenChange) -> schemas.Specimen:
    """Give a specimen another species; a contributed one takes its contribution along"""
    with change(species=body.species) as tx:
        specimen = _own(tx, id)
        specimens.relabel(tx, specimen, body.species, body.new_species)
        return schemas.Specimen.of(specimen, links(tx))


@blueprint.on("POST /specimens/<id:id>/refine", "admin", Accepted, 202, refusals=[409])
def refine(id: int, body: schemas.MaskCorrection) -> Reply:
    """Correct a specimen's mask with a hint. The job describes it again"""
    hint = None if body.hint is None else parse_hint(body.hint)
    with change() as tx:
        revisions.lock(tx)
        job = specimens.correct_mask(tx, _own(tx, id), hint)
    return accepted("jobs.read", Accepted(id=job.id, status="queued"))


@blueprint.on("DELETE /specimens/<id:id>", "admin")
def delete(id: int) -> None:
    """Remove a specimen from the index and the store"""
    with change() as tx:
        specimens.remove(tx, _own(tx, id))
