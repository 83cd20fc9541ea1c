"""Naming the plant in one to five photos."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Row, bindparam, select, update

from leafwise.errors import ConflictError, InputError, NotFoundError
from leafwise.imaging import Photo, encode_working, read_photo
from leafwise.imaging.capture import Capture, read_capture
from leafwise.models.networks.session import on_all_cores
from leafwise.photos.hint import Hint
from leafwise.photos.organs import organ_of_each
from leafwise_db.jobs import leases, payloads, tallies
from leafwise_db.library import models, name_vectors
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Document, Identification, IdentificationPhoto, Job
from leafwise_db.state import State
from leafwise_db.storage import trash
from leafwise_db.submissions import identifications, uploads
from leafwise_worker.context import Context
from leafwise_worker.search.searchers import Searcher

_JPEG = b"\xff\xd8"
_TINY_PIXELS = 200_000
# A photo that is taken up this soon met no backlog, so other cores are likely to be idle.
_AT_ONCE_SECONDS = 0.1

# Built once and run without the ORM, for these run with every photo.
_ASKED = (
    select(
        Identification.top_k,
        Identification.refines_id,
        IdentificationPhoto.position,
        IdentificationPhoto.hint,
        IdentificationPhoto.width,
        IdentificationPhoto.height,
    )
    .join(Identification.photos)
    .where(Identification.id == bindparam("job"))
    .order_by(IdentificationPhoto.position)
)
_RECORD_RESULT = update(Identification).where(Identification.id == bindparam("job"))
_RECORD_PHOTO = update(IdentificationPhoto).where(
    IdentificationPhoto.identification_id == bindparam("job"),
    IdentificationPhoto.position == bindparam("at"),
)


@dataclass(frozen=True)
class Outcome:
    result: Document
    outlines: list[list[list[float]]]  # of the leaf in each photo; empty where none was traced
    leaves: list[list[list[list[float]]]]  # the outlines of all that were traced in each


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def decode(context: Context, sources: Sequence[bytes | Path]) -> list[Photo]:
    photos = []
    for position, source in enumerate(sources):
        try:
            photos.append(read_photo(source, context.state.settings.limits))
        except InputError as error:
            raise uploads.about_photo(error, position, len(sources)) from error
    return photos


def month_of(captures: Iterable[Capture], otherwise: datetime) -> int:
    return next((each.taken_at for each in captures if each.taken_at), otherwise).month


def hint_from(stored: Document | None) -> Hint | None:
    return Hint.model_validate(stored) if stored else None


def identify(
    context: Context,
    photos: Sequence[Photo],
    hints: Sequence[Hint | None],
    organs: Sequence[str],
    region_id: int,
    top_k: int,
    month: int,
    stopwatch: Stopwatch | None = None,
    between_photos: Callable[[], None] = lambda: None,
) -> Outcome:
    """The one way from photos to an answer, for a job and for the command line."""
    stopwatch = stopwatch or Stopwatch()
    with stopwatch.timing("index"):
        searcher = context.searchers.get(region_id)
    _require_answerable(context, searcher)
    recogniser = context.searchers.recogniser(searcher)
    looks = []
    for position, asked in enumerate(zip(photos, hints, organs, strict=True)):
        if position:
            between_photos()
        looks.append(recogniser.look(*asked))
    descriptions = [look.description for look in looks]
    for description in descriptions:
        for stage, seconds in description.seconds.items():
            stopwatch.seconds[stage] += seconds
    with stopwatch.timing("rank"):
        answer = recogniser.answer(descriptions, top_k, month)
    leading = [candidate.species for candidate in answer.candidates[:2]]
    with stopwatch.timing("difference"):
        is_leaf = any(look.leaf.found for look in looks)
        difference = searcher.difference(*leading) if is_leaf and len(leading) == 2 else None
    outlines = [look.leaf.outline() for look in looks]
    leaves = [
        [outline if leaf is look.leaf else leaf.outline() for leaf in look.leaves]
        for look, outline in zip(looks, outlines, strict=True)
    ]
    result = {
        "verdict": answer.verdict,
        "reason": answer.reason,
        "reason_code": answer.reason_code,
        "reason_values": answer.reason_values,
        "advice": answer.advice,
        "genus": answer.genus,
        "difference": difference,
        "hint_would_help": answer.hint_would_help,
        "outline_only": answer.outline_only,
        "month": month,
        "index_version": searcher.version,
        "library_revision": searcher.revision,
        "results": [
            {
                "species": each.species,
                "score": each.score,
                "similar": each.similar,
                "known_by": each.known_by,
            }
            for each in answer.candidates
        ],
    }
    return Outcome(result, outlines, leaves)


def _require_answerable(context: Context, searcher: Searcher) -> None:
    model = searcher.model
    if model.names and not (len(searcher.index.references) or context.describers.get(model).embeds):
        detail = f"The weights of the model {model.id} are missing. {models.WITHOUT_WEIGHTS}"
        raise ConflictError(f"{detail} `leafwise doctor` says how to get them.", "weights_missing")
    if searcher.is_empty:
        with context.state.read() as tx:
            is_learning, why = name_vectors.open_jobs(tx), models.why_empty(tx)
        if is_learning:
            why = "The library is still learning its species' names. Try again shortly."
        raise ConflictError(why, "empty_library")


def run(context: Context, lease: leases.Lease) -> None:
    state, job_id, region_id = context.state, lease.job.id, lease.job.region_id
    stopwatch = Stopwatch()
    stopwatch.seconds["queue"] = max(0.0, (now() - lease.job.created_at).total_seconds())
    with state.read() as tx:
        asked = tx.connection().execute(_ASKED, {"job": job_id}).all()
    if not asked:
        raise leases.LeaseLostError
    with stopwatch.timing("decode"):
        files = [state.store.get(uploads.staged_path(job_id, p.position)) for p in asked]
        photos = decode(context, files)
        month = _month(state, lease.job, asked[0].refines_id, files)
    hints = [hint_from(row.hint) for row in asked]
    organs = organ_of_each(payloads.Identify.of(lease.job).organs, len(photos))

    def store() -> None:
        with stopwatch.timing("store"):
            for row, file, photo in zip(asked, files, photos, strict=True):
                # A refinement's file is a working copy already, and would lose by another encoding.
                working = file if row.width else _working_copy(file, photo)
                state.store.put(identifications.photo_path(job_id, row.position), working)

    folder = identifications.folder(job_id)
    # Storing mostly waits for a disk or a network, so a thread does it while the photo is ranked.
    with (
        discarding_if_unwanted(state, job_id, folder),
        ThreadPoolExecutor(1) as beside,
        on_all_cores(wanted=stopwatch.seconds["queue"] < _AT_ONCE_SECONDS),
    ):
        stored = beside.submit(store)
        top_k = asked[0].top_k
        outcome = identify(
            context, photos, hints, organs, region_id, top_k, month, stopwatch, lease.give_way
        )
        stored.result()

    def record() -> None:
        with discarding_if_unwanted(state, job_id, folder):
            _record(context, lease, asked, photos, outcome, stopwatch)

    lease.last_steps.append(record)


def _month(state: State, job: Job, refines_id: str | None, files: Sequence[bytes]) -> int:
    """A refinement's files have no metadata, so it takes the month of the earlier answer."""
    if refines_id:
        with state.read() as tx:
            earlier = tx.scalar(select(Identification.result).filter_by(id=refines_id))
        return (earlier or {}).get("month") or job.created_at.month
    return month_of((read_capture(each, state.settings.limits) for each in files), job.created_at)


def _working_copy(file: bytes, photo: Photo) -> bytes:
    """A JPEG is stored as a JPEG unless it is tiny. A PNG takes six times the time and space."""
    if file.startswith(_JPEG):
        return encode_working(photo, lossless_pixels=_TINY_PIXELS)
    return encode_working(photo)


@contextmanager
def discarding_if_unwanted(state: State, job_id: str, folder: str) -> Iterator[None]:
    """A worker that was frozen may store its copy long after the job was deleted or had failed."""
    try:
        yield
    except (leases.LeaseLostError, InputError, ConflictError, NotFoundError):
        with state.write() as tx:
            job = tx.get(Job, job_id)
            if job is None or job.state == "failed":
                trash.discard(tx, folder)
        raise


def _record(
    context: Context,
    lease: leases.Lease,
    asked: Sequence[Row[*tuple[Any, ...]]],
    photos: Sequence[Photo],
    outcome: Outcome,
    stopwatch: Stopwatch,
) -> None:
    job_id = lease.job.id
    found = [
        {
            "job": job_id,
            "at": row.position,
            "width": row.width or photo.width,
            "height": row.height or photo.height,
            "outline": outline,
        }
        for row, photo, outline in zip(asked, photos, outcome.outlines, strict=True)
    ]
    result = outcome.result
    if outcome.leaves != [[outline] if outline else [] for outline in outcome.outlines]:
        result = result | {"leaves": outcome.leaves}
    counts = tallies.stage_times(stopwatch.seconds) | {("verdicts", result["verdict"]): 1}
    with leases.finishing(context.state, lease) as tx:
        tx.connection().execute(_RECORD_RESULT, {"job": job_id, "result": result})
        tx.connection().execute(_RECORD_PHOTO, found)
        # Last, since every worker waits for these rows until the commit.
        tallies.add(tx, counts)
