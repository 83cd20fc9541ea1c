"""Naming the plant in one to five photos."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from leafwise.errors import ConflictError, InputError
from leafwise.hint import Hint
from leafwise.imaging import Photo, encode_working, read_photo
from leafwise.recognition import Description
from leafwise_db import identifications, leases, tallies, trash, uploads
from leafwise_db.columns import now
from leafwise_db.tables import Document, Identification
from leafwise_worker.context import Context
from leafwise_worker.extractors import stored_form


@dataclass(frozen=True)
class Outcome:
    result: Document
    descriptions: list[Description]
    extractor: str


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


def hint_from(stored: Document | None) -> Hint | None:
    return Hint.model_validate(stored) if stored else None


def identify(
    context: Context,
    photos: Sequence[Photo],
    hints: Sequence[Hint | None],
    region_id: int,
    top_k: int,
    stopwatch: Stopwatch | None = None,
) -> Outcome:
    """The one way from photos to an answer, for a job and for the command line."""
    stopwatch = stopwatch or Stopwatch()
    with stopwatch.timing("index"):
        searcher = context.searchers.get(region_id)
    if searcher.is_empty:
        raise ConflictError("The library has no leaves. Import a leaf set first.", "empty_library")
    extractor = context.extractors.get(searcher.extractor)
    descriptions = [extractor.query(photo, hint) for photo, hint in zip(photos, hints, strict=True)]
    for description in descriptions:
        for stage, seconds in description.seconds.items():
            stopwatch.seconds[stage] += seconds
    with stopwatch.timing("rank"):
        answer = searcher.answer(descriptions, top_k)
    leading = [candidate.species for candidate in answer.candidates[:2]]
    with stopwatch.timing("difference"):
        difference = searcher.difference(*leading) if len(leading) == 2 else None
    result = {
        "verdict": answer.verdict,
        "reason": answer.reason,
        "genus": answer.genus,
        "difference": difference,
        "hint_would_help": answer.hint_would_help,
        "outline_only": answer.outline_only,
        "index_version": searcher.version,
        "library_revision": searcher.revision,
        "results": [
            {"species": each.species, "score": each.score, "similar": each.similar}
            for each in answer.candidates
        ],
    }
    return Outcome(result, descriptions, searcher.extractor)


def run(context: Context, lease: leases.Lease) -> None:
    state, job_id = context.state, lease.job.id
    stopwatch = Stopwatch()
    stopwatch.seconds["queue"] = max(0.0, (now() - lease.job.created_at).total_seconds())
    with state.read() as tx:
        asked = tx.get(Identification, job_id)
    if asked is None:
        raise leases.LeaseLostError
    with stopwatch.timing("decode"):
        files = [state.store.get(uploads.staged_path(job_id, p.position)) for p in asked.photos]
        photos = decode(context, files)
    hints = [hint_from(row.hint) for row in asked.photos]
    outcome = identify(context, photos, hints, lease.job.region_id, asked.top_k, stopwatch)
    with stopwatch.timing("store"):
        for row, file, photo in zip(asked.photos, files, photos, strict=True):
            # A refinement's file is a working copy already, and would lose by another encoding.
            working = file if row.width else encode_working(photo)
            state.store.put(identifications.photo_path(job_id, row.position), working)
    try:
        _record(context, lease, photos, outcome, stopwatch)
    except leases.LeaseLostError:
        with state.write() as tx:
            if tx.get(Identification, job_id) is None:
                trash.discard(tx, identifications.folder(job_id))
        raise


def _record(
    context: Context,
    lease: leases.Lease,
    photos: Sequence[Photo],
    outcome: Outcome,
    stopwatch: Stopwatch,
) -> None:
    outlines = [description.segmentation.outline() for description in outcome.descriptions]
    counts = tallies.stage_times(stopwatch.seconds) | {("verdicts", outcome.result["verdict"]): 1}
    with leases.holding(context.state, lease) as (tx, job):
        identification = tx.get_one(Identification, job.id)
        identification.result = outcome.result
        for row, photo, description, outline in zip(
            identification.photos, photos, outcome.descriptions, outlines, strict=True
        ):
            row.width, row.height = row.width or photo.width, row.height or photo.height
            row.outline, row.extractor = outline, outcome.extractor
            if description.vector is not None:
                row.features = stored_form(outcome.extractor, description).vector
        leases.finish(tx, job)
        tx.flush()
        tallies.add(tx, counts)
