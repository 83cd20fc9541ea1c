"""Relabelling, correcting and removing single specimens, and looking for wrong labels."""

from sqlalchemy import select

from leafwise.errors import ConflictError
from leafwise.photos.hint import Hint
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import regions, revisions, species, specimens, suspects
from leafwise_db.schema.tables import GLOBAL, Contribution, Job, Specimen
from leafwise_db.state import Transaction


def relabel(
    tx: Transaction,
    caller: Caller,
    specimen_id: int,
    name: int | str,
    new_species: bool | None,
    seen: str | None = None,
) -> Specimen:
    """A contribution is photos of one plant, so it is relabelled as a whole."""
    specimen, contribution = _locked(tx, caller, specimen_id)
    if species.find(tx, name) is not specimen.species:  # a repeated request is not stale
        _require_seen(specimen, seen)
    with audit_log.entry(tx, caller, "Relabel a specimen", specimen, contribution, species=name):
        species_id = species.find_or_create(tx, name, new_species).id
        which = Specimen.id == specimen.id
        if contribution:
            which, contribution.species_id = Specimen.contribution_id == contribution.id, species_id
        revisions.request_refit(tx, revisions.change(tx, which, species_id=species_id))
        tx.refresh(specimen)
    return specimen


def correct_mask(tx: Transaction, caller: Caller, specimen_id: int, hint: Hint | None) -> Job:
    """The hint stays with the specimen, so every later re-index follows it too."""
    specimen, _ = _locked(tx, caller, specimen_id)
    with audit_log.entry(tx, caller, "Correct a specimen's mask", specimen) as created:
        specimen.hint = None if hint is None else hint.model_dump(mode="json")
        created.append(job := specimens.describe_again(tx, [specimen]))
    return job


def remove(tx: Transaction, caller: Caller, specimen_id: int, seen: str | None = None) -> Specimen:
    """A contribution is withdrawn together with its last specimen."""
    specimen, contribution = _locked(tx, caller, specimen_id)
    _require_seen(specimen, seen)
    with audit_log.entry(tx, caller, "Remove a specimen", specimen, contribution):
        revisions.withdraw(tx, Specimen.id == specimen.id, filter(None, [specimen.folder]))
        rest = select(Specimen.id).filter_by(contribution_id=specimen.contribution_id)
        if contribution and not tx.scalar(rest.where(Specimen.stage != "withdrawn").limit(1)):
            contribution.status, contribution.reason = "withdrawn", "Removed by an admin."
            contribution.provenance = {}
    return specimen


def find_suspects(tx: Transaction, caller: Caller, slug: str | None) -> Job:
    """Queue a search for wrong labels in one region, or in all of the caller's."""
    region_ids = regions.visible(tx, caller, slug)
    payload = payloads.AuditLabels(None if region_ids is None else sorted(region_ids))
    owner = min(region_ids or [GLOBAL])
    job = queues.add(tx, "audit", queues.BATCH, region_id=owner, payload=payload)
    audit_log.record(tx, caller, "Look for wrong labels", job, region=slug)
    return job


def keep_label(
    tx: Transaction, caller: Caller, specimen_id: int, kept: bool, seen: str | None = None
) -> Specimen:
    """Stand by a suspect's label, so that it is no longer listed; or take that back."""
    specimen, _ = _locked(tx, caller, specimen_id)
    _require_seen(specimen, seen)
    title = "Keep a doubted label" if kept else "Doubt a kept label again"
    with audit_log.entry(tx, caller, title, specimen):
        suspects.get(tx, specimen_id).kept = kept
    return specimen


def _require_seen(specimen: Specimen, seen: str | None) -> None:
    if specimen.species and seen not in (None, specimens.version(specimen)):
        raise ConflictError(
            f"Someone has decided meanwhile: it is {'kept as' if specimen.is_kept else 'labelled'} "
            f"{specimen.species.scientific_name}. Nothing was changed.",
            "changed_meanwhile",
        )


def _locked(
    tx: Transaction, caller: Caller, specimen_id: int
) -> tuple[Specimen, Contribution | None]:
    """The specimen and the contribution that it came with, read under the library's lock."""
    revisions.lock(tx)
    specimen = specimens.get(tx, caller, specimen_id)
    made_of = specimen.contribution_id
    return specimen, tx.get_one(Contribution, made_of) if made_of else None
