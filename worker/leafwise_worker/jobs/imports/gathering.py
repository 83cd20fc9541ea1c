"""Gathering from iNaturalist: list a place's species, then search for each one's photos.

The species go on the region's list at once, and so answer by name. Their photos come in waves, each
of which is checked and answers while the next is fetched. A species' search is a chunk, which hands
its photos out as further chunks. So one process can describe photos while another waits for its
turn to search.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

from sqlalchemy import select

from leafwise.errors import NotFoundError
from leafwise.sources.inaturalist.estimates import estimate
from leafwise.sources.inaturalist.photo_search import choose_photos
from leafwise.sources.inaturalist.places import Place
from leafwise.sources.inaturalist.species import (
    Species,
)
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import (
    gatherings,
    leaf_sets,
    models,
    regions,
    species,
    starter,
)
from leafwise_db.library.gatherings import GatherOrder
from leafwise_db.schema.tables import GLOBAL, Document, Job, Specimen, answering
from leafwise_db.state import Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, learn_names, refit
from leafwise_worker.jobs.imports import gathered_species, network, photos, steps

_CREDIT = "iNaturalist's observers"
# Species in the first wave. Each has twice those of the last, so all fits cost as much as two.
_FIRST_WAVE = 10
# Each step also looks for photos in place of those that the last one lost. These do nothing else.
_FURTHER_STEPS = 2


@network.online
def run(context: Context, lease: leases.Lease) -> None:
    if not lease.job.step:
        _plan(context, lease)
        return
    waves, own = (lease.job.report or {}).get("waves", []), Specimen.job_id == lease.job.id
    with context.state.read() as tx:
        report = steps.outcome(tx, lease.job)
        again = _replacements(tx, lease.job, report["skipped"]) if waves else []
        has_new = tx.scalar(select(Specimen.id).where(own, answering.IS_HELD).limit(1))
    if any(waves) and has_new:
        proposal = refit.Proposal(own)
        refit.conclude(context, lease, {}, proposal, lambda tx, job, _: _next_wave(tx, job, again))
    elif any(waves) or again:
        with leases.holding(context.state, lease) as (tx, job):
            _next_wave(tx, job, again)
    else:
        report.pop("waves", None)
        _conclude(context, lease, report)


def _conclude(context: Context, lease: leases.Lease, report: Document) -> None:
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        report |= _photo_counts(tx, job, report)
        if payloads.Gather.of(job).retire_starter and report["species"]:
            with suppress(NotFoundError):
                leaf_sets.remove(tx, leaf_sets.named(tx, starter.SET_NAME, GLOBAL))
            report["notes"] = [*report["notes"], "The starter is removed."]
        listed = regions.listed_species(tx, job.region_id)
    learn_names.compute(context, context.describers.current(), listed)
    steps.conclude(context, lease, report)


def _plan(context: Context, lease: leases.Lease) -> None:
    """All that it commits before the first wave can be done again, if it is stopped halfway."""
    state, order = context.state, GatherOrder(**payloads.Gather.of(lease.job).order)
    with state.read() as tx:
        own_area = gatherings.own_area(tx, order)
    survey = network.ask(state, lease, partial(gathered_species.find, order, own_area))
    place, names = survey.place, [each.name for each in survey.with_photos]
    with state.read() as tx:
        region = gatherings.region_of(tx, order)
        held = {name: len(_held(tx, region.id, name)) if region else 0 for name in names}
        report = steps.names_report(tx, [each.name for each in survey.species])
        by_name = len(survey.species) - len(names) if models.knows_names(tx) else 0
    lacking = estimate(survey.with_photos, order.per_species, held, len(survey.species))
    report |= {
        "imported": 0,
        "species": len(names),
        "by_name": by_name,
        "skipped": [chunks.skip(each.file, each.reason) for each in survey.unknown],
        "already_there": sum(held.values()),
        "place": place and place.name,
        "by_species": [
            {"name": each.name, "common_name": each.common_name, "photos": count}
            for each in survey.with_photos
            for count in [lacking.photos_by_species[each.name]]
        ],
        "near_misses": [],  # iNaturalist's names are not slips
        "notes": order.notes,
    }
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        if order.dry_run:
            costs = ("photos", "requests", "megabytes", "minutes")
            trial = {"dry_run": True, "would_import": lacking.photos}
            leases.finish(tx, job, report | trial | {key: getattr(lacking, key) for key in costs})
            return
        job.region_id, notes = gathered_species.ensure_region(tx, job, order, place)
        ids = gathered_species.put_on_list(tx, job.region_id, order, survey)
    gathered_species.learn(context, lease, order, survey, ids)
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        payloads.Gather(
            order.set_name,
            place=asdict(replace(place, area=None)) if place else None,
            per_species=order.per_species,
            licences=order.licences,
            retire_starter=order.retire_starter,
        ).save(job)
        steps.make_room(tx, job, names, _CREDIT, "")
        searches = [
            payloads.SearchItem(file=each.name, taxon=asdict(each), expected=expected, avoid=[])
            for each in survey.with_photos
            if (expected := order.per_species - held[each.name]) > 0
        ]
        job.report = report | {"notes": [*order.notes, *notes], "waves": _waves(searches)}
        job.total += sum(each["expected"] for each in searches)
        _next_wave(tx, job, [])


def _waves(searches: list[payloads.SearchItem]) -> list[list[payloads.SearchItem]]:
    waves, size = [], _FIRST_WAVE
    while searches:
        waves.append(searches[:size])
        searches, size = searches[size:], 2 * size
    return [*waves, *[[] for _ in range(_FURTHER_STEPS)]]


def _next_wave(tx: Transaction, job: Job, again: list[payloads.SearchItem]) -> None:
    """Progress counts photos: those expected, until a search says how many there are.

    The waves to come wait in the job's report, since each chunk has a copy of its payload.
    """
    report = job.report or {}
    wave, *later = report["waves"]
    job.report = report | {"waves": later}
    chunks.hand_out(tx, job, ([*again, *wave], 1))
    job.total += sum(each["expected"] - 1 for each in again) - len(wave)


def _held(tx: Transaction, region_id: int, name: str) -> list[str]:
    found = species.by_label(tx, name)
    return leaf_sets.fetched_urls(tx, region_id, found.id) if found else []


def run_chunk(context: Context, lease: leases.Lease) -> None:
    is_search = "taxon" in payloads.Chunk[payloads.Item].of(lease.job).items[0]
    (_search if is_search else photos.run_chunk)(context, lease)


@network.online
def _search(context: Context, lease: leases.Lease) -> None:
    state, gathering = context.state, payloads.Gather.of(lease.job)
    [search] = payloads.Chunk[payloads.SearchItem].of(lease.job).items
    with state.read() as tx:
        held = _held(tx, lease.job.region_id, search["file"])
        tried = gatherings.remembered(tx, leaf_sets.get(tx, gathering.set_id).id)
    choose = partial(
        choose_photos,
        species=Species(**search["taxon"]),
        place=Place(**gathering.place) if gathering.place else None,
        per_species=gathering.per_species,
        licences=gathering.licences,
        held=held,
        avoid=tried.difference(held).union(search["avoid"]),
    )
    chosen = network.ask(state, lease, choose)
    with leases.holding(state, lease) as (tx, job):
        tx.get_one(Job, job.parent_id).total += len(chosen) - search["expected"]
        items = [photos.remote_item(photo) for photo in chosen]
        urls = [photo.url for photo in chosen]
        exhausted = len(held) + len(chosen) < gathering.per_species
        report = {"search": search, "urls": urls, "exhausted": exhausted}
        chunks.replace(tx, job, items, photos.REMOTE_CHUNK_SIZE, report)


def _replacements(tx: Transaction, job: Job, skipped: list[Document]) -> list[payloads.SearchItem]:
    """Searches for the species that lost photos in their last round, and may have more."""
    lost = {each["file"] for each in skipped}
    reports = (chunk.report or {} for chunk in queues.chunks(tx, job.id))
    searched = [each for each in reports if "search" in each]
    searched.sort(key=lambda each: len(each["search"]["avoid"]))  # which grows with each round
    latest = {each["search"]["file"]: each for each in searched}
    return [
        last["search"] | {"expected": len(gone), "avoid": [*last["search"]["avoid"], *gone]}
        for last in latest.values()
        if not last["exhausted"] and (gone := sorted(lost.intersection(last["urls"])))
    ]


def _photo_counts(tx: Transaction, job: Job, report: Document) -> Document:
    """The photos that the region now has of each species, whichever run brought them."""
    names = [each["name"] for each in report["by_species"]]
    held = Counter({name: len(_held(tx, job.region_id, name)) for name in names})
    none = "No photo of it could be had under these licences."
    unseen = len(names) - len(+held) if models.knows_names(tx) else 0
    return {
        "species": len(+held),
        "by_name": report.get("by_name", 0) + unseen,
        "by_species": [each | {"photos": held[each["name"]]} for each in report["by_species"]],
        "skipped": report["skipped"] + [chunks.skip(n, none) for n in names if not held[n]],
    }
