"""Single specimens, as admins browse and mend them and as results show them."""

from collections.abc import Collection, Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import joinedload

from leafwise.errors import NotFoundError
from leafwise_db import paging
from leafwise_db.library import revisions, species
from leafwise_db.schema.tables import Contribution, Specimen
from leafwise_db.state import Transaction

PICTURES = ("photo", "thumbnail", "mask")


def picture_path(folder: str, picture: str) -> str:
    return f"{folder}/{picture}"


def get(tx: Transaction, specimen_id: int) -> Specimen:
    specimen = tx.get(Specimen, specimen_id)
    if specimen is None or specimen.state not in revisions.ACCEPTED:
        raise NotFoundError(f"The library has no specimen {specimen_id}.")
    return specimen


def shown(tx: Transaction, ids: Collection[int]) -> dict[int, Specimen]:
    """Those of these specimens that anyone may see a picture of."""
    query = select(Specimen).where(
        Specimen.id.in_(ids), Specimen.state == "live", Specimen.folder.is_not(None)
    )
    return {each.id: each for each in tx.scalars(query.options(joinedload(Specimen.leaf_set)))}


def relabel(tx: Transaction, specimen: Specimen, reference: int | str) -> None:
    species_id = species.find_or_create(tx, reference).id
    revisions.request_refit(
        tx, revisions.change(tx, Specimen.id == specimen.id, species_id=species_id)
    )
    tx.refresh(specimen)


def remove(tx: Transaction, specimen: Specimen) -> None:
    revisions.withdraw(tx, Specimen.id == specimen.id, filter(None, [specimen.folder]))
    rest = select(Specimen.id).where(
        Specimen.contribution_id == Contribution.id, Specimen.state != "withdrawn"
    )
    tx.execute(
        update(Contribution)
        .where(Contribution.id == specimen.contribution_id, ~rest.exists())
        .values(status="withdrawn", reason="Removed by an admin.", provenance={})
    )


def listing(
    tx: Transaction,
    window: paging.Window,
    *,
    species_id: int | None = None,
    leaf_set_id: int | None = None,
    region_ids: Iterable[int] | None = None,
    state: str | None = None,
) -> paging.Page[Specimen]:
    query = select(Specimen).where(Specimen.state.in_([state] if state else revisions.ACCEPTED))
    if species_id is not None:
        query = query.where(Specimen.species_id == species.get(tx, species_id).id)
    if leaf_set_id is not None:
        query = query.where(Specimen.leaf_set_id == leaf_set_id)
    if region_ids is not None:
        query = query.where(Specimen.region_id.in_(region_ids))
    return paging.page(tx, query, window, Specimen.id)
