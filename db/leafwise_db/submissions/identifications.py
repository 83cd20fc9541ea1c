"""Identifications: submitting, refining, recording the answer, deleting and expiring."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import IO

from sqlalchemy import select

from leafwise.errors import ConflictError, NotFoundError
from leafwise.hint import Hint
from leafwise.organs import Organ, organ_of_each
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues
from leafwise_db.library import regions, species, specimens
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import (
    Document,
    Identification,
    IdentificationPhoto,
    Job,
    Species,
    Specimen,
)
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash
from leafwise_db.submissions import uploads

# A tenth of a degree is about 11 km: enough for a region's records, too coarse for a garden.
_COORDINATE_DECIMALS = 1
_EXPIRY_BATCH = 200


@dataclass(frozen=True)
class Question:
    top_k: int = 5
    lang: str = "en"
    region: str | None = None
    lat: float | None = None
    lon: float | None = None
    organs: Sequence[str] = ()  # one for all photos, or one for each


@dataclass
class Candidate:
    species: Species
    score: float
    similar: list[Specimen]


def folder(identification_id: str) -> str:
    return f"identifications/{identification_id}"


def photo_path(identification_id: str, position: int) -> str:
    return f"{folder(identification_id)}/{position}"


def coarse(degrees: float | None) -> float | None:
    return None if degrees is None else round(degrees, _COORDINATE_DECIMALS)


def hint_for(position: int, hint: Hint | None) -> Document | None:
    return hint.model_dump(mode="json") if hint and hint.photo == position else None


def organs_of(identification: Identification) -> list[Organ]:
    return organ_of_each(identification.job.payload.get("organs"), len(identification.photos))


def leaves_of(identification: Identification) -> list[list[list[list[float]]]]:
    """For each photo, the outlines of its leaves. Leafwise 0.1 stored only the one it judged."""
    judged = [[photo.outline] if photo.outline else [] for photo in identification.photos]
    return (identification.result or {}).get("leaves") or judged


def submit(
    state: State,
    caller: Caller,
    photos: Sequence[IO[bytes]],
    question: Question,
    hint: Hint | None = None,
    idempotency_key: str | None = None,
) -> Job:
    with state.read() as tx:
        region_id = regions.resolve(tx, question.region, question.lat, question.lon)
    organs = organ_of_each(question.organs, max(len(photos), 1))

    def record(tx: Transaction, job: Job) -> None:
        job.payload = job.payload | {"organs": organs}
        tx.add(
            Identification(
                id=job.id,
                top_k=question.top_k,
                lang=question.lang,
                lat=coarse(question.lat),
                lon=coarse(question.lon),
                photos=[
                    IdentificationPhoto(position=position, hint=hint_for(position, hint))
                    for position in range(len(photos))
                ],
            )
        )

    fields = {**asdict(question), "hint": hint}
    if not question.organs:  # so that a repeat of a request to Leafwise 0.1 is known for one
        del fields["organs"]
    submission = uploads.Submission("identify", caller, region_id, photos, fields, idempotency_key)
    return uploads.accept(state, submission, record)


def refine(
    state: State, caller: Caller, old: Identification, hint: Hint, idempotency_key: str | None
) -> Job:
    """Ask again with a hint. The new identification has its own copy of the photos."""

    def record(tx: Transaction, job: Job) -> None:
        job.payload = job.payload | {"organs": organs_of(old)}
        photos = [
            IdentificationPhoto(
                position=photo.position,
                hint=hint_for(photo.position, hint) or photo.hint,
                width=photo.width,
                height=photo.height,
            )
            for photo in old.photos
        ]
        tx.add(
            Identification(
                id=job.id, top_k=old.top_k, lang=old.lang, lat=old.lat, lon=old.lon, photos=photos
            )
        )

    fields = {"refines": old.id, "hint": hint}
    copies = stored_photos(state, old)
    submission = uploads.Submission(
        "identify", caller, old.job.region_id, copies, fields, idempotency_key
    )
    return uploads.accept(state, submission, record)


def stored_photos(state: State, identification: Identification) -> list[IO[bytes]]:
    if identification.job.state != "done":
        raise ConflictError(
            "The identification has no result. Wait until it is done, or send the photo again.",
            "not_done",
        )
    if identification.expired:
        raise ConflictError("The photo has expired. Send it again.", "photo_expired")
    paths = (photo_path(identification.id, photo.position) for photo in identification.photos)
    return [io.BytesIO(state.store.get(path)) for path in paths]


def get(tx: Transaction, caller: Caller, identification_id: str) -> Identification:
    """Only its sender may know that an identification exists."""
    identification = tx.get(Identification, identification_id)
    if identification is None or identification.job.sender != caller.sender:
        raise NotFoundError(
            "There is no such identification. Ask with the key and client id that sent it."
        )
    return identification


def candidates(tx: Transaction, result: Document) -> list[Candidate]:
    """A result is stored with ids. These are its species and leaves as they are now, best first."""
    stored = result["results"]
    wanted = select(Species).where(Species.id.in_([each["species"] for each in stored]))
    named = {each.id: species.get(tx, each.id) for each in tx.scalars(wanted).all()}
    shown = specimens.shown(tx, [id_ for each in stored for id_ in each["similar"]])
    # Two of them may have been merged since.
    merged: dict[int, Candidate] = {}
    for each in stored:
        current = named[each["species"]]
        candidate = merged.setdefault(current.id, Candidate(current, 0.0, []))
        candidate.score = min(1.0, candidate.score + each["score"])
        candidate.similar += [shown[id_] for id_ in each["similar"] if id_ in shown]
    return sorted(merged.values(), key=lambda candidate: candidate.score, reverse=True)


def delete(tx: Transaction, caller: Caller, identification_id: str) -> None:
    tx.get(Job, identification_id, with_for_update=True)
    identification = get(tx, caller, identification_id)
    tx.delete(identification)
    tx.delete(identification.job)
    trash.discard(tx, folder(identification.id))
    trash.discard(tx, queues.uploads_folder(identification.id))


def expire(tx: Transaction) -> None:
    """Delete photos and places past their time. Results stay; contributions have own copies."""
    oldest = now() - timedelta(days=tx.state.settings.photo_retention_days)
    due = select(Identification).where(
        Identification.expired.is_(False),
        Identification.created_at < oldest,
        Identification.job.has(Job.state.in_(queues.FINAL)),
    )
    for identification in tx.scalars(due.limit(_EXPIRY_BATCH)).unique().all():
        identification.expired, identification.lat, identification.lon = True, None, None
        trash.discard(tx, folder(identification.id))
