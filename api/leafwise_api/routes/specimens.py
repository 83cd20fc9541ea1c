"""Single leaves of the library, and the search for wrong labels among them."""

from leafwise.photos.hint import parse_hint
from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import specimens as schemas
from leafwise_api.schemas.fields import Accepted, RegionPaging
from leafwise_api.service import caller, links
from leafwise_db.library import regions, specimens, suspects
from leafwise_db.operations import specimens as operations
from leafwise_db.state import Transaction

blueprint = Routes("specimens", "Single leaves of the library.")


@blueprint.on("GET /specimens", "admin", schemas.SpecimenPage)
def listing(tx: Transaction, query: schemas.SpecimenQuery) -> schemas.SpecimenPage:
    """List specimens with their provenance"""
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
def read(tx: Transaction, id: int) -> schemas.Specimen:
    """Read a specimen"""
    return schemas.Specimen.of(specimens.get(tx, caller(), id), links(tx))


@blueprint.on("PATCH /specimens/<id:id>", "admin", schemas.Specimen, refusals=[409])
def relabel(tx: Transaction, id: int, body: schemas.SpecimenChange) -> schemas.Specimen:
    """Give a specimen another species; a contributed one takes its contribution along"""
    specimen = operations.relabel(tx, caller(), id, body.species, body.new_species, body.seen)
    return schemas.Specimen.of(specimen, links(tx))


@blueprint.on("POST /specimens/<id:id>/refine", "admin", Accepted, 202, refusals=[409])
def refine(tx: Transaction, id: int, body: schemas.MaskCorrection) -> Reply:
    """Correct a specimen's mask with a hint. The job describes it again"""
    hint = None if body.hint is None else parse_hint(body.hint)
    return queued(operations.correct_mask(tx, caller(), id, hint))


@blueprint.on("DELETE /specimens/<id:id>", "admin", refusals=[409])
def delete(tx: Transaction, id: int, query: schemas.SeenQuery) -> None:
    """Remove a specimen from the index and the store"""
    operations.remove(tx, caller(), id, query.seen)


# These have a heading of their own in the API's reference.
suspects_blueprint = Routes("suspects", "Auditing the library's labels.")


@suspects_blueprint.on("POST /specimens/audit", "admin", Accepted, 202)
def audit(tx: Transaction, body: schemas.SuspectSearch) -> Reply:
    """Look for the specimens that the rest of the library contradicts"""
    return queued(operations.find_suspects(tx, caller(), body.region))


@suspects_blueprint.on("GET /suspects", "admin", schemas.SuspectPage, name="listing")
def list_suspects(tx: Transaction, query: RegionPaging) -> schemas.SuspectPage:
    """List what audits and imports have found and nobody has settled, the most doubtful first"""
    page = suspects.listing(tx, query.window, regions.visible(tx, caller(), query.region))
    signer = links(tx)
    return schemas.SuspectPage.of(page, lambda each: schemas.Suspect.of(tx, each, signer))


@suspects_blueprint.on("POST /specimens/<id:id>/keep", "admin", refusals=[409])
def keep(tx: Transaction, id: int, query: schemas.SeenQuery) -> None:
    """Stand by a suspect's label. It is not listed again, unless it is relabelled"""
    operations.keep_label(tx, caller(), id, kept=True, seen=query.seen)


@suspects_blueprint.on("DELETE /specimens/<id:id>/keep", "admin", refusals=[409])
def doubt_again(tx: Transaction, id: int) -> None:
    """List a kept suspect again"""
    operations.keep_label(tx, caller(), id, kept=False)
