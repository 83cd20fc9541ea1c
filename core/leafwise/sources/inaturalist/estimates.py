"""What a gathering would fetch, before it does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafwise.sources.inaturalist.species import Species
from leafwise.sources.pacing import (
    BURST_SHARE,
    BYTES_PER_HOUR,
    HOUR,
    REQUESTS_PER_SECOND,
    STEADY_SHARE,
)

# Round assumptions: a JPEG of 500 px, a species' searches, and describing a photo on one core.
PHOTO_BYTES = 150_000
REQUESTS_PER_SPECIES = 5
SECONDS_PER_PHOTO = 0.3


@dataclass(frozen=True)
class Estimate:
    """An upper bound on photos: a rare species may have fewer under an open licence."""

    photos_by_species: dict[str, int]
    photos: int
    megabytes: float
    minutes: int


def estimate(
    species: Sequence[Species], per_species: int, held: Mapping[str, int] | None = None
) -> Estimate:
    """`held` counts, by name, the photos that the library already has."""
    counts = {}
    for each in species:
        most = per_species if each.worldwide is None else min(per_species, each.worldwide)
        counts[each.name] = max(0, most - (held or {}).get(each.name, 0))
    photos = sum(counts.values())
    searching = REQUESTS_PER_SPECIES * sum(map(bool, counts.values())) / REQUESTS_PER_SECOND
    downloading = HOUR * (photos * PHOTO_BYTES / BYTES_PER_HOUR - BURST_SHARE) / STEADY_SHARE
    seconds = searching + max(downloading, photos * SECONDS_PER_PHOTO)
    return Estimate(counts, photos, round(photos * PHOTO_BYTES / 1e6, 1), math.ceil(seconds / 60))
