"""Recording a tree, changing, confirming and withdrawing the record, and exporting records."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from leafwise.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from leafwise.names import parse_name
from leafwise_db.access import audit_log, keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import revisions, species
from leafwise_db.observations import published, records, search, sensitive
from leafwise_db.operations import reviews
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Contribution, Document, Job, Observation
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash
from leafwise_db.submissions import contributions, identifications, uploads
from leafwise_db.trees import records as trees
from leafwise_db.trees import visits

# Photos whose row has not been committed by then are those of a process that died.
_ORPHANED_AFTER = timedelta(hours=1)
_TITLES = {
    "confirmed": "Confirm an observation",
    "rejected": "Reject an observation",
    "unconfirmed": "Undo the review of an observation",
    None: "Change an observation",
}


@dataclass(frozen=True)
class Decision:
    status: records.Status | None = None
    species: int | str | None = None
    new_species: bool | None = None  # see species.find_or_create
    seen: str | None = None  # the version, or only the status, that the admin had before them
    as_recorded: bool = False  # takes back an admin's name
    sensitive: bool | None = None


def record(
    state: State,
    caller: Caller,
    identification_id: str,
    sighting: records.Sighting,
    idempotency_key: str | None = None,
) -> str:
    """Returns its id. The very same request again, even without a key, adds no other."""
    # A request that says none of these has the digest that release 0.3 gave it, so a phone can
    # still repeat one from before an upgrade.
    said = {
        name: value
        for name, value in asdict(sighting).items()
        if name not in trees.MEASURED or value != getattr(records.Sighting, name)
    }
    asked = json.dumps([identification_id, said], default=str)
    digest = hashlib.sha256(asked.encode()).hexdigest()
    once = idempotency_key or digest
    with state.read() as tx:
        if earlier := _earlier(tx, caller, once, digest):
            return earlier
        identification = identifications.get(tx, caller, identification_id)
    photos = [photo.read() for photo in identifications.stored_photos(state, identification)]
    state.require_space(sum(map(len, photos)))
    observation = Observation(
        id=queues.new_id(),
        key_id=caller.key_id,
        sender=caller.sender,
        idempotency_key=once,
        request_digest=digest,
    )
    with state.write() as tx:
        trash.discard_later(tx, records.folder(observation.id), _ORPHANED_AFTER)
    for position, photo in enumerate(photos):
        state.store.put(records.photo_path(observation.id, position), photo)
    try:
        with state.write() as tx:
            # Under the lock, a merge, an erasure or the removal of a region cannot miss it.
            revisions.lock(tx)
            if idempotency_key:
                uploads.refuse_if_deleted(tx, caller, idempotency_key)
            identification = identifications.get(tx, caller, identification_id)
            records.fill(tx, observation, identification, photos, sighting)
            caller.require_region(observation.region_id)
            tx.add(observation)
            visits.arrive(tx, observation)
            trash.keep(tx, records.folder(observation.id))
    except (IntegrityError, InputError, NotFoundError, ForbiddenError, ConflictError):
        trash.try_delete(state, records.folder(observation.id))
        with state.read() as tx:
            if earlier := _earlier(tx, caller, once, digest):
                return earlier
        raise
    return observation.id


def _earlier(tx: Transaction, caller: Caller, once: str, digest: str) -> str | None:
    own = Observation.sender.in_(keys.senders_of(tx, caller))
    earlier = tx.scalar(select(Observation).where(own).filter_by(idempotency_key=once))
    if earlier and earlier.request_digest != digest:
        raise InputError(
            "This Idempotency-Key was used with another request. Use a new key for each.",
            "idempotency_key_reused",
        )
    return earlier.id if earlier else None


def change(
    tx: Transaction, caller: Caller, observation_id: str, fields: Document, decision: Decision
) -> Observation:
    """A species from an admin corrects it, and confirms it unless another status is given.

    From its owner, a species is their new choice.
    """
    revisions.lock(tx)
    observation = records.get(tx, caller, observation_id)
    is_admin = caller.administers(observation.region_id)
    if (decision.status or decision.sensitive is not None) and not is_admin:
        raise ForbiddenError("Only an admin of its region may change `status` or `sensitive`.")
    if decision.species and not is_admin:
        fields = fields | {"species": decision.species}
    rows = (observation, records.contribution_of(tx, observation))
    is_stale = decision.seen not in (None, observation.status, records.version(observation))
    # A confirmation that names neither a species nor a version cannot have meant a later name.
    is_blind = not decision.species and decision.seen != records.version(observation)
    if decision.status == "confirmed" and is_blind and observation.is_renamed:
        raise ConflictError(
            f"Its owner has changed the name to {records.name_of(tx, observation)}. Nothing was "
            "changed. To confirm that, name the species.",
            "changed_meanwhile",
        )
    detail = {"fields": sorted(fields), "sensitive": decision.sensitive}
    tree = trees.visited_by(tx, observation)
    with (
        audit_log.entry(tx, caller, _TITLES[decision.status], *rows, tree, **detail) as created,
        visits.following(tx, observation, created),
    ):
        was_confirmed = observation.status == "confirmed"
        is_altered = records.edit(tx, caller, observation, fields)
        if is_admin and (decision.status or decision.species):
            _decide(tx, caller, observation, decision, is_stale=is_stale)
        elif is_altered and not is_admin and observation.status == "confirmed":
            _decide(tx, caller, observation, Decision("unconfirmed"), is_stale=False)
        if decision.sensitive is not None:
            _mark(tx, observation, sensitive_now=decision.sensitive, is_stale=is_stale)
        if was_confirmed or observation.status == "confirmed":
            revisions.advance(tx)  # it is among its region's counts
    return observation


def _changed_meanwhile(tx: Transaction, observation: Observation) -> ConflictError:
    who, name = keys.reviewer(tx, observation), records.name_of(tx, observation)
    return ConflictError(
        f"It has changed meanwhile. It is {observation.status}{name and f' as {name}'}"
        f"{f', by {who}' if who else ''}. Nothing was changed.",
        "changed_meanwhile",
    )


def _mark(
    tx: Transaction, observation: Observation, *, sensitive_now: bool, is_stale: bool
) -> None:
    if is_stale:
        raise _changed_meanwhile(tx, observation)
    if not sensitive_now and sensitive.Lists(tx).why(observation) == "listed":
        raise ConflictError(
            "Its species is on a list of sensitive species. Correct its name, or change the list.",
            "listed_as_sensitive",
        )
    observation.stays_sensitive, observation.is_cleared = sensitive_now, not sensitive_now
    revisions.advance(tx)  # offline packs may have to drop its picture


def _decide(
    tx: Transaction, caller: Caller, observation: Observation, decision: Decision, *, is_stale: bool
) -> None:
    status, species_id = decision.status or "confirmed", _admins_name(tx, observation, decision)
    if (status, species_id) == (observation.status, observation.confirmed_species_id):
        return
    if is_stale:
        raise _changed_meanwhile(tx, observation)
    if (species_id or observation.owners_species_id) != observation.species_id:
        records.remember_names(tx, observation)
    if status == "confirmed":
        observation.is_renamed = False
    observation.status, observation.confirmed_species_id = status, species_id
    is_open = status == "unconfirmed"
    observation.reviewed_at = None if is_open else now()
    observation.reviewer_key_id = None if is_open else caller.key_id
    if contribution := records.contribution_of(tx, observation):
        (_bring_back if status == "confirmed" else _set_aside)(tx, observation, contribution)
    tx.flush()


def _admins_name(tx: Transaction, observation: Observation, decision: Decision) -> int | None:
    """The species that it is confirmed as. With another status: its correction, if it has one."""
    named = decision.species or observation.species_id or observation.given_name
    if decision.status in (None, "confirmed"):
        tree = trees.visited_by(tx, observation)
        named = named or (tree and tree.species_id) or ""
        if not named and observation.state == "gone":
            return None
        if not named:
            raise InputError("It has no name yet. Give the species to confirm.", "no_species")
        return species.find_or_create(tx, named, decision.new_species).id
    if decision.as_recorded or not named:
        return None
    if isinstance(named, str) and parse_name(named).key == observation.given_key:
        return None
    species_id = species.require(tx, named).id
    return None if species_id == observation.owners_species_id else species_id


def _set_aside(tx: Transaction, observation: Observation, contribution: Contribution) -> None:
    """Its photos leave the library as rejected ones do, so for a week they can come back."""
    reason = contributions.REJECTIONS["unconfirmed"]
    if contribution.status == "checking":
        records.leave_library(tx, observation, reason)
    elif contribution.status in contributions.OPEN:
        observation.set_aside_as = contribution.status
        reviews.reject(tx, contribution, reason)


def _bring_back(tx: Transaction, observation: Observation, contribution: Contribution) -> None:
    """Its photos are as far into the library as they were, under the confirmed name."""
    status = contribution.status
    if observation.set_aside_as and status == "rejected":
        if reviews.why_final(tx, contribution):
            records.leave_library(tx, observation, "Its observation was reviewed again.")
            return
        status = observation.set_aside_as
        reviews.reopen(tx, contribution)
    observation.set_aside_as = None
    label = species.get(tx, observation.confirmed_species_id or 0)
    contribution.species_name, contribution.species_id = label.scientific_name, label.id
    if status == "accepted":
        contributions.accept(tx, contribution)


def add_to_library(state: State, caller: Caller, observation_id: str) -> str:
    """Contribute its photos in its owner's name, to be checked like any. Returns that one's id."""
    with state.read() as tx:
        observation = records.get(tx, caller, observation_id)
        if made := _contributed(tx, observation):
            return made

    def record(tx: Transaction, job: Job) -> None:
        # Under the lock, an erasure or a withdrawal is either over or yet to see the contribution.
        revisions.lock(tx)
        current = records.get(tx, caller, observation_id)
        if _contributed(tx, current) or current.region_id != job.region_id:
            raise ConflictError("It has just been added, or moved.", "changed_meanwhile")
        label = species.get(tx, current.confirmed_species_id or 0)
        place = (identifications.coarse(degrees) for degrees in (current.lat, current.lon))
        payloads.CheckContribution(
            hints=[photo["hint"] for photo in current.photos],
            organs=[photo["organ"] for photo in current.photos],
        ).save(job)
        contribution = Contribution(
            id=job.id,
            key_id=current.key_id,
            sender=current.sender,
            trusted=True,
            region_id=current.region_id,
            species_name=label.scientific_name,
            species_id=label.id,
            provenance={
                "credit": current.credit,
                "licence": current.licence,
                "locality": ", ".join(map(str, place)),
            },
        )
        tx.add(contribution)
        current.contribution_id = job.id
        title = "Add an observation's photos to the library"
        audit_log.record(tx, caller, title, contribution, contribution=job.id)

    photos = [io.BytesIO(state.store.get(path)) for path in records.photo_paths(observation)]
    submission = uploads.Submission("check", caller, observation.region_id, photos, {})
    return uploads.accept(state, submission, record).id


def _contributed(tx: Transaction, observation: Observation) -> str | None:
    """The id of the contribution that was made of it, if any. Raises if none may be made."""
    if observation.status != "confirmed":
        raise ConflictError("Confirm the observation first.", "not_confirmed")
    if observation.state == "gone":
        raise ConflictError("Its photos are of a place where the tree is gone.", "tree_gone")
    contribution = records.contribution_of(tx, observation)
    if observation.contribution_id and (not contribution or contribution.status == "withdrawn"):
        raise ConflictError(
            "Its photos were withdrawn from the library, and stay out.", "withdrawn"
        )
    return observation.contribution_id


def remove_from_library(tx: Transaction, caller: Caller, observation_id: str) -> None:
    """Take back `add_to_library`. The photos stay with the observation, and can be added again."""
    revisions.lock(tx)
    observation = records.get(tx, caller, observation_id)
    rows = (observation, records.contribution_of(tx, observation))
    with audit_log.entry(tx, caller, "Take an observation's photos out of the library", *rows):
        records.leave_library(tx, observation, "An admin took its photos out of the library.")


def withdraw(tx: Transaction, caller: Caller, observation_id: str) -> None:
    revisions.lock(tx)
    observation = records.get(tx, caller, observation_id)
    rows = (observation, records.contribution_of(tx, observation))
    with (
        audit_log.entry(tx, caller, "Withdraw an observation", *rows),
        visits.deleting(tx, Observation.id == observation.id),
    ):
        records.withdraw(tx, observation)


def export(
    tx: Transaction, caller: Caller, wanted: search.Filter, format_: str, slug: str | None
) -> published.Export:
    """The observations as they may be published. They are read after the transaction has ended."""
    audit_log.record(tx, caller, "Export observations", format=format_, region=slug)
    return published.Export(tx, wanted)
