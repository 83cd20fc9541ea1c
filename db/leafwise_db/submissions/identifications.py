"""Identifications: submitting, refining, recording the answer, deleting and expiring."""

import io
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import IO

from sqlalchemy import ColumnElement, select, sql

from leafwise.errors import ConflictError, NotFoundError
from leafwise.photos.hint import Hint
from leafwise.photos.organs import Organ, organ_of_each
from leafwise_db import paging
from leafwise_db.access import keys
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
from leafwise_db.storage import remnants, trash
from leafwise_db.submissions import deleted_uploads, uploads

# A tenth of a degree is about 11 km: enough for a region's records, too coarse for a garden.
_COORDINATE_DECIMALS = 1
_BATCH = 200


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
    """For each photo, the outlines of its leaves. A result has them if others were not judged."""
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
        region_id = question.region_for(tx, caller)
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
        require_undeleted(tx, old.id)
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


def require_undeleted(tx: Transaction, identification_id: str) -> None:
    """For whatever copies its photos. A deletion either comes first, or waits and sees the copy."""
    if tx.get(Job, identification_id, with_for_update={"read": True}) is None:
        raise NotFoundError("The identification has just been deleted.")


def get(tx: Transaction, caller: Caller, identification_id: str) -> Identification:
    """Only its sender may know that an identification exists."""
    identification = tx.get(Identification, identification_id)
    sender = identification.job.sender if identification else None
    if identification is None or not keys.owns(tx, caller, sender):
        raise keys.not_found(tx, caller, "identification", sender)
    return identification


def history(
    tx: Transaction, senders: Collection[str], window: paging.Window
) -> paging.Page[Identification]:
    """Newest first."""
    query = select(Job).where(Job.sender.in_(senders), Job.kind == "identify")
    jobs = paging.page(tx, query, window, Job.created_at, Job.id, descending=True)
    ids = [job.id for job in jobs.rows]
    rows = tx.scalars(select(Identification).where(Identification.id.in_(ids))).unique()
    found = {each.id: each for each in rows}
    return paging.Page([found[id_] for id_ in ids if id_ in found], jobs.next_cursor)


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
    """With its refinements. A contribution made of it has its own copy of the photos."""
    delete_all(tx, Job.id == get(tx, caller, identification_id).id)


def delete_upload(tx: Transaction, caller: Caller, idempotency_key: str) -> None:
    """For a sender who never got the reply: delete it if it came, and refuse it if it comes."""
    deleted_uploads.remember(tx, caller, idempotency_key)
    senders = keys.senders_of(tx, caller) + keys.senders_apart(tx, caller)
    delete_all(tx, Job.sender.in_(senders), Job.idempotency_key == idempotency_key)


def delete_all(tx: Transaction, *which: ColumnElement[bool]) -> None:
    """The identifications of these jobs, and their refinements."""
    locking = select(Job.id).where(Job.kind == "identify").order_by(Job.id).with_for_update()
    due = list(tx.scalars(locking.where(*which)))
    while due:
        ids, due = due[:_BATCH], due[_BATCH:]
        # Asked only once they are locked, so that no refinement comes in between.
        refinements = select(Identification.id).where(Identification.refines_id.in_(ids))
        due += set(tx.scalars(locking.where(Job.id.in_(refinements)))).difference(ids, due)
        photos = IdentificationPhoto.identification_id.in_(ids)
        tx.execute(sql.delete(IdentificationPhoto).where(photos))
        tx.execute(sql.delete(Identification).where(Identification.id.in_(ids)))
        tx.execute(sql.delete(Job).where(Job.id.in_(ids)))
        for id_ in ids:
            trash.discard(tx, folder(id_))
            trash.discard(tx, queues.uploads_folder(id_))
    remnants.clear_after(tx)


def expires_at(tx: Transaction, identification: Identification) -> datetime | None:
    if identification.expired:
        return None
    return identification.created_at + timedelta(days=tx.state.settings.photo_retention_days)


def expire(tx: Transaction) -> None:
    """Of those past their time, delete all that comes from the photo or the place but the answer.

    Contributions have their own copies.
    """
    oldest = now() - timedelta(days=tx.state.settings.photo_retention_days)
    due = (
        select(Job.id)
        .join(Identification)
        .where(
            Identification.expired.is_(False),
            Identification.created_at < oldest,
            Job.state.in_(queues.FINAL),
        )
    )
    ids = tx.scalars(due.limit(_BATCH).with_for_update(of=Job, skip_locked=True)).all()
    for identification in (tx.get_one(Identification, id_) for id_ in ids):
        identification.expired, identification.lat, identification.lon = True, None, None
        identification.job.request_digest = None
        if identification.result:
            identification.result = identification.result | {"leaves": []}
        for photo in identification.photos:
            photo.hint = photo.outline = None
        trash.discard(tx, folder(identification.id))
