"""Gathering from iNaturalist: list a place's species, then search for each one's photos.

A species' search is a chunk, which hands its photos out as further chunks. So one process can
describe photos while another waits for its turn to search. A species of which no photo is found
goes on the region's list, and so answers by its name.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial

from leafwise.errors import InputError, NotFoundError
from leafwise.leafsets import Skipped
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.estimates import estimate
from leafwise.sources.inaturalist.facts import SpeciesFacts, species_facts
from leafwise.sources.inaturalist.photo_search import choose_photos
from leafwise.sources.inaturalist.places import Place, area_of, place_named
from leafwise.sources.inaturalist.species import (
    DEFAULT_MAX_SPECIES,
    Species,
    commonest_species,
    listed_species,
)
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import gatherings, leaf_sets, regions, revisions, species, starter
from leafwise_db.library.gatherings import GatherOrder
from leafwise_db.schema.tables import GLOBAL, Document, Job
from leafwise_db.state import State, Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, learn_names
from leafwise_worker.jobs.imports import network, photos, steps

_CREDIT = "iNaturalist's observers"
_NO_AREA = (
    "The region has no area, so a photo's position does not pick it. "
    "An admin of all regions can give it one."
)
# Each round after the first looks for photos in place of those that the one before lost.
_ROUNDS = 3


@dataclass(frozen=True)
class _Survey:
    place: Place | None
    species: list[Species]
    unknown: list[Skipped]
    facts: list[SpeciesFacts]


@network.online
def run(context: Context, lease: leases.Lease) -> None:
    if not lease.job.step:
        _plan(context.state, lease)
        return
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        report = steps.outcome(tx, job)
        if job.step < _ROUNDS and (searches := _replacements(tx, job, report["skipped"])):
            _hand_out(tx, job, searches)
            return
        report |= _photo_counts(tx, job, report)
        unseen = [each["name"] for each in report["by_species"] if not each["photos"]]
        listed = {species.ensure(tx, name).id for name in unseen}
        revisions.advance(tx)
        regions.add_species(tx, job.region_id, listed)
        if payloads.Gather.of(job).retire_starter and report["species"]:
            with suppress(NotFoundError):
                leaf_sets.remove(tx, leaf_sets.named(tx, starter.SET_NAME, GLOBAL))
            report["notes"] = [*report["notes"], "The starter is removed."]
    model = context.describers.current()
    learn_names.compute(context, model, listed)
    steps.conclude(context, lease, report | {"by_name": len(listed) if model.names else 0})


def _survey(order: GatherOrder, own_area: Place | None, api: INaturalist) -> _Survey:
    place = place_named(api, order.place) if order.place else order.around() or own_area
    unknown: list[Skipped] = []
    if order.species:
        found, unknown = listed_species(api, order.species, order.max_species)
        lack = f"iNaturalist knows none of the species. {unknown[0].reason if unknown else ''}"
    elif place is not None:
        most = order.max_species or DEFAULT_MAX_SPECIES
        found = commonest_species(api, place, most, order.taxa)
        kind = "species of these taxa" if order.taxa else "trees or shrubs"
        lack = f"iNaturalist has no {kind} for {place.name}. Try a wider place, or list species."
    else:
        found, lack = [], "The region no longer has an area. Give a position or a place's name."
    if not found:
        raise InputError(lack.strip(), "no_species")
    facts = [] if order.dry_run else species_facts(api, [each.taxon_id for each in found])
    return _Survey(place, found, unknown, facts)


def _plan(state: State, lease: leases.Lease) -> None:
    order = GatherOrder(**payloads.Gather.of(lease.job).order)
    with state.read() as tx:
        own_area = gatherings.own_area(tx, order)
    survey = network.ask(state, lease, partial(_survey, order, own_area))
    place, names = survey.place, [each.name for each in survey.species]
    with state.read() as tx:
        region = gatherings.region_of(tx, order)
        held = {name: len(_held(tx, region.id, name)) if region else 0 for name in names}
        report = steps.names_report(tx, names)
    lacking = estimate(survey.species, order.per_species, held)
    report |= {
        "imported": 0,
        "species": len(names),
        "skipped": [chunks.skip(each.file, each.reason) for each in survey.unknown],
        "already_there": sum(held.values()),
        "place": place and place.name,
        "by_species": [
            {"name": each.name, "common_name": each.common_name, "photos": count}
            for each in survey.species
            for count in [lacking.photos_by_species[each.name]]
        ],
        "near_misses": [],  # iNaturalist's names are not slips
        "notes": order.notes,
    }
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        if order.dry_run:
            cost = {key: getattr(lacking, key) for key in ("photos", "megabytes", "minutes")}
            trial = {"dry_run": True, "would_import": lacking.photos}
            leases.finish(tx, job, report | trial | cost)
            return
        job.region_id, notes = _ensure_region(tx, job, order, place)
        job.report = report | {"notes": [*order.notes, *notes]}
        payloads.Gather(
            order.set_name,
            place=asdict(replace(place, area=None)) if place else None,
            per_species=order.per_species,
            licences=order.licences,
            retire_starter=order.retire_starter,
        ).save(job)
        steps.make_room(tx, job, names, _CREDIT, "")
        ids = {each.taxon_id: species.ensure(tx, each.name).id for each in survey.species}
        for facts in survey.facts:
            if facts.taxon_id in ids:
                species.learn(tx, ids[facts.taxon_id], facts)
        searches = [
            payloads.SearchItem(file=each.name, taxon=asdict(each), expected=expected, avoid=[])
            for each in survey.species
            if (expected := order.per_species - held[each.name]) > 0
        ]
        _hand_out(tx, job, searches)


def _ensure_region(
    tx: Transaction, job: Job, order: GatherOrder, place: Place | None
) -> tuple[int, list[str]]:
    """Its id, and notes. A region without an area gets the place's, so that positions pick it."""
    region, area = gatherings.region_of(tx, order), area_of(place) if place else None
    if region is None:
        name = place.name.partition(",")[0] if place and order.place else order.region
        return regions.create(tx, order.region.lower(), order.name or name, area).id, []
    if area is None or region.area_digest or region.id == GLOBAL:
        return region.id, []
    if not payloads.Gather.of(job).may_set_area:
        return region.id, [_NO_AREA]
    regions.set_area(region, area)
    return region.id, ["The region had no area, and now has that of this place."]


def _hand_out(tx: Transaction, job: Job, searches: list[payloads.SearchItem]) -> None:
    """Progress counts photos: those expected, until a search says how many there are."""
    chunks.hand_out(tx, job, (searches, 1))
    job.total += sum(each["expected"] for each in searches) - len(searches)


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
    latest = {each["search"]["file"]: each for each in reports if "search" in each}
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
    return {
        "species": len(+held),
        "by_species": [each | {"photos": held[each["name"]]} for each in report["by_species"]],
        "skipped": report["skipped"] + [chunks.skip(n, none) for n in names if not held[n]],
    }
