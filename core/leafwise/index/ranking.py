"""The weighted sum of what the scorers say of a photo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.weights import Weights, weighted

# The deviation of `names.fit` over species for one photo, as the usual model has it.
_NAMES_SPREAD = 3.4
_FEW_NAMES = 3  # a deviation over few says little, so the measure is shrunk as if by so many more


class Opinion(NamedTuple):
    scorer: str
    places: Ints  # of the species that it knows, among the ranking's
    measures: Mapping[str, Floats | float]  # by "scorer.measure"

    def standardised(self) -> "Opinion":
        """With the names' fit on the usual scale, whatever scale and offset their network has."""
        if (fit := self.measures.get("names.fit")) is None:
            return self
        fit, count = np.asarray(fit, np.float64), len(self.places)
        spread = _NAMES_SPREAD * count / (count + _FEW_NAMES)
        logits = (fit - fit.mean()) * (spread / fit.std() if fit.std() else 0)
        fit = (logits - np.logaddexp.reduce(logits) + np.log(count)).astype(np.float32)
        return self._replace(measures={**self.measures, "names.fit": fit})


@dataclass(frozen=True)
class Ranking:
    species: Ints  # all of the index's, sorted
    opinions: Sequence[Opinion]
    weights: Mapping[str, Weights]  # by lead

    @cached_property
    def leads(self) -> Ints:
        """For each species, the place of the first opinion on it, or −1."""
        leads = np.full(len(self.species), -1)
        for at, opinion in reversed(list(enumerate(self.opinions))):
            leads[opinion.places] = at
        return leads

    @property
    def judged(self) -> Mask:
        return np.asarray(self.leads >= 0)

    def weights_of(self, place: int) -> Weights:
        return self.weights[self.opinions[self.leads[place]].scorer]

    @cached_property
    def logits(self) -> Floats:
        """Before any prior. A species that no scorer can judge gets the median."""
        logits = np.zeros(len(self.species))
        for lead, place in zip(*np.unique(self.leads, return_index=True), strict=True):
            for opinion in self.opinions[lead:] if lead >= 0 else ():
                said = weighted(self.weights_of(place).sum, opinion.measures)
                logits[opinion.places] += said * (self.leads[opinion.places] == lead)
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
