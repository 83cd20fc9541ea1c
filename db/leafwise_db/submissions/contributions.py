"""Contributions: checking → pending → accepted or rejected, and withdrawn from any of them.

`reviews` has the decisions of admins.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import IO

from sqlalchemy import or_, select, update

from leafwise.errors import ConflictError, ForbiddenError
from leafwise.names import parse_name
from leafwise.photos.hint import Hint
from leafwise.photos.organs import organ_of_each
from leafwise_db import paging
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues
from leafwise_db.library import revisions, species
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import GLOBAL, Contribution, Document, Identification, Job, Specimen
from leafwise_db.state import State, Transaction
from leafwise_db.storage import remnants, trash
from leafwise_db.submissions import identifications, uploads

STATUSES = ("checking", "pending", "accepted", "rejected", "withdrawn")
_OPEN = STATUSES[:3]
REVIEW_WITHIN = timedelta(days=180)


@dataclass(frozen=True)
class Label:
    species: int | str
    credit: str = ""
    licence: str = ""


def folder(contribution_id: str) -> str:
    return f"contributions/{contribution_id}"


def submit(
    state: State,
    caller: Caller,
    photos: Sequence[IO[bytes]],
    label: Label,
    place: identifications.Question,
    hint: Hint | None = None,
    idempotency_key: str | None = None,
) -> Job:
    with state.read() as tx:
        region_id = place.region_for(tx, caller)
    hints = [identifications.hint_for(position, hint) for position in range(len(photos))]
    fields = {**asdict(label), **asdict(place), "hints": hints}
    if not place.organs:  # so that a repeat of a request to Leafwise 0.1 is known for one
        del fields["organs"]
    organs = organ_of_each(place.organs, max(len(photos), 1))
    submission = uploads.Submission("check", caller, region_id, photos, fields, idempotency_key)
    return _accept(state, submission, label, hints, organs, (place.lat, place.lon))


def confirm(state: State, caller: Caller, identification: Identification, label: Label) -> str:
    """Contribute an identification's photos. Confirming it again changes the credit and licence."""
    with state.write() as tx:
        revisions.lock(tx)
        made = select(Contribution).filter_by(identification_id=identification.id)
        earlier = tx.scalars(made).all()
        if standing := next((each for each in earlier if each.status in _OPEN), None):
            _amend(tx, standing, label)
            return standing.id
    photos = identifications.stored_photos(state, identification)
    # The key makes two confirmations that race into one.
    once = f"confirm {identification.id} {len(earlier)}"
    region_id = identification.job.region_id
    submission = uploads.Submission("check", caller, region_id, photos, asdict(label), once)
    hints = [photo.hint for photo in identification.photos]
    position = (identification.lat, identification.lon)
    organs = identifications.organs_of(identification)
    return _accept(state, submission, label, hints, organs, position, identification.id).id


def _name_of(tx: Transaction, reference: int | str) -> tuple[str, int | None]:
    """A new name creates no species yet: a public key could fill the list with them."""
    known = (species.find if isinstance(reference, int) else species.find_in_use)(tx, reference)
    if known is None:
        species.require_a_name(str(reference))
        return parse_name(str(reference)).scientific, None
    return known.scientific_name, known.id


def _amend(tx: Transaction, contribution: Contribution, label: Label) -> None:
    given = _name_of(tx, contribution.species_name)[0]
    filed = _name_of(tx, contribution.species_id)[0] if contribution.species_id else given
    if _name_of(tx, label.species)[0] not in (given, filed):
        raise ConflictError(
            f"These photos were contributed as {filed}, and nothing was changed. To name another "
            "species, withdraw that contribution first.",
            "already_confirmed",
        )
    terms = {"credit": label.credit, "licence": label.licence}
    changed = [text for name, text in terms.items() if text != contribution.provenance.get(name)]
    if not changed:
        return
    contribution.provenance = contribution.provenance | terms
    for leaf in pictured(tx, contribution.id):
        revisions.change(tx, Specimen.id == leaf.id, provenance=leaf.provenance | terms)
    remnants.clear_after(tx)
    # What an admin accepted was the public text too. Taking text away needs no one's leave.
    if contribution.status == "accepted" and not contribution.trusted and any(changed):
        own = Specimen.contribution_id == contribution.id
        revisions.request_refit(tx, revisions.change(tx, own, stage="pending"))
        contribution.reviewed_at = contribution.reviewer_key_id = None
        await_review(contribution)


def _accept(
    state: State,
    submission: uploads.Submission,
    label: Label,
    hints: Sequence[Document | None],
    organs: Sequence[str],
    position: tuple[float | None, float | None],
    identification_id: str | None = None,
) -> Job:
    caller = submission.caller
    caller.require_region(submission.region_id)
    with state.read() as tx:
        name, species_id = _name_of(tx, label.species)
    provenance = {"credit": label.credit, "licence": label.licence}
    if None not in position:
        provenance["locality"] = ", ".join(str(identifications.coarse(x)) for x in position)

    def record(tx: Transaction, job: Job) -> None:
        if identification_id:
            identifications.require_undeleted(tx, identification_id)
        job.payload = {"hints": hints, "organs": organs}
        tx.add(
            Contribution(
                id=job.id,
                key_id=caller.key_id,
                sender=caller.sender,
                trusted=caller.role != "app",
                region_id=job.region_id,
                identification_id=identification_id,
                species_name=name,
                species_id=species_id,
                provenance=provenance,
            )
        )

    return uploads.accept(state, submission, record)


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
        # A region has a digest once, so further leaves of a photo go by that of its working copy.
        digest = f"{leaf.digest} {leaf.folder}" if copies else leaf.digest
        provenance = leaf.provenance | contribution.provenance  # it may have been amended since
        fresh[leaf.digest] = replace(leaf, digest=digest, provenance=provenance)
    if not fresh:
        duplicate = "This is a duplicate: the very same photo has been added or sent before."
        close(tx, contribution, "rejected", duplicate if leaves else "No leaf was found.")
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
    """End it for good: the photos, descriptors, credit and place all go."""
    own = Specimen.contribution_id == contribution.id
    if contribution.kept_until:
        # Only what is not withdrawn gets emptied. The same photo may have come again by now.
        kept = update(Specimen).where(own, Specimen.folder.is_not(None))
        tx.execute(kept.values(stage="pending", digest=Specimen.folder))
    revisions.withdraw(tx, own, [folder(contribution.id)])
    if tx.scalar(select(Specimen.id).where(own, Specimen.accepted_revision.is_not(None)).limit(1)):
        delay = timedelta(seconds=tx.state.settings.refit_delay_seconds)
        queues.add_once(tx, "forget", GLOBAL, delay)
    contribution.status, contribution.reason, contribution.provenance = status, reason, {}
    contribution.kept_until = None
    remnants.clear_after(tx)


def get(tx: Transaction, caller: Caller, contribution_id: str) -> Contribution:
    contribution = tx.get(Contribution, contribution_id)
    if contribution is None or not (
        caller.administers(contribution.region_id) or keys.owns(tx, caller, contribution.sender)
    ):
        raise keys.not_found(
            tx, caller, "contribution", contribution.sender if contribution else None
        )
    return contribution


def withdraw(tx: Transaction, caller: Caller, contribution_id: str) -> Contribution:
    revisions.lock(tx)
    contribution = get(tx, caller, contribution_id)
    if contribution.status != "withdrawn":
        who = "its sender" if keys.owns(tx, caller, contribution.sender) else "an admin"
        close(tx, contribution, "withdrawn", f"Withdrawn by {who}.")
        remnants.rewrite_later(tx)
    return contribution


def withdraw_all(
    tx: Transaction, caller: Caller, sender: str | None = None, key_id: int | None = None
) -> int:
    """Withdraw all from one sender or one key; by default the caller's own. Returns how many."""
    _require_identity(caller)
    if (sender or key_id) and caller.role != "admin":
        raise ForbiddenError("Only an admin may withdraw the contributions of others.")
    revisions.lock(tx)
    has_photos = or_(Contribution.status.in_(_OPEN), Contribution.kept_until.is_not(None))
    query = select(Contribution).where(has_photos)
    if key_id:
        query = query.filter_by(key_id=key_id)
    if sender or not key_id:
        query = query.where(
            Contribution.sender.in_([sender] if sender else keys.senders_of(tx, caller))
        )
    found = [each for each in tx.scalars(query) if caller.acts_in(each.region_id)]
    if not key_id and any(map(is_anonymous, found)):
        raise ConflictError(
            "These came without a client id, so they may be from many people. Withdraw them one "
            "by one, or give the API both `sender` and `key_id`.",
            "anonymous_sender",
        )
    for contribution in found:
        withdraw(tx, caller, contribution.id)
    return len(found)


def is_anonymous(contribution: Contribution) -> bool:
    """Whether its `sender` stands for everyone who used an app key without a client id."""
    return (
        not contribution.trusted
        and contribution.sender == Caller(contribution.key_id, "app").sender
    )


def _require_identity(caller: Caller) -> None:
    if caller.is_anonymous:
        caller.require_client()


def listing(
    tx: Transaction,
    caller: Caller,
    window: paging.Window,
    status: str | None = None,
    region_id: int | None = None,
    sender: str | None = None,
) -> paging.Page[Contribution]:
    """Oldest first, as a review queue is worked. Others than admins see only their own."""
    _require_identity(caller)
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
