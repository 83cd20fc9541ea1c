"""An admin's decision on a contribution, and taking it back.

A rejected contribution's specimens are withdrawn but not yet emptied, so they answer nowhere and
the same photo can be added again.
"""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import select

from leafwise.errors import ConflictError
from leafwise_db.access import audit_log, keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import models, revisions, species, specimens
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Contribution, Descriptor, Specimen
from leafwise_db.state import Transaction
from leafwise_db.submissions import contributions

KEPT_FOR = timedelta(days=7)
# A review without `seen` may not overturn a colleague's decision that is newer than this.
_RECENT = timedelta(days=1)
_TITLES = {
    "accept": "Accept a contribution",
    "reject": "Reject a contribution",
    "undo": "Undo the review of a contribution",
}


@dataclass(frozen=True)
class Review:
    decision: Literal["accept", "reject", "undo"]
    species: int | str | None = None
    new_species: bool | None = None  # see species.find_or_create
    reason: str | None = None
    seen: str | None = None  # the version, or only the status, that the reviewer had before them


def decide(tx: Transaction, caller: Caller, contribution_id: str, review: Review) -> Contribution:
    revisions.lock(tx)
    contribution = contributions.get(tx, caller, contribution_id)
    with audit_log.entry(tx, caller, _TITLES[review.decision], contribution, **asdict(review)):
        _decide(tx, caller, contribution, review)
    return contribution


def _decide(tx: Transaction, caller: Caller, contribution: Contribution, review: Review) -> None:
    outcome = "pending" if review.decision == "undo" else f"{review.decision}ed"
    repeated = contribution.status == outcome and not review.species
    if _is_stale(caller, contribution, review, repeated=repeated):
        raise ConflictError(
            f"{_status_in_words(tx, contribution)} Nothing was changed.", "not_pending"
        )
    if repeated:
        return
    restorable = review.decision == "undo" and contribution.kept_until
    if contribution.status not in ("pending", "accepted") and not restorable:
        advice = "Undo that first." if contribution.kept_until else "It cannot be reviewed."
        raise ConflictError(f"{_status_in_words(tx, contribution)} {advice}", "not_pending")
    if review.decision == "accept":
        contributions.accept(tx, contribution, review.species, review.new_species)
    elif review.decision == "reject":
        reject(tx, contribution, review.reason or contributions.REJECTIONS["reviewed"])
    else:
        reopen(tx, contribution)
    contribution.reviewed_at = None if review.decision == "undo" else now()
    contribution.reviewer_key_id = caller.key_id


def _is_stale(
    caller: Caller, contribution: Contribution, review: Review, *, repeated: bool
) -> bool:
    decided_at = contribution.reviewed_at
    is_own = decided_at is not None and contribution.reviewer_key_id == caller.key_id
    if review.seen is not None:
        is_current = review.seen in (contribution.status, contributions.version(contribution))
        return not is_current and not (repeated and is_own)
    if decided_at is None or is_own or repeated or review.decision == "undo":
        return False
    # An operator names one contribution by its id, and works from no queue that could go stale.
    return caller.key_id is not None and now() - decided_at < _RECENT


def _status_in_words(tx: Transaction, contribution: Contribution) -> str:
    status, who = contribution.status, keys.reviewer(tx, contribution)
    if who is None or status not in ("accepted", "rejected"):
        return f"The contribution is {status}."
    if status == "accepted" and contribution.species_id:
        status += f" as {species.get(tx, contribution.species_id).scientific_name}"
    return f"It was {status} by {who}, at {contribution.reviewed_at:%H:%M UTC on %Y-%m-%d}."


def _take_out(tx: Transaction, contribution: Contribution, stage: str) -> None:
    touched = revisions.change(tx, Specimen.contribution_id == contribution.id, stage=stage)
    if contribution.status == "accepted":
        revisions.request_refit(tx, touched)


def reject(tx: Transaction, contribution: Contribution, reason: str) -> None:
    _take_out(tx, contribution, "withdrawn")
    contribution.status, contribution.kept_until = "rejected", now() + KEPT_FOR
    contribution.reason = reason


def reopen(tx: Transaction, contribution: Contribution) -> None:
    if contribution.status == "rejected":
        _restore(tx, contribution)
    _take_out(tx, contribution, "pending")
    claimed = species.find_in_use(tx, contribution.species_name)
    contribution.species_id = claimed.id if claimed else None
    contributions.await_review(contribution)


def why_final(tx: Transaction, contribution: Contribution) -> str | None:
    """Why a rejection cannot be undone, or None if it can."""
    if contribution.kept_until is None:
        return "Its photos have been deleted."
    if contribution.region.slug is None:
        return "Its region has been removed since."
    for leaf in contributions.pictured(tx, contribution.id):
        for copy in revisions.copies(tx, leaf.region_id, leaf.digest, leaf.copy_digest):
            # One that was there beside it is another leaf of the photo.
            if copy.digest == leaf.digest or copy.created_at > (contribution.reviewed_at or now()):
                return f"The same photo has come in again since, as specimen {copy.id}."
    return None


def _restore(tx: Transaction, contribution: Contribution) -> None:
    if reason := why_final(tx, contribution):
        raise ConflictError(reason, "not_pending")
    leaves = contributions.pictured(tx, contribution.id)
    for leaf in leaves:
        leaf.stage = "pending"
    contribution.kept_until = None
    # A re-index passes over what is withdrawn.
    described = select(Descriptor.model).filter_by(specimen_id=leaves[0].id)
    if set(models.in_use(tx)) - set(tx.scalars(described)):
        specimens.describe_again(tx, leaves)
