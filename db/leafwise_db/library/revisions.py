"""The library's revision number, and the specimens whose every change advances it."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, insert, or_, select, update

from leafwise_db.jobs import queues
from leafwise_db.schema.tables import (
    GLOBAL,
    Descriptor,
    Document,
    IndexVersion,
    Install,
    Pack,
    Specimen,
    Suspect,
)
from leafwise_db.state import Transaction
from leafwise_db.storage import trash

# The values of `Specimen.state` for a leaf that is in the library.
ACCEPTED = ("live", "held")


@dataclass(frozen=True)
class NewDescriptor:
    model: str  # its version
    embedded: bool
    vector: bytes


@dataclass(frozen=True)
class NewSpecimen:
    given_name: str
    file: str
    digest: str
    group: str  # equal for shots of one leaf or plant
    descriptors: Sequence[NewDescriptor]
    provenance: Document = field(default_factory=dict)
    copy_digest: str | None = None
    fingerprint: int | None = None
    folder: str | None = None
    hint: Document | None = None


def install(tx: Transaction) -> Install:
    return tx.get_one(Install, 1)


def lock(tx: Transaction) -> Install:
    """Wait for other changes to the library. Take this before any other lock."""
    tx.flush()
    return tx.get_one(Install, 1, with_for_update=True, populate_existing=True)


def advance(tx: Transaction) -> int:
    """Take the next revision, and queue a rebuild of each pack. An unchanged one ends at once."""
    row = lock(tx)
    row.revision += 1
    delay = timedelta(seconds=tx.state.settings.refit_delay_seconds)
    for region_id in tx.scalars(select(Pack.region_id).order_by(Pack.region_id)).all():
        queues.add_once(tx, "pack", region_id, delay)
    return row.revision


def advance_names(tx: Transaction) -> None:
    """As `advance`, for a change after which workers must read the species' names again."""
    revision = advance(tx)
    install(tx).names_revision = revision


def request_refit(tx: Transaction, region_ids: Iterable[int]) -> None:
    """Refit these regions soon. Until then, workers add and mask specimens in the active fits."""
    lock(tx)
    delay = timedelta(seconds=tx.state.settings.refit_delay_seconds)
    for region_id in sorted(set(region_ids)):
        queues.add_once(tx, "refit", region_id, delay)


def fitted_regions(tx: Transaction) -> set[int]:
    """The regions with an index of their own, which a change to the global library outdates."""
    return set(tx.scalars(select(IndexVersion.region_id).where(IndexVersion.active))) - {GLOBAL}


def copies(tx: Transaction, region_id: int, *digests: str | None) -> Sequence[Specimen]:
    """The specimens of a region that have this very photo: one for each of its leaves."""
    known = [digest for digest in digests if digest]
    same = or_(Specimen.digest.in_(known), Specimen.copy_digest.in_(known))
    present = (Specimen.region_id == region_id, Specimen.stage != "withdrawn")
    return tx.scalars(select(Specimen).where(same, *present)).all()


def find_copy(tx: Transaction, region_id: int, *digests: str | None) -> Specimen | None:
    return next(iter(copies(tx, region_id, *digests)), None)


def add(
    tx: Transaction,
    labelled: Sequence[tuple[NewSpecimen, int | None]],
    region_id: int,
    *,
    leaf_set_id: int | None = None,
    job_id: str | None = None,
    contribution_id: str | None = None,
) -> None:
    """Add specimens with their species.

    Those of a contribution wait for review, and those of an import's job wait for its index.
    """
    if not labelled:
        return
    revision = advance(tx)
    rows = [
        Specimen(
            stage="pending" if contribution_id else "filed",
            job_id=job_id,
            revision=revision,
            species_id=species_id,
            region_id=region_id,
            leaf_set_id=leaf_set_id,
            contribution_id=contribution_id,
            leaf_group=_group_number(new.group),
            given_name=new.given_name,
            file=new.file,
            provenance=new.provenance,
            digest=new.digest,
            copy_digest=new.copy_digest,
            fingerprint=new.fingerprint,
            folder=new.folder,
            hint=new.hint,
        )
        for new, species_id in labelled
    ]
    tx.add_all(rows)
    tx.flush()
    tx.execute(
        insert(Descriptor),
        [
            {"specimen_id": row.id, **vars(extracted)}
            for row, (new, _) in zip(rows, labelled, strict=True)
            for extracted in new.descriptors
        ],
    )


def _group_number(group: str) -> int:
    return int.from_bytes(hashlib.sha256(group.encode(errors="replace")).digest()[:7])


def change(tx: Transaction, which: ColumnElement[bool], **values: object) -> set[int]:
    """Change specimens so that workers notice. Returns the regions that were touched."""
    statement = update(Specimen).where(which, Specimen.stage != "withdrawn")
    return set(
        tx.scalars(statement.values(revision=advance(tx), **values).returning(Specimen.region_id))
    )


def accept(tx: Transaction, which: ColumnElement[bool], species_id: int) -> None:
    """Let specimens answer from now on, and have a refit check them."""
    values = {"accepted_revision": advance(tx), "species_id": species_id}
    request_refit(tx, change(tx, which, stage="filed", **values))


def withdraw(tx: Transaction, which: ColumnElement[bool], folders: Iterable[str]) -> None:
    """Take specimens out of every index for good, and their folders out of the store."""
    lock(tx)
    accepted = select(Specimen.region_id).where(which, Specimen.stage == "filed").distinct()
    request_refit(tx, tx.scalars(accepted).all())
    ids = select(Specimen.id).where(which)
    tx.execute(delete(Descriptor).where(Descriptor.specimen_id.in_(ids)))
    tx.execute(delete(Suspect).where(Suspect.specimen_id.in_(ids)))
    emptied = dict.fromkeys(("leaf_set_id", "copy_digest", "fingerprint", "folder", "hint"))
    change(tx, which, stage="withdrawn", provenance={}, file="", digest="", **emptied)
    for folder in folders:
        trash.discard(tx, folder)


def fingerprints(tx: Transaction, region_ids: Collection[int]) -> list[tuple[int, int]]:
    rows = tx.execute(
        select(Specimen.id, Specimen.fingerprint).where(
            Specimen.region_id.in_(region_ids),
            Specimen.fingerprint.is_not(None),
            Specimen.stage != "withdrawn",  # a rejected one is not emptied at once
        )
    )
    return [(specimen_id, value) for specimen_id, value in rows if value is not None]
