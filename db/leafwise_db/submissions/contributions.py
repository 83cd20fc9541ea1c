"""Contributions: checking → pending → accepted or rejected, and withdrawn from any of them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement, select, update

from leafwise_db import paging, versions
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues
from leafwise_db.library import revisions, species
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import GLOBAL, Contribution, Document, Specimen
from leafwise_db.state import Transaction
from leafwise_db.storage import scrubbing, tombstones, trash

STATUSES = ("checking", "pending", "accepted", "rejected", "withdrawn")
OPEN = STATUSES[:3]
REVIEW_WITHIN = timedelta(days=180)
_BATCH = 100
# Why Leafwise itself rejects one, by code. Any other reason is in a reviewer's own words.
REJECTIONS = {
    "duplicate": "This is a duplicate: the very same photo has been added or sent before.",
    "added_since": "This is a duplicate: an admin has since added the very same photo.",
    "no_leaf": "No leaf was found.",
    "unreviewed": "Nobody reviewed it in time, so its photos have been deleted.",
    "reviewed": "Rejected in review.",
    "unconfirmed": "Its observation is no longer confirmed.",
}


def folder(contribution_id: str) -> str:
    return f"contributions/{contribution_id}"


def record_check(
    tx: Transaction,
    contribution: Contribution,
    leaves: Sequence[revisions.NewSpecimen],
    concerns: list[Document],
    is_same_leaf: Callable[[revisions.NewSpecimen, Specimen], bool],
) -> None:
    """Keep the checked leaves, and accept them if they are trusted and raised no concern.

    `is_same_leaf` is asked where the library has the very same photo, which may show several.
    """
    fresh: dict[str, revisions.NewSpecimen] = {}
    for leaf in leaves:
        copies = revisions.copies(tx, contribution.region_id, leaf.digest, leaf.copy_digest)
        if leaf.digest in fresh or any(is_same_leaf(leaf, copy) for copy in copies):
            if leaf.folder:
                trash.discard(tx, leaf.folder)
            continue
        # Digests are unique in a region, so a further leaf of the same photo gets a longer one.
        digest = f"{leaf.digest} {leaf.folder}" if copies else leaf.digest
        provenance = leaf.provenance | contribution.provenance  # it may have been amended since
        fresh[leaf.digest] = replace(leaf, digest=digest, provenance=provenance)
    if not fresh:
        close(tx, contribution, "rejected", REJECTIONS["duplicate" if leaves else "no_leaf"])
        return
    labelled = [(leaf, None) for leaf in fresh.values()]
    revisions.add(tx, labelled, contribution.region_id, contribution_id=contribution.id)
    contribution.concerns = concerns
    await_review(contribution)
    if contribution.trusted and not concerns:
        accept(tx, contribution)


def await_review(contribution: Contribution) -> None:
    concerns = " ".join(each["detail"] for each in contribution.concerns)
    contribution.status, contribution.reason = "pending", concerns or "Waiting for review."
    contribution.review_by = now() + REVIEW_WITHIN


def accept(
    tx: Transaction,
    contribution: Contribution,
    relabel: int | str | None = None,
    new_species: bool | None = None,
) -> None:
    named = relabel or contribution.species_id or contribution.species_name
    chosen = species.find_or_create(tx, named, new_species)
    own = Specimen.contribution_id == contribution.id
    revisions.accept(tx, own, chosen.id)
    contribution.status, contribution.species_id, contribution.reason = "accepted", chosen.id, None


def close(tx: Transaction, contribution: Contribution, status: str, reason: str) -> None:
    close_all(tx, Contribution.id == contribution.id, status, reason)


def close_all(tx: Transaction, which: ColumnElement[bool], status: str, reason: str) -> None:
    """End them for good: the photos, descriptors, credit and place all go."""
    chosen = select(Contribution.id).where(which)
    if not (ids := tx.scalars(chosen).all()):
        return
    own = Specimen.contribution_id.in_(chosen)
    # A rejection has marked these withdrawn, which `revisions.withdraw` would skip. They get a
    # stand-in digest, since the same photo may have been added again by now.
    undoable = Specimen.contribution_id.in_(chosen.where(Contribution.kept_until.is_not(None)))
    kept = update(Specimen).where(undoable, Specimen.folder.is_not(None))
    tx.execute(kept.values(stage="pending", digest=Specimen.folder))
    revisions.withdraw(tx, own, ())
    trash.discard(tx, *map(folder, ids))
    if tx.scalar(select(Specimen.id).where(own, Specimen.accepted_revision.is_not(None)).limit(1)):
        delay = timedelta(seconds=tx.state.settings.refit_delay_seconds)
        queues.add_once(tx, "forget", GLOBAL, delay)
    ended: Document = {"status": status, "reason": reason, "provenance": {}, "kept_until": None}
    statement = update(Contribution).where(which).values(ended)
    tx.execute(statement.execution_options(synchronize_session="fetch"))
    if status == "withdrawn":
        tombstones.add(tx, "deleted", ids)
    scrubbing.clear_after(tx)


def get(tx: Transaction, caller: Caller, contribution_id: str) -> Contribution:
    contribution = tx.get(Contribution, contribution_id)
    if contribution is None or not (
        caller.administers(contribution.region_id) or keys.owns(tx, caller, contribution.sender)
    ):
        raise keys.not_found(
            tx, caller, "contribution", contribution.sender if contribution else None
        )
    return contribution


def reason_code(contribution: Contribution) -> str | None:
    return next((code for code, text in REJECTIONS.items() if text == contribution.reason), None)


def version(contribution: Contribution) -> str:
    terms = sorted(contribution.provenance.items())
    return versions.of(contribution.status, contribution.species_id, terms)


def is_anonymous(contribution: Contribution) -> bool:
    """Whether its `sender` is shared by everyone who used an app key without a client id."""
    return (
        not contribution.trusted
        and contribution.sender == Caller(contribution.key_id, "app").sender
    )


def listing(
    tx: Transaction,
    caller: Caller,
    window: paging.Window,
    status: str | None = None,
    region_id: int | None = None,
    sender: str | None = None,
) -> paging.Page[Contribution]:
    """Oldest first, as a review queue is worked. Others than admins see only their own."""
    caller.require_identity()
    query = select(Contribution)
    if caller.role != "admin":
        query = query.where(Contribution.sender.in_(keys.senders_of(tx, caller)))
    elif caller.region_ids is not None:
        query = query.where(Contribution.region_id.in_(caller.region_ids))
    if sender is not None:
        query = query.filter_by(sender=sender)
    if status is not None:
        query = query.filter_by(status=status)
    if region_id is not None:
        query = query.filter_by(region_id=region_id)
    return paging.page(tx, query, window, Contribution.created_at, Contribution.id)


def pictured(tx: Transaction, contribution_id: str) -> list[Specimen]:
    """A contribution's leaves whose pictures are still in the store."""
    leaves = select(Specimen).filter_by(contribution_id=contribution_id).order_by(Specimen.id)
    return [leaf for leaf in tx.scalars(leaves) if leaf.folder]


def sent_by(
    tx: Transaction, senders: Collection[str], window: paging.Window
) -> paging.Page[Contribution]:
    query = select(Contribution).where(Contribution.sender.in_(senders))
    return paging.page(tx, query, window, Contribution.created_at, Contribution.id)


def made_of(tx: Transaction, identification_ids: Collection[str]) -> dict[str | None, Contribution]:
    """By identification, the latest contribution that confirming it made."""
    made = select(Contribution).where(Contribution.identification_id.in_(identification_ids))
    return {
        each.identification_id: each for each in tx.scalars(made.order_by(Contribution.created_at))
    }


def delete_expired(tx: Transaction) -> int:
    """Delete the photos of some rejections that can no longer be undone, and of some contributions
    that nobody has reviewed in time. Returns of how many.
    """
    unreviewed = (Contribution.status == "pending") & (Contribution.review_by < now())
    expired = select(Contribution).where(unreviewed | (Contribution.kept_until < now()))
    expired = expired.limit(_BATCH)
    if tx.scalar(expired.with_only_columns(Contribution.id)) is None:
        return 0
    revisions.lock(tx)
    found = tx.scalars(expired).all()
    for contribution in found:
        is_unreviewed = contribution.status == "pending"
        reason = REJECTIONS["unreviewed"] if is_unreviewed else contribution.reason
        close(tx, contribution, "rejected", reason or "")
    return len(found)
