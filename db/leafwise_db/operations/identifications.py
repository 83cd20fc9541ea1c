"""Asking for an identification, refining it and deleting it. These are private, so not logged."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import IO

from leafwise.photos.hint import Hint
from leafwise.photos.organs import organ_of_each
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads
from leafwise_db.library import regions
from leafwise_db.schema.tables import Identification, IdentificationPhoto, Job
from leafwise_db.state import State, Transaction
from leafwise_db.submissions import identifications, uploads


@dataclass(frozen=True)
class Question:
    top_k: int = 5
    lang: str = "en"
    region: str | None = None
    lat: float | None = None
    lon: float | None = None
    organs: Sequence[str] = ()  # one for all photos, or one for each

    def region_for(self, tx: Transaction, caller: Caller) -> int:
        return regions.for_photo(tx, self.region, self.lat, self.lon, caller.default_region_id)


def submit(
    state: State,
    caller: Caller,
    photos: Sequence[IO[bytes]],
    question: Question,
    hint: Hint | None = None,
    idempotency_key: str | None = None,
) -> Job:
    with state.read() as tx:
        region_id = question.region_for(tx, caller)
    organs = organ_of_each(question.organs, max(len(photos), 1))

    def record(tx: Transaction, job: Job) -> None:
        payloads.Identify(organs).save(job)
        tx.add(
            Identification(
                id=job.id,
                top_k=question.top_k,
                lang=question.lang,
                lat=identifications.coarse(question.lat),
                lon=identifications.coarse(question.lon),
                photos=[
                    IdentificationPhoto(
                        position=position, hint=identifications.hint_for(position, hint)
                    )
                    for position in range(len(photos))
                ],
            )
        )

    fields = {**asdict(question), "hint": hint}
    submission = uploads.Submission("identify", caller, region_id, photos, fields, idempotency_key)
    return uploads.accept(state, submission, record)


def refine(
    state: State, caller: Caller, old: Identification, hint: Hint, idempotency_key: str | None
) -> Job:
    """Ask again with a hint. The new identification has its own copy of the photos."""

    def record(tx: Transaction, job: Job) -> None:
        identifications.require_undeleted(tx, old.id)
        payloads.Identify(identifications.organs_of(old)).save(job)
        photos = [
            IdentificationPhoto(
                position=photo.position,
                hint=identifications.hint_for(photo.position, hint) or photo.hint,
                width=photo.width,
                height=photo.height,
            )
            for photo in old.photos
        ]
        tx.add(
            Identification(
                id=job.id,
                refines_id=old.id,
                original_id=old.original_id or old.id,
                top_k=old.top_k,
                lang=old.lang,
                lat=old.lat,
                lon=old.lon,
                photos=photos,
            )
        )

    fields = {"refines": old.id, "hint": hint}
    copies = identifications.stored_photos(state, old)
    submission = uploads.Submission(
        "identify", caller, old.job.region_id, copies, fields, idempotency_key
    )
    return uploads.accept(state, submission, record)


def delete(tx: Transaction, caller: Caller, identification_id: str) -> None:
    """With its refinements. A contribution made of it has its own copy of the photos."""
    identifications.delete_all(tx, Job.id == identifications.get(tx, caller, identification_id).id)


def delete_upload(tx: Transaction, caller: Caller, idempotency_key: str) -> None:
    """For a sender who never got the reply: delete it if it came, and refuse it if it comes."""
    uploads.remember_deletion(tx, caller, idempotency_key)
    senders = keys.senders_of(tx, caller) + keys.senders_apart(tx, caller)
    identifications.delete_all(tx, Job.sender.in_(senders), Job.idempotency_key == idempotency_key)
