"""Identifications: where their photos are, reading their results, deleting and expiring them."""

import io
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import IO, Literal

from sqlalchemy import ColumnElement, delete, select

from leafwise.errors import ConflictError, NotFoundError
from leafwise.photos.hint import Hint
from leafwise.photos.organs import Organ, organ_of_each
from leafwise_db import paging
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import species, specimens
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
from leafwise_db.storage import scrubbing, tombstones, trash
from leafwise_db.submissions import uploads

# A tenth of a degree is about 11 km: enough for a region's records, too coarse for a garden.
_COORDINATE_DECIMALS = 1
_BATCH = 200
_DELETED_AT_ONCE = 10_000  # a statement takes only so many values


@dataclass
class Candidate:
    species: Species
    score: float
    similar: list[Specimen]
    known_by: Literal["photos", "name"] = "name"


def folder(identification_id: str) -> str:
    return f"identifications/{identification_id}"


def photo_path(identification_id: str, position: int) -> str:
    return f"{folder(identification_id)}/{position}"


def coarse(degrees: float | None) -> float | None:
    return None if degrees is None else round(degrees, _COORDINATE_DECIMALS)


def hint_for(position: int, hint: Hint | None) -> Document | None:
    return hint.model_dump(mode="json") if hint and hint.photo == position else None


def organs_of(identification: Identification) -> list[Organ]:
    return organ_of_each(
        payloads.Identify.of(identification.job).organs, len(identification.photos)
    )


def leaves_of(identification: Identification) -> list[list[list[list[float]]]]:
    """For each photo, the outlines of its leaves. A result has them if others were not judged."""
    judged = [[photo.outline] if photo.outline else [] for photo in identification.photos]
    return (identification.result or {}).get("leaves") or judged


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
    """Call this before copying its photos. A deletion then waits, and so sees the copy."""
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
        if each.get("known_by", "photos") == "photos":  # as were all results of earlier releases
            candidate.known_by = "photos"
        candidate.similar += [shown[id_] for id_ in each["similar"] if id_ in shown]
    return sorted(merged.values(), key=lambda candidate: candidate.score, reverse=True)


def delete_all(tx: Transaction, *which: ColumnElement[bool]) -> None:
    """The identifications of these jobs, and their refinements."""
    locking = select(Job.id).where(Job.kind == "identify").order_by(Job.id).with_for_update()
    due = list(tx.scalars(locking.where(*which)))
    deleted: list[str] = []
    while due:
        ids, due = due[:_DELETED_AT_ONCE], due[_DELETED_AT_ONCE:]
        # Asked only once they are locked, so that no refinement comes in between.
        refinements = select(Identification.id).where(Identification.refines_id.in_(ids))
        due += set(tx.scalars(locking.where(Job.id.in_(refinements)))).difference(ids, due)
        photos = IdentificationPhoto.identification_id.in_(ids)
        tx.execute(delete(IdentificationPhoto).where(photos))
        tx.execute(delete(Identification).where(Identification.id.in_(ids)))
        requests = delete(Job).where(Job.id.in_(ids)).returning(Job.sender, Job.idempotency_key)
        uploads.remember_requests(tx, tx.execute(requests).all())
        trash.discard(tx, *map(folder, ids), *map(queues.uploads_folder, ids))
        deleted += ids
    tombstones.add(tx, "deleted", deleted)
    scrubbing.clear_after(tx)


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
            identification.result = identification.result | {"leaves": [], "month": None}
        for photo in identification.photos:
            photo.hint = photo.outline = None
        trash.discard(tx, folder(identification.id))
