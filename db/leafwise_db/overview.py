"""What an admin should see to: the service's faults, and what waits in each region."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import undefer

from leafwise.models.catalogue import CATALOGUE, DEFAULT
from leafwise_db import health
from leafwise_db.jobs import queues
from leafwise_db.jobs.queues import job_name
from leafwise_db.library import indexes, models, species_lists
from leafwise_db.library.regions import default as default_region
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import (
    GLOBAL,
    Contribution,
    IndexVersion,
    Job,
    Observation,
    Region,
    Specimen,
    answering,
)
from leafwise_db.state import State, Transaction

STUCK_AFTER = timedelta(seconds=30)
FAILURES_SHOWN_FOR = timedelta(days=7)
_MOST_FAILURES = 10

Code = Literal[
    "database",
    "store",
    "space",
    "broker",
    "workers",
    "weights",
    "library",
    "default_region_empty",
    "photos_stuck",
    "index_held_back",
    "job_failed",
    "older_model",
    "contributions_waiting",
    "observations_waiting",
]


@dataclass(frozen=True)
class Matter:
    code: Code
    detail: str
    region_id: int | None = None  # None for the service as a whole
    index_id: int | None = None
    job_id: str | None = None


@dataclass(frozen=True)
class Standing:
    region: Region
    index: IndexVersion | None  # its own active one
    # What answers there now, which an index no longer holds all of after a removal.
    species: int
    specimens: int
    to_review: int
    to_confirm: int


def standings(tx: Transaction, region_ids: frozenset[int] | None) -> list[Standing]:
    """Of these regions or of all, the global library first."""
    query = select(Region).where((Region.id == GLOBAL) | Region.slug.is_not(None))
    if region_ids is not None:
        query = query.where(Region.id.in_(region_ids))
    scored = select(IndexVersion).filter_by(active=True).options(undefer(IndexVersion.score))
    active = {each.region_id: each for each in tx.scalars(scored)}
    pending = select(Contribution.region_id, func.count()).filter_by(status="pending")
    waiting = dict(tx.execute(pending.group_by(Contribution.region_id)).all())
    open_ = select(Observation.region_id, func.count()).filter_by(status="unconfirmed")
    unconfirmed = dict(tx.execute(open_.group_by(Observation.region_id)).all())
    own = (Specimen.region_id, Specimen.species_id)
    live = tx.execute(select(*own, func.count()).where(answering.ANSWERS).group_by(*own)).all()
    return [
        Standing(
            region,
            active.get(region.id),
            species=len({row[1] for row in live if row[0] in (GLOBAL, region.id)}),
            specimens=sum(row[2] for row in live if row[0] in (GLOBAL, region.id)),
            to_review=waiting.get(region.id, 0),
            to_confirm=unconfirmed.get(region.id, 0),
        )
        for region in tx.scalars(query.order_by(Region.id != GLOBAL, Region.name))
    ]


def matters(state: State, regions: list[Standing]) -> list[Matter]:
    """The gravest first."""
    faults = [
        Matter(check.name, check.problem)  # type: ignore[arg-type]
        for check in health.checks(state)
        if check.problem
    ]
    ids = [each.region.id for each in regions]
    with state.read() as tx:
        return [
            *faults,
            *_empty_default(tx),
            *_stuck_photos(tx),
            *_held_back(tx, ids),
            *_failed_jobs(tx, ids),
            *_older_model(tx, regions),
            *_waiting(regions),
        ]


def _empty_default(tx: Transaction) -> Iterator[Matter]:
    """If no region at all can answer, the check of the library says so instead."""
    region = default_region(tx)
    if not species_lists.can_answer(tx, region.id) and species_lists.can_answer(tx):
        detail = (
            "Every photo that names no region and lies in none fails: it goes to the default, "
            f"{region.name}, which has nothing to answer with."
        )
        yield Matter("default_region_empty", detail)


def _stuck_photos(tx: Transaction) -> Iterator[Matter]:
    stuck = select(func.sum(Job.photos)).where(
        Job.state.in_(("queued", "running")),
        Job.queue == queues.PHOTOS,
        Job.created_at < now() - STUCK_AFTER,
    )
    if count := tx.scalar(stuck):
        photos = "1 photo has" if count == 1 else f"{count:,} photos have"
        seconds = STUCK_AFTER.total_seconds()
        yield Matter("photos_stuck", f"{photos} waited over {seconds:.0f} seconds for an answer.")


def _held_back(tx: Transaction, region_ids: list[int]) -> Iterator[Matter]:
    never_active = select(IndexVersion).where(
        IndexVersion.region_id.in_(region_ids), IndexVersion.activated_at.is_(None)
    )
    newest = {
        index.region_id: index
        for index in tx.scalars(never_active.order_by(IndexVersion.id))
        if indexes.status(index) == "held_back"
    }
    for index in newest.values():
        if _is_unsettled(tx, index):
            detail = f"Index {index.id} was held back. {index.check['reason']}"
            yield Matter("index_held_back", detail, index.region_id, index_id=index.id)


def _is_unsettled(tx: Transaction, index: IndexVersion) -> bool:
    """Leaves that it would bring in are still held, or nothing has happened since it was made."""
    own = Specimen.region_id == index.region_id
    held = set(tx.scalars(select(Specimen.id).where(own, Specimen.state == "held")))
    if held and held & indexes.member_ids(tx, index.id):
        return True
    changed = select(Specimen.id).where(own, Specimen.revision > index.revision)
    newer = select(IndexVersion.id).where(
        IndexVersion.region_id == index.region_id, IndexVersion.id > index.id
    )
    return not tx.scalar(select(changed.exists() | newer.exists()))


def _failed_jobs(tx: Transaction, region_ids: list[int]) -> Iterator[Matter]:
    """The last try of each piece of work, if it failed and no admin has dismissed that."""
    recent = select(
        Job.id, Job.kind, Job.region_id, Job.payload["name"].as_string().label("name"), Job.error
    ).where(
        Job.kind.in_(queues.LIBRARY_KINDS),
        Job.region_id.in_(region_ids),
        Job.finished_at > now() - FAILURES_SHOWN_FOR,
    )
    last: dict[object, Any] = {}
    for job in tx.execute(recent.order_by(Job.finished_at.desc())):
        # A gathering's name says its region, which it joins only once it has found the place.
        where = None if job.kind == "gather" else job.region_id
        last.setdefault((job.kind, where, job.name), job)
    failed = [
        job
        for job in last.values()
        if job.error and job.error["code"] not in queues.STOPPED and not job.error.get("dismissed")
    ]
    for job in failed[:_MOST_FAILURES]:
        detail = f"{job_name(job.kind, job.name)} failed. {job.error['detail']}"
        yield Matter("job_failed", detail, job.region_id, job_id=job.id)


def _older_model(tx: Transaction, regions: list[Standing]) -> Iterator[Matter]:
    """What the default model would gain, unless the settings ask for the one in use."""
    version, settings = models.current(tx), tx.state.settings
    model = next((each for each in CATALOGUE if each.version == version), DEFAULT)
    is_wanted = "model" in settings.model_fields_set and settings.model == model.id
    is_own = any(each.region.id == GLOBAL for each in regions)
    if is_own and not is_wanted and model.top1 and DEFAULT.top1 and model.top1 < DEFAULT.top1:
        detail = (
            f"The library is on the model {model.id}. In a test on trees outdoors, {DEFAULT.id} "
            f"put the right species first for {DEFAULT.top1:.0%} of photos, against "
            f"{model.top1:.0%}. It also knows species by name, with no photos. A re-index moves "
            "the library to it, and can be rolled back."
        )
        yield Matter("older_model", detail, GLOBAL)


def _waiting(regions: list[Standing]) -> Iterator[Matter]:
    for each in regions:
        if count := each.to_review:
            wait = "1 contribution waits" if count == 1 else f"{count:,} contributions wait"
            yield Matter("contributions_waiting", f"{wait} for review.", each.region.id)
        if count := each.to_confirm:
            wait = "1 observation waits" if count == 1 else f"{count:,} observations wait"
            yield Matter("observations_waiting", f"{wait} to be confirmed.", each.region.id)
