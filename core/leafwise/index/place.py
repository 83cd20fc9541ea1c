"""How often each species is seen in a region, and in which months."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from leafwise.arrays import Floats, Ints

# Counts come from other people's habits, and may be wrong. So they count for less than a true prior
# would: `python -m benchmarks.recognition place` finds the most that wrong counts can bear.
WEIGHT = 0.6
# A species that nobody has seen is taken to have this share of the average count, and one more.
FLOOR = 0.15
_SEASON_PRIOR = 20  # sightings; fewer say little about a species' season


@dataclass(frozen=True, eq=False)
class Place:
    species: Ints  # sorted
    counts: Floats  # a row for each species: its sightings with no month, then each month's

    @classmethod
    def of(cls, sightings: Iterable[tuple[int, int | None, float]] = ()) -> Self:
        """From a species, a month from 1 to 12 or None, and a count. Repeats add up."""
        table = np.array([(one, month or 0, count) for one, month, count in sightings], float)
        ids, months, counts = table.reshape(-1, 3).T
        species, places = np.unique(ids.astype(np.int64), return_inverse=True)
        summed = np.zeros((len(species), 13))
        np.add.at(summed, (places, months.astype(int)), counts)
        return cls(species, summed)

    def log_odds(self, species: Ints, month: int | None = None) -> Floats:
        """What the counts add to the logits of these species. It is 0 for one never seen."""
        odds, counted = np.zeros(len(species)), np.isin(species, self.species)
        if counted.any():
            counts = self.counts.sum(axis=1) * (self._season(month) if month else 1)
            own = counts[np.searchsorted(self.species, species[counted])]
            odds[counted] = WEIGHT * np.log1p(own / (1 + FLOOR * counts.mean()))
        return odds

    def _season(self, month: int) -> Floats:
        """How much more than other species each is seen in this month and the two beside it."""
        dated = self.counts[:, 1:]
        near, in_all = dated @ np.roll([0.5, 1, 0.5, *[0] * 9], month - 2), dated.sum(axis=1)
        if not near.any():
            return np.ones(len(dated))
        usual = near.sum() / in_all.sum()
        return np.asarray((near / usual + _SEASON_PRIOR) / (in_all + _SEASON_PRIOR))
