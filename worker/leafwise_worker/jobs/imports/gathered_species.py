"""A gathering's species: finding them, and giving its region their names, facts and counts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

from leafwise.errors import InputError
from leafwise.leafsets import Skipped
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.facts import brief_facts, species_facts
from leafwise.sources.inaturalist.places import Place, area_of, place_named
from leafwise.sources.inaturalist.species import (
    DEFAULT_MAX_SPECIES,
    Species,
    listed_species,
    local_species,
    monthly_counts,
)
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import (
    gatherings,
    regions,
    revisions,
    species,
    species_counts,
)
from leafwise_db.library.gatherings import GatherOrder
from leafwise_db.schema.tables import GLOBAL, Job
from leafwise_db.state import Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import learn_names
from leafwise_worker.jobs.imports import network

_NO_AREA = (
    "The region has no area, so a photo's position does not pick it. "
    "An admin of all regions can give it one."
)


@dataclass(frozen=True)
class Survey:
    place: Place | None
    species: list[Species]
    with_photos: list[Species]  # the first of those
    unknown: list[Skipped]


def find(order: GatherOrder, own_area: Place | None, api: INaturalist) -> Survey:
    place = place_named(api, order.place) if order.place else order.around() or own_area
    unknown: list[Skipped] = []
    if order.species:
        found, unknown = listed_species(api, order.species, order.max_species)
        lack = f"iNaturalist knows none of the species. {unknown[0].reason if unknown else ''}"
    elif place is not None:
        found = local_species(api, place, order.taxa)
        kind = "species of these taxa" if order.taxa else "trees or shrubs"
        lack = f"iNaturalist has no {kind} for {place.name}. Try a wider place, or list species."
    else:
        found, lack = [], "The region no longer has an area. Give a position or a place's name."
    if not found:
        raise InputError(lack.strip(), "no_species")
    most = order.max_species or (len(found) if order.species else DEFAULT_MAX_SPECIES)
    return Survey(place, found, found[:most], unknown)


def ensure_region(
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


def put_on_list(
    tx: Transaction, region_id: int, order: GatherOrder, survey: Survey
) -> dict[int, int]:
    """Put them on the region's list, with what is known so far. Returns their ids, by taxon."""
    species.prefer_labels(tx, [each.name for each in survey.species])
    ids, trees = {}, Counter[int]()
    for each in survey.species:
        ids[each.taxon_id] = species.ensure(tx, each.name).id
        species.learn(tx, ids[each.taxon_id], brief_facts(each))
        trees[ids[each.taxon_id]] += sum(order.trees.get(name, 0) for name in each.asked_as)
    regions.add_species(tx, region_id, set(ids.values()))
    species_counts.record_inventory(tx, region_id, trees)
    return ids


def learn(
    context: Context, lease: leases.Lease, order: GatherOrder, survey: Survey, ids: dict[int, int]
) -> None:
    """First the vectors of the species' names, with which they answer; then facts and counts."""
    state, model, place = context.state, context.describers.current(), survey.place
    learn_names.compute(context, model, set(ids.values()))
    facts = network.ask(state, lease, partial(species_facts, taxon_ids=list(ids)))
    count = partial(monthly_counts, species=survey.species)
    by_taxon = network.ask(state, lease, partial(count, place=place)) if place else {}
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        revisions.advance(tx)
        for each in facts:
            if each.taxon_id in ids:
                species.learn(tx, ids[each.taxon_id], each)
        counts: dict[int, Counter[int]] = defaultdict(Counter)
        for taxon_id, months in by_taxon.items():
            counts[species.get(tx, ids[taxon_id]).id] += months
        if not (order.species or order.taxa):  # the last one may have been of another place
            species_counts.forget(tx, job.region_id, "inaturalist")
        species_counts.replace(tx, job.region_id, "inaturalist", counts)
    learn_names.compute(context, model, set(ids.values()))  # for English names that are new
