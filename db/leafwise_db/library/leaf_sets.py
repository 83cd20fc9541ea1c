"""Leaf sets: queueing an import, exporting and removing."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import PurePosixPath

from sqlalchemy import distinct, func, select

from leafwise.errors import InputError, NotFoundError
from leafwise.leafsets import Exported
from leafwise_db import paging
from leafwise_db.jobs import queues
from leafwise_db.library import revisions, specimens
from leafwise_db.schema.tables import Job, LeafSet, Species, Specimen
from leafwise_db.state import State, Transaction

MAX_NAME = 200


@dataclass(frozen=True)
class Counts:
    specimens: int
    species: int
    held: int


@dataclass(frozen=True)
class ImportOrder:
    name: str
    credit: str = ""
    licence: str = ""
    dry_run: bool = False
    # A path on the machine of the command that gave the order; without one, the job's upload.
    path: str | None = None

    def __post_init__(self) -> None:
        if not self.name.strip() or len(self.name) > MAX_NAME:
            raise InputError(f"Give the set a name of 1 to {MAX_NAME} characters.")


def archive_path(job_id: str) -> str:
    return f"{queues.uploads_folder(job_id)}/archive"


def folder(leaf_set_id: int) -> str:
    return f"sets/{leaf_set_id}"


def queue_import(
    tx: Transaction, order: ImportOrder, region_id: int, job_id: str | None = None
) -> Job:
    return queues.add(
        tx, "import", queues.BATCH, job_id, region_id=region_id, payload=asdict(order)
    )


def ensure(tx: Transaction, name: str, region_id: int, credit: str, licence: str) -> LeafSet:
    """The set of this name in this region, created if it is new."""
    revisions.lock(tx)
    leaf_set = tx.scalar(select(LeafSet).filter_by(name=name.strip(), region_id=region_id))
    if leaf_set is None:
        leaf_set = LeafSet(name=name.strip(), region_id=region_id, credit="", licence="")
        tx.add(leaf_set)
    leaf_set.credit = credit or leaf_set.credit
    leaf_set.licence = licence or leaf_set.licence
    tx.flush()
    return leaf_set


def get(tx: Transaction, leaf_set_id: int) -> LeafSet:
    leaf_set = tx.get(LeafSet, leaf_set_id)
    if leaf_set is None:
        raise NotFoundError(f"There is no leaf set {leaf_set_id}; it may have been removed.")
    return leaf_set


def named(tx: Transaction, name: str, region_id: int | None = None) -> LeafSet:
    query = select(LeafSet).filter_by(name=name)
    found = tx.scalars(query if region_id is None else query.filter_by(region_id=region_id)).all()
    if not found:
        raise NotFoundError(f"There is no leaf set {name!r}. List the sets to see their names.")
    if len(found) > 1:
        raise InputError(f"Several regions have a set {name!r}. Name the region, or 'global'.")
    return found[0]


def remove(tx: Transaction, leaf_set: LeafSet) -> None:
    revisions.withdraw(tx, Specimen.leaf_set_id == leaf_set.id, [folder(leaf_set.id)])
    tx.delete(leaf_set)


def exported(state: State, leaf_set_id: int, *, with_photos_only: bool) -> Iterator[Exported]:
    """A set's leaves under today's names. No connection is held while their photos are read."""
    query = select(Specimen, Species.scientific_name, Species.authorship).join(Species)
    with state.read() as tx:
        rows = tx.execute(query.where(Specimen.leaf_set_id == leaf_set_id).order_by(Specimen.id))
        leaves = [row for row in rows if row[0].folder or not with_photos_only]
    if with_photos_only and not leaves:
        raise InputError("This set has no photos to export. Export it as CSV.", "no_photos")
    return (
        Exported(
            file=PurePosixPath(specimen.file).as_posix(),
            species=f"{name} {authorship}".strip(),
            provenance=specimen.provenance,
            read=partial(state.store.get, specimens.picture_path(specimen.folder or "", "photo")),
        )
        for specimen, name, authorship in leaves
    )


def listing(tx: Transaction, window: paging.Window) -> paging.Page[LeafSet]:
    return paging.page(tx, select(LeafSet), window, LeafSet.id)


def counts(tx: Transaction, leaf_set_id: int) -> Counts:
    held = func.count().filter(Specimen.state == "held")
    query = select(func.count(), func.count(distinct(Specimen.species_id)), held)
    return Counts(*tx.execute(query.where(Specimen.leaf_set_id == leaf_set_id)).one())
