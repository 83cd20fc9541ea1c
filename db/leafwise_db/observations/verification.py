"""An admin's decision on an observation, taking it back, and passing its photos to the library."""

import io
from dataclasses import dataclass
from typing import Literal

from leafwise.errors import ConflictError, ForbiddenError, InputError
from leafwise_db.access import audited, keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import revisions, species
from leafwise_db.observations import records
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Contribution, Document, Job, Observation
from leafwise_db.state import State, Transaction
from leafwise_db.submissions import identifications, uploads

Status = Literal["unconfirmed", "confirmed", "rejected"]


@dataclass(frozen=True)
class Decision:
    status: Status | None = None
    species: int | str | None = None
    new_species: bool | None = None  # see species.find_or_create
    seen: Status | None = None  # the status that the admin had before them


def change(
    tx: Transaction, caller: Caller, observation_id: str, fields: Document, decision: Decision
) -> Observation:
    """A species from an admin corrects and confirms it; from its owner, it is their new choice."""
    revisions.lock(tx)
    observation = records.get(tx, caller, observation_id)
    is_admin = caller.administers(observation.region_id)
    if decision.status and not is_admin:
        raise ForbiddenError("Only an admin of its region may change its status.")
    if decision.species and not is_admin:
        fields = fields | {"species": decision.species}
    records.edit(tx, caller, observation, fields)
    if is_admin and (decision.status or decision.species):
        _decide(tx, caller, observation, decision)
    return observation


def reviewer(tx: Transaction, observation: Observation) -> str | None:
    if observation.reviewed_at is None:
        return None
    key_id = observation.reviewer_key_id
    return "the command line" if key_id is None else audited.key_name(keys.get(tx, key_id))


def _decide(tx: Transaction, caller: Caller, observation: Observation, decision: Decision) -> None:
    status, species_id = decision.status or "confirmed", None
    if status == "confirmed":
        named = decision.species or observation.species_id or observation.given_name
        species_id = species.find_or_create(tx, named, decision.new_species).id
    elif decision.species:
        raise InputError("A species confirms it. Leave out either that or the status.")
    if (status, species_id) == (observation.status, observation.confirmed_species_id):
        return
    if decision.seen not in (None, observation.status):
        who = reviewer(tx, observation)
        raise ConflictError(
            f"It is {observation.status} now{f', by {who}' if who else ''}. Nothing was changed.",
            "changed_meanwhile",
        )
    records.leave_library(tx, observation, "Its observation was reviewed again.")
    observation.status, observation.confirmed_species_id = status, species_id
    is_open = status == "unconfirmed"
    observation.reviewed_at = None if is_open else now()
    observation.reviewer_key_id = None if is_open else caller.key_id
    tx.flush()


def add_to_library(state: State, caller: Caller, observation_id: str) -> str:
    """Contribute its photos in its owner's name, to be checked like any. Returns that one's id."""
    with state.read() as tx:
        observation = records.get(tx, caller, observation_id)
        if made := _contributed(tx, observation):
            return made

    def record(tx: Transaction, job: Job) -> None:
        current = records.get(tx, caller, observation_id)
        if _contributed(tx, current):
            raise ConflictError("It has just been added.", "changed_meanwhile")
        label = species.get(tx, current.confirmed_species_id or 0)
        place = (identifications.coarse(degrees) for degrees in (current.lat, current.lon))
        job.payload = {
            "hints": [photo["hint"] for photo in current.photos],
            "organs": [photo["organ"] for photo in current.photos],
        }
        tx.add(
            Contribution(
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
        )
        current.contribution_id = job.id

    photos = [io.BytesIO(state.store.get(path)) for path in records.photo_paths(observation)]
    submission = uploads.Submission("check", caller, observation.region_id, photos, {})
    return uploads.accept(state, submission, record).id


def _contributed(tx: Transaction, observation: Observation) -> str | None:
    """The contribution that stands for it. Raises if there is none, and may be none."""
    tx.refresh(observation, with_for_update=True)
    if observation.status != "confirmed":
        raise ConflictError("Confirm the observation first.", "not_confirmed")
    contribution = records.contribution_of(tx, observation)
    if observation.contribution_id and (not contribution or contribution.status == "withdrawn"):
        raise ConflictError(
            "Its photos were withdrawn from the library, and stay out.", "withdrawn"
        )
    return observation.contribution_id
