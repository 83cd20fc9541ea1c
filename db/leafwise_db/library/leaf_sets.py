"""Leaf sets: an import's order, exporting and removing."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from sqlalchemy import func, or_, select
from sqlalchemy.orm import joinedload

from leafwise.errors import InputError, NotFoundError
from leafwise.leafsets import Exported, stream_archive
from leafwise.photos.hint import parse_hint
from leafwise.sources.url_rows import DEFAULT_CAP
from leafwise_db import paging
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import held_leaves, regions, revisions, specimens
from leafwise_db.schema.tables import (
    Contribution,
    Document,
    LeafSet,
    Species,
    Specimen,
    StarterSpecies,
)
from leafwise_db.state import State, Transaction
from leafwise_db.submissions import contributions

MAX_NAME = 200
# An export holds working copies. This column of its manifest names the files they were made of.
_ORIGINAL = "original_sha256"
_HINT = "mask_hint"  # and this one has the hint of a corrected mask, as JSON


@dataclass(frozen=True)
class Counts:
    specimens: int
    species: int
    held: int


@dataclass(frozen=True, kw_only=True)
class ImportOrder(payloads.Import):
    is_named: bool = True  # otherwise `name` is its file's, and an export's own name goes first
    # A path on the machine of the command that gave the order; without one, the job's upload.
    path: str | None = None
    upload_name: str = "archive"  # a table's ends as its format's do
    species_column: str | None = None
    columns: Sequence[Sequence[str]] = ()  # of a manifest: each field with its heading
    accept: Sequence[str] = ()  # names of no known plant genus
    follows_export: bool = False  # no region was named, so an export goes back to its own
    per_species: int = DEFAULT_CAP  # of the photos that are fetched

    def __post_init__(self) -> None:
        if not self.name.strip() or len(self.name) > MAX_NAME:
            raise InputError(f"Give the set a name of 1 to {MAX_NAME} characters.")


def upload_path(job_id: str, order: ImportOrder) -> str:
    return f"{queues.uploads_folder(job_id)}/{order.upload_name}"


def folder(leaf_set_id: int) -> str:
    return f"sets/{leaf_set_id}"


def ensure(tx: Transaction, name: str, region_id: int, credit: str, licence: str) -> LeafSet:
    """The set of this name in this region, created if it is new.

    A set shows only the credit and the licence that all of its imports share.
    """
    revisions.lock(tx)
    leaf_set = tx.scalar(select(LeafSet).filter_by(name=name.strip(), region_id=region_id))
    if leaf_set is None:
        leaf_set = LeafSet(name=name.strip(), region_id=region_id, credit=credit, licence=licence)
        tx.add(leaf_set)
    elif credit or licence:
        is_empty = not counts(tx, leaf_set.id).specimens
        leaf_set.credit = credit if is_empty or credit == leaf_set.credit else ""
        leaf_set.licence = licence if is_empty or licence == leaf_set.licence else ""
    tx.flush()
    return leaf_set


def get(tx: Transaction, leaf_set_id: int) -> LeafSet:
    leaf_set = tx.get(LeafSet, leaf_set_id, options=[joinedload(LeafSet.region)])
    if leaf_set is None:
        raise NotFoundError(f"There is no leaf set {leaf_set_id}; it may have been removed.")
    return leaf_set


def named(tx: Transaction, name: str, region_id: int | None = None) -> LeafSet:
    query = select(LeafSet).filter_by(name=name).options(joinedload(LeafSet.region))
    found = tx.scalars(query if region_id is None else query.filter_by(region_id=region_id)).all()
    if not found:
        raise NotFoundError(f"There is no leaf set {name!r}. List the sets to see their names.")
    if len(found) > 1:
        raise InputError(f"Several regions have a set {name!r}. Name the region, or 'global'.")
    return found[0]


def remove(tx: Transaction, leaf_set: LeafSet) -> None:
    if _starter_species(tx, leaf_set.id):
        revisions.advance_names(tx)
    revisions.withdraw(tx, Specimen.leaf_set_id == leaf_set.id, [folder(leaf_set.id)])
    tx.delete(leaf_set)


def drop_if_unused(tx: Transaction, leaf_set_id: int, job_id: str) -> bool:
    """Delete a set that is empty, unless another job may be about to add some."""
    leaf_set = get(tx, leaf_set_id)
    others = (job for job in queues.under_way(tx) if job.id != job_id)
    awaited = any(payloads.Import.of(job).leaf_set == leaf_set_id for job in others)
    if awaited or counts(tx, leaf_set_id).species:
        return False
    tx.delete(leaf_set)
    return True


def accepted_copy(tx: Transaction, region_id: int, *digests: str | None) -> Specimen | None:
    """The leaf of a region that has this very photo.

    One that waits for review does not count, nor does one that a stopped import left unchecked.
    """
    known = [digest for digest in digests if digest]
    same = or_(Specimen.digest.in_(known), Specimen.copy_digest.in_(known))
    accepted = (Specimen.region_id == region_id, Specimen.stage == "filed")
    return tx.scalar(select(Specimen).where(same, *accepted, ~held_leaves.ABANDONED).limit(1))


def supersede_contribution(tx: Transaction, region_id: int, leaf: revisions.NewSpecimen) -> None:
    """Make way for a leaf whose photo waits for review, or was left by a stopped import."""
    while sent := revisions.find_copy(tx, region_id, leaf.digest, leaf.copy_digest):
        # The same file, imported into the same set again, is stored in the same place.
        folders = [sent.folder] if sent.folder and sent.folder != leaf.folder else []
        revisions.withdraw(tx, Specimen.id == sent.id, folders)
        if sent.contribution_id is None:
            continue
        contribution = tx.get_one(Contribution, sent.contribution_id)
        if contribution.status == "pending" and not contributions.pictured(tx, contribution.id):
            reason = contributions.REJECTIONS["added_since"]
            contributions.close(tx, contribution, "rejected", reason)


def fetched_urls(tx: Transaction, region_id: int, species_id: int | None = None) -> list[str]:
    """Where a region's downloaded photos came from."""
    query = select(Specimen.file).where(
        Specimen.region_id == region_id,
        Specimen.stage == "filed",
        Specimen.file.ilike("http%://%"),
    )
    return list(tx.scalars(query.filter_by(species_id=species_id) if species_id else query))


def original_of(provenance: dict[str, str], digest: str) -> tuple[str, dict[str, str]]:
    """The digest that a photo is known by, which an export passes on, and its other provenance."""
    if not re.fullmatch("[0-9a-f]{64}", provenance.get(_ORIGINAL, "")):
        return digest, provenance
    return provenance[_ORIGINAL], {k: v for k, v in provenance.items() if k != _ORIGINAL}


def hint_of(provenance: dict[str, str]) -> tuple[Document | None, dict[str, str]]:
    """The hint that an export passes on with a photo, and its other provenance."""
    rest = {key: text for key, text in provenance.items() if key != _HINT}
    text = provenance.get(_HINT)
    return (parse_hint(text).model_dump(mode="json") if text else None), rest


def _passed_on(specimen: Specimen) -> dict[str, str]:
    hint = specimen.hint and json.dumps(specimen.hint, separators=(",", ":"))
    return {_ORIGINAL: specimen.digest} | ({_HINT: hint} if hint else {})


def archive(leaf_set: LeafSet, leaves: Iterable[Exported]) -> Iterator[bytes]:
    return stream_archive(
        leaves,
        name=leaf_set.name,
        credit=leaf_set.credit,
        licence=leaf_set.licence,
        region=regions.slug_of(leaf_set.region) or "",
    )


def exported(state: State, leaf_set_id: int, *, with_photos_only: bool) -> Iterator[Exported]:
    """A set's leaves under today's names. No connection is held while their photos are read."""
    query = select(Specimen, Species.scientific_name, Species.authorship).join(Species)
    with state.read() as tx:
        own = query.where(Specimen.leaf_set_id == leaf_set_id).order_by(Specimen.id)
        leaves = tx.execute(own).all()
    if with_photos_only and not leaves:
        raise InputError("This set has no photos to export.", "no_photos")
    return (
        Exported(
            file=PurePosixPath(specimen.file).as_posix(),
            species=f"{name} {authorship}".strip(),
            provenance=specimen.provenance | (_passed_on(specimen) if with_photos_only else {}),
            read=partial(state.store.get, specimens.picture_path(specimen.folder or "", "photo")),
        )
        for specimen, name, authorship in leaves
    )


def listing(tx: Transaction, window: paging.Window) -> paging.Page[LeafSet]:
    return paging.page(tx, select(LeafSet), window, LeafSet.id)


def _starter_species(tx: Transaction, leaf_set_id: int) -> set[int]:
    return set(tx.scalars(select(StarterSpecies.species_id).filter_by(leaf_set_id=leaf_set_id)))


def counts(tx: Transaction, leaf_set_id: int) -> Counts:
    held = func.count().filter(Specimen.state == "held")
    query = select(Specimen.species_id, func.count(), held).filter_by(leaf_set_id=leaf_set_id)
    rows = tx.execute(query.group_by(Specimen.species_id)).all()
    return Counts(
        specimens=sum(row[1] for row in rows),
        species=len({row[0] for row in rows} | _starter_species(tx, leaf_set_id)),
        held=sum(row[2] for row in rows),
    )
