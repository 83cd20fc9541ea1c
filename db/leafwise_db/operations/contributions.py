"""Contributing labelled photos, and withdrawing them. `reviews` has the decisions of admins."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import IO

from sqlalchemy import ColumnElement, select

from leafwise.errors import ConflictError, ForbiddenError
from leafwise.names import parse_name
from leafwise.photos.hint import Hint
from leafwise.photos.organs import organ_of_each
from leafwise_db.access import audit_log, keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads
from leafwise_db.library import revisions, species
from leafwise_db.operations.identifications import Question
from leafwise_db.schema.tables import Contribution, Document, Job, Specimen
from leafwise_db.state import State, Transaction
from leafwise_db.storage import scrubbing
from leafwise_db.submissions import contributions, identifications, uploads


@dataclass(frozen=True)
class Label:
    species: int | str
    credit: str = ""
    licence: str = ""


def submit(
    state: State,
    caller: Caller,
    photos: Sequence[IO[bytes]],
    label: Label,
    place: Question,
    hint: Hint | None = None,
    idempotency_key: str | None = None,
) -> Job:
    with state.read() as tx:
        region_id = place.region_for(tx, caller)
    hints = [identifications.hint_for(position, hint) for position in range(len(photos))]
    fields = {**asdict(label), **asdict(place), "hints": hints}
    organs = organ_of_each(place.organs, max(len(photos), 1))
    submission = uploads.Submission("check", caller, region_id, photos, fields, idempotency_key)
    return _store(state, submission, label, hints, organs, (place.lat, place.lon))


def confirm(state: State, caller: Caller, identification_id: str, label: Label) -> str:
    """Contribute an identification's photos. Confirming it again changes the credit and licence."""
    with state.write() as tx:
        revisions.lock(tx)
        identification = identifications.get(tx, caller, identification_id)
        if identification.result and identification.result["verdict"] == "no_leaf":
            raise ConflictError(
                "No plant was found in these photos, so they cannot be contributed. If they show "
                "a leaf, mark it and confirm that answer.",
                "no_leaf",
            )
        made = select(Contribution).filter_by(identification_id=identification.id)
        earlier = tx.scalars(made).all()
        if standing := next((each for each in earlier if each.status in contributions.OPEN), None):
            with audit_log.entry(tx, caller, "Change a contribution's credit or licence", standing):
                _amend(tx, standing, label)
            return standing.id
    photos = identifications.stored_photos(state, identification)
    # With this idempotency key, two confirmations at the same moment make one contribution.
    once = f"confirm {identification.id} {len(earlier)}"
    region_id = identification.job.region_id
    submission = uploads.Submission("check", caller, region_id, photos, asdict(label), once)
    hints = [photo.hint for photo in identification.photos]
    position = (identification.lat, identification.lon)
    organs = identifications.organs_of(identification)
    return _store(state, submission, label, hints, organs, position, identification.id).id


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
    for leaf in contributions.pictured(tx, contribution.id):
        revisions.change(tx, Specimen.id == leaf.id, provenance=leaf.provenance | terms)
    scrubbing.clear_after(tx)
    # The credit is public, so new text needs a new review. Removing text does not.
    if contribution.status == "accepted" and not contribution.trusted and any(changed):
        own = Specimen.contribution_id == contribution.id
        revisions.request_refit(tx, revisions.change(tx, own, stage="pending"))
        contribution.reviewed_at = contribution.reviewer_key_id = None
        contributions.await_review(contribution)


def _store(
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
        payloads.CheckContribution(organs, hints).save(job)
        contribution = Contribution(
            id=job.id,
            key_id=caller.key_id,
            sender=caller.sender,
            trusted=caller.role not in keys.PUBLIC_ROLES,
            region_id=job.region_id,
            identification_id=identification_id,
            species_name=name,
            species_id=species_id,
            provenance=provenance,
        )
        tx.add(contribution)
        detail = {"contribution": job.id, "species": label.species}
        audit_log.record(tx, caller, "Contribute photos", contribution, **detail)

    return uploads.accept(state, submission, record)


def withdraw(tx: Transaction, caller: Caller, contribution_id: str) -> Contribution:
    revisions.lock(tx)
    contribution = contributions.get(tx, caller, contribution_id)
    with audit_log.entry(tx, caller, "Withdraw a contribution", contribution):
        _withdraw(tx, caller, Contribution.id == contribution.id)
    return contribution


def withdraw_all(
    tx: Transaction, caller: Caller, sender: str | None = None, key_id: int | None = None
) -> int:
    """Withdraw all from one sender or one key; by default the caller's own. Returns how many."""
    caller.require_identity()
    if (sender or key_id) and caller.role != "admin":
        raise ForbiddenError("Only an admin may withdraw the contributions of others.")
    revisions.lock(tx)
    has_photos = Contribution.status.in_(contributions.OPEN) | Contribution.kept_until.is_not(None)
    query = select(Contribution).where(has_photos).order_by(Contribution.created_at)
    if key_id:
        query = query.filter_by(key_id=key_id)
    if sender or not key_id:
        senders = [sender] if sender else keys.senders_of(tx, caller)
        query = query.where(Contribution.sender.in_(senders))
    if caller.region_ids is not None:
        query = query.where(Contribution.region_id.in_(caller.region_ids))
    found = tx.scalars(query).all()
    if not key_id and any(map(contributions.is_anonymous, found)):
        raise ConflictError(
            "These came without a client id, so they may be from many people. Withdraw them one "
            "by one, or give the API both `sender` and `key_id`.",
            "anonymous_sender",
        )
    # The sender is not logged: if it has sent nothing else, no erasure would find the entry.
    title, rows = "Withdraw all contributions of a sender or a key", audit_log.first_rows(tx, query)
    with audit_log.entry(tx, caller, title, *rows, key_id=key_id):
        _withdraw(tx, caller, Contribution.id.in_(query.with_only_columns(Contribution.id)))
    return len(found)


def _withdraw(tx: Transaction, caller: Caller, which: ColumnElement[bool]) -> None:
    standing = which & (Contribution.status != "withdrawn")
    if tx.scalar(select(Contribution.id).where(standing).limit(1)):
        own = Contribution.sender.in_(keys.senders_of(tx, caller))
        contributions.close_all(tx, standing & own, "withdrawn", "Withdrawn by its sender.")
        contributions.close_all(tx, standing & ~own, "withdrawn", "Withdrawn by an admin.")
        scrubbing.rewrite_later(tx)
