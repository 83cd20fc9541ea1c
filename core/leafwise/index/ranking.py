"""The weighted sum of what the scorers say of a photo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.weights import Weights, weighted


class Opinion(NamedTuple):
    scorer: str
    places: Ints  # of the species that it knows, among the ranking's
    measures: Mapping[str, Floats | float]  # by "scorer.measure"


@dataclass(frozen=True)
class Ranking:
    species: Ints  # all of the index's, sorted
    opinions: Sequence[Opinion]
    weights: Weights

    @cached_property
    def judged(self) -> Mask:
        judged = np.zeros(len(self.species), bool)
        for opinion in self.opinions:
            judged[opinion.places] = True
        return judged

    @cached_property
    def logits(self) -> Floats:
        """Before any prior. A species that no scorer can judge gets the median."""
        logits = np.zeros(len(self.species))
        for opinion in self.opinions:
            logits[opinion.places] += weighted(self.weights.sum, opinion.measures)
        if self.opinions and not self.judged.all():
            logits[~self.judged] = np.median(logits[self.judged])
        return logits

    def measures_of(self, place: int) -> dict[str, float]:
        """What was measured of one species."""
        return {
            name: float(values[at] if isinstance(values, np.ndarray) else values)
            for opinion in self.opinions
            for at in np.flatnonzero(opinion.places == place)
            for name, values in opinion.measures.items()
        }


def fused(rankings: Sequence[Ranking]) -> Floats:
    """The logits for the photos of one plant. They err alike, so n count as fewer than n."""
    logits = np.sum([each.logits for each in rankings], axis=0) / len(rankings) ** 0.5
    return np.where(np.any([each.judged for each in rankings], axis=0), logits, -np.inf)
