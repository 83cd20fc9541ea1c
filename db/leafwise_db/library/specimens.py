"""Single specimens, as admins browse and mend them and as results show them."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import select

from leafwise.errors import NotFoundError
from leafwise_db import paging, versions
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import descriptors, regions, revisions, species
from leafwise_db.observations.sensitive import withheld_specimens
from leafwise_db.schema.tables import Job, Specimen
from leafwise_db.state import Transaction

PICTURES = ("photo", "thumbnail", "mask")

_SHOWN = select(Specimen).where(Specimen.state == "live")


def picture_path(folder: str, picture: str) -> str:
    return f"{folder}/{picture}"


def get(tx: Transaction, caller: Caller, specimen_id: int) -> Specimen:
    specimen = tx.get(Specimen, specimen_id)
    if specimen is None or specimen.state not in revisions.ACCEPTED:
        raise NotFoundError(f"The library has no specimen {specimen_id}.")
    caller.require_region(specimen.region_id)
    return specimen


def version(specimen: Specimen) -> str:
    return versions.of(specimen.species_id, bool(specimen.is_kept))


def shown(tx: Transaction, ids: Collection[int]) -> dict[int, Specimen]:
    """Those of these specimens that anyone may see a picture of."""
    found = tx.scalars(_SHOWN.where(Specimen.id.in_(ids))).all()
    contributed = [each.id for each in found if each.contribution_id]
    withheld = withheld_specimens(tx, Specimen.id.in_(contributed)) if contributed else set()
    return {each.id: each for each in found if each.id not in withheld}


def of_species(
    tx: Transaction, window: paging.Window, species_id: int, region_id: int | None = None
) -> paging.Page[Specimen]:
    """A species' pictures that anyone may see; with a region, those that answer there."""
    own = Specimen.species_id == species.get(tx, species_id).id
    query = _SHOWN.where(own, Specimen.id.not_in(withheld_specimens(tx, own)))
    if region_id is not None:
        query = query.where(Specimen.region_id.in_(regions.scope(region_id)))
    return paging.page(tx, query, window, Specimen.id)


def describe_again(tx: Transaction, leaves: Sequence[Specimen]) -> Job:
    """Queue a re-index of these specimens of one region."""
    payload = payloads.Reindex(everything=False, specimens=[leaf.id for leaf in leaves])
    descriptors.drop_spare(tx, payload.specimens)
    return queues.add(tx, "reindex", queues.BATCH, region_id=leaves[0].region_id, payload=payload)


def listing(
    tx: Transaction,
    window: paging.Window,
    *,
    species_id: int | None = None,
    leaf_set_id: int | None = None,
    region_ids: Iterable[int] | None = None,
    state: str | None = None,
) -> paging.Page[Specimen]:
    query = select(Specimen).where(Specimen.state == state if state else Specimen.stage == "filed")
    if species_id is not None:
        query = query.where(Specimen.species_id == species.get(tx, species_id).id)
    if leaf_set_id is not None:
        query = query.where(Specimen.leaf_set_id == leaf_set_id)
    if region_ids is not None:
        query = query.where(Specimen.region_id.in_(region_ids))
    return paging.page(tx, query, window, Specimen.id)
