"""Accepting photos: stage them, then commit the job, and do so once for an idempotency key."""

import hashlib
import io
import json
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, BinaryIO, cast

from sqlalchemy import delete, func, select
from sqlalchemy.exc import IntegrityError

from leafwise.errors import ConflictError, InputError, LeafwiseError, UnavailableError
from leafwise.photos.headers import sniff
from leafwise.photos.limits import Limits
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues, shares
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_db.schema.tables.submissions import DeletedUpload
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash

MAX_PHOTOS = shares.MAX_PHOTOS

_SNIFFING = threading.Lock()
# A phone's system may go on with an upload for days after the app has given up on it.
_DELETIONS_KEPT_FOR = timedelta(days=7)


def staged_path(job_id: str, position: int) -> str:
    return f"{queues.uploads_folder(job_id)}/{position}"


@dataclass(frozen=True)
class Submission:
    kind: str
    caller: Caller
    region_id: int
    photos: Sequence[IO[bytes]]
    # Whatever else makes two requests the same.
    fields: Mapping[str, object]
    idempotency_key: str | None = None

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.kind, self.fields], default=str).encode())
        for photo in self.photos:
            while block := photo.read(1 << 20):
                digest.update(block)
            digest.update(b"%d" % photo.tell())
            photo.seek(0)
        return digest.hexdigest()


def accept(state: State, submission: Submission, record: Callable[[Transaction, Job], None]) -> Job:
    """Store the photos and commit their job, with whatever `record` adds to it."""
    _check_photos(state, submission.photos)
    digest = submission.digest() if submission.idempotency_key else None
    claimant, count = shares.Claimant.of(submission.caller), len(submission.photos)
    with state.read() as tx:
        if earlier := _earlier(tx, submission, digest):
            return earlier
        shares.next_turn(tx, claimant, count)  # to refuse before anything is stored
    state.require_space(sum(map(_size, submission.photos)))
    job_id = queues.new_id()
    try:
        for position, photo in enumerate(submission.photos):
            state.store.put(staged_path(job_id, position), photo)
        with state.write() as tx:
            if submission.idempotency_key:
                refuse_if_deleted(tx, submission.caller, submission.idempotency_key)
            job = queues.add(
                tx,
                submission.kind,
                queues.PHOTOS,
                job_id,
                region_id=submission.region_id,
                idempotency_key=submission.idempotency_key,
                request_digest=digest,
                **shares.take_turn(tx, claimant, count),
            )
            record(tx, job)
    except UnavailableError:
        # The commit may have gone through, so the photos stay; the sweeper removes orphans.
        raise
    except (IntegrityError, LeafwiseError):
        trash.try_delete(state, queues.uploads_folder(job_id))
        with state.read() as tx:
            if earlier := _earlier(tx, submission, digest):
                return earlier
        raise
    return job


def _size(photo: IO[bytes]) -> int:
    size, _ = photo.seek(0, io.SEEK_END), photo.seek(0)
    return size


def _check_photos(state: State, photos: Sequence[IO[bytes]]) -> None:
    if not 1 <= len(photos) <= MAX_PHOTOS:
        raise InputError(
            f"Send 1 to {MAX_PHOTOS} photos of one plant as files; there were {len(photos)}.",
            "too_many_photos" if photos else "no_photo",
        )
    for position, photo in enumerate(photos):
        try:
            check_header(photo, state.settings.limits)
        except InputError as error:
            raise about_photo(error, position, len(photos)) from error


def check_header(photo: IO[bytes], limits: Limits) -> None:
    # One at a time: to open a WebP, AVIF or HEIC photo is to read all of it into memory.
    with _SNIFFING:
        sniff(cast("BinaryIO", photo), limits)


def about_photo(error: InputError, position: int, count: int) -> InputError:
    """The same error, saying which of several photos it is about."""
    which = f"Photo {position + 1} of {count}: " if count > 1 else ""
    told = type(error)(f"{which}{error}", error.code)
    told.photo = position if which else None
    return told


def _earlier(tx: Transaction, submission: Submission, digest: str | None) -> Job | None:
    if submission.idempotency_key is None:
        return None
    job = tx.scalar(
        select(Job).filter_by(
            sender=submission.caller.sender, idempotency_key=submission.idempotency_key
        )
    )
    # An expired identification has no digest any more.
    if job is not None and job.request_digest not in (None, digest):
        raise InputError(
            "This Idempotency-Key was used with another request. Use a new key for each.",
            "idempotency_key_reused",
        )
    return job


def _digest(who: str, idempotency_key: str) -> bytes:
    return hashlib.sha256(ascii((who, idempotency_key)).encode()).digest()


def _locked_digest(tx: Transaction, caller: Caller, idempotency_key: str) -> str:
    """The lock makes an upload and its deletion take turns, so the later one sees the other."""
    digest = _digest(caller.client if caller.has_random_client else caller.sender, idempotency_key)
    if not tx.state.is_sqlite:
        tx.execute(select(func.pg_advisory_xact_lock(int.from_bytes(digest[:8], signed=True))))
    return digest.hex()


def _remember(tx: Transaction, digests: Collection[str]) -> None:
    # A request that names an identification can be repeated for as long as that has its photos.
    retention = timedelta(days=tx.state.settings.photo_retention_days)
    until = now() + max(_DELETIONS_KEPT_FOR, retention)
    insert = tx.upsert(DeletedUpload).on_conflict_do_update(
        index_elements=["digest"], set_={"until": until}
    )
    if digests:
        tx.connection().execute(insert, [{"digest": each, "until": until} for each in digests])


def remember_deletion(tx: Transaction, caller: Caller, idempotency_key: str) -> None:
    """Refuse this upload should it still arrive. Its sender has deleted it without knowing."""
    _remember(tx, [_locked_digest(tx, caller, idempotency_key)])


def remember_requests(tx: Transaction, made_by: Iterable[tuple[str | None, str | None]]) -> None:
    """Refuse a repeat of the requests, by sender and idempotency key, whose work is deleted."""
    _remember(tx, {_digest(sender, key).hex() for sender, key in made_by if sender and key})


def refuse_if_deleted(tx: Transaction, caller: Caller, idempotency_key: str) -> None:
    digests = [_digest(sender, idempotency_key).hex() for sender in keys.senders_of(tx, caller)]
    digests.append(_locked_digest(tx, caller, idempotency_key))
    if tx.scalar(select(DeletedUpload.digest).where(DeletedUpload.digest.in_(digests)).limit(1)):
        raise ConflictError(
            "What this request made has been deleted, so it was not kept. To send it after all, "
            "use a new Idempotency-Key.",
            "upload_deleted",
        )


def forget_old_deletions(tx: Transaction) -> None:
    tx.execute(delete(DeletedUpload).where(DeletedUpload.until < now()))
