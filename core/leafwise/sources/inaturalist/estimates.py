"""What a gathering would fetch, before it does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafwise.sources.inaturalist.facts import IDS_PER_REQUEST
from leafwise.sources.inaturalist.species import Species
from leafwise.sources.pacing import (
    BURST_SHARE,
    BYTES_PER_HOUR,
    HOUR,
    REQUESTS_PER_SECOND,
    STEADY_SHARE,
)

# Round figures. `python -m benchmarks.gather_town` sets an estimate against what it measures.
PHOTO_BYTES = 150_000  # a JPEG of 500 px
SECONDS_PER_PHOTO = 0.7  # to screen and describe it on one core
SECONDS_PER_NAME = 0.2  # on average: those of the starter take none
REQUESTS_FOR_PLACE = 20  # its name, its species, and each month's counts
REQUESTS_PER_SPECIES = 5
BYTES_PER_REQUEST = 100_000  # a page that is nearly full
FACTS_BYTES = 25_000  # of one species


@dataclass(frozen=True)
class Estimate:
    """An upper bound on photos: a rare species may have fewer under an open licence."""

    photos_by_species: dict[str, int]
    photos: int
    requests: int  # to the API
    megabytes: float  # of its replies and the photos
    minutes: int


def estimate(
    species: Sequence[Species], per_species: int, held: Mapping[str, int], named: int
) -> Estimate:
    """`held` counts, by name, the photos that the library already has of these species.

    `named` is the number of all species, with those that get no photos.
    """
    counts = {}
    for each in species:
        most = per_species if each.worldwide is None else min(per_species, each.worldwide)
        counts[each.name] = max(0, most - held.get(each.name, 0))
    photos = sum(counts.values())
    lookups = sum(bool(each.asked_as) for each in species)
    searches = REQUESTS_FOR_PLACE + lookups + REQUESTS_PER_SPECIES * sum(map(bool, counts.values()))
    requests = searches + math.ceil(named / IDS_PER_REQUEST)
    size = photos * PHOTO_BYTES + searches * BYTES_PER_REQUEST + named * FACTS_BYTES
    downloading = HOUR * (photos * PHOTO_BYTES / BYTES_PER_HOUR - BURST_SHARE) / STEADY_SHARE
    seconds = requests / REQUESTS_PER_SECOND + named * SECONDS_PER_NAME
    seconds += max(downloading, photos * SECONDS_PER_PHOTO)
    return Estimate(counts, photos, requests, round(size / 1e6, 1), math.ceil(seconds / 60))
