"""Which of several models names a library's own plants best, and whether that is beyond noise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leafwise.arrays import Ints
from leafwise.errors import InputError
from leafwise.index.checks import FEWEST_LEAVES, STANDARD_ERRORS, TOLERATED_LOSS, error_of_mean
from leafwise.index.fitted import held_out_rankings
from leafwise.index.folds import even_sample, grouped_folds, species_sample
from leafwise.index.own_weights import with_own_weights
from leafwise.index.references import References

FOLDS = 5
FEWEST_OBSERVATIONS = 50
_FEWEST_SPECIES = 20  # in a sample of a library that has as many


class Described(NamedTuple):
    """What one model makes of the photos. Those of one plant have one group in both."""

    library: References
    observed: References  # `specimens` tells these apart


@dataclass(frozen=True)
class Score:
    n: int
    top1: float
    top5: float
    standard_error: float  # of the top-1
    # Over the library's own model, photo by photo. None if that was not scored.
    gain: float | None = None
    gain_error: float | None = None

    @property
    def verdict(self) -> int:
        """1 for a gain beyond the noise, −1 for such a loss, and otherwise 0."""
        gain, noise = self.gain or 0, STANDARD_ERRORS * (self.gain_error or 0)
        return int(np.sign(gain)) if abs(gain) > max(noise, TOLERATED_LOSS) else 0


class Scores(NamedTuple):
    plants: Score
    observations: Score | None  # if there are enough


def sample(library: References, most: int) -> References:
    """At most so many photos, of fewer species rather than of thinner ones.

    Names count for more where photos are few, so a thin sample would favour the models with names.
    """
    _folds(library)
    library = library.take(np.isin(library.species, library.species[grouped_folds(library) >= 0]))
    fitting = most * len(np.unique(library.species)) // len(library)
    library = species_sample(library, max(fitting, min(_FEWEST_SPECIES, most // FOLDS)))
    library = library.take(np.sort(even_sample(library, most)))
    _folds(library)
    return library


def _folds(library: References) -> Ints:
    folds = grouped_folds(library, FOLDS)
    if (count := int((folds >= 0).sum())) < FEWEST_LEAVES:
        raise InputError(
            f"Too few photos can be held out to compare models: {count}, and it takes "
            f"{FEWEST_LEAVES}. Import several plants each of at least two species.",
            "too_few_photos",
        )
    return folds


def compare(
    models: Mapping[str, Described], current: str, genus_of: Mapping[int, str]
) -> dict[str, Scores]:
    """Every model is fitted to the same photos, and asked about the same others."""
    libraries = _in_common({id_: each.library for id_, each in models.items()})
    observed = _in_common({id_: each.observed for id_, each in models.items()})

    def scores(tests: Mapping[str, References], folds: Ints) -> dict[str, Score]:
        asked = {id_: each.take(folds >= 0) for id_, each in tests.items()}
        places = {
            id_: _places(libraries[id_], each, folds[folds >= 0], genus_of)
            for id_, each in asked.items()
        }
        return {id_: _score(places[id_], places.get(current), asked[id_].groups) for id_ in asked}

    first = current if current in models else next(iter(models))
    on_plants, on_observations = scores(libraries, _folds(libraries[first])), {}
    if len(observed[first]) >= FEWEST_OBSERVATIONS:
        plants = np.unique(observed[first].groups, return_inverse=True)[1]
        on_observations = scores(observed, plants % FOLDS)
    return {id_: Scores(on_plants[id_], on_observations.get(id_)) for id_ in models}


def recommended(found: Mapping[str, Scores], current: str) -> str:
    """The one that gains most, among those with a gain beyond the noise and no such loss."""
    gains = {
        id_: sum(each.gain or 0 for each in scores if each)
        for id_, scores in found.items()
        if {each.verdict for each in scores if each} - {0} == {1}
    }
    return max(gains, key=gains.__getitem__, default=current)


def _in_common(each: Mapping[str, References]) -> dict[str, References]:
    """The photos that all have, in one order. Only their own species are candidates."""
    common, found = set.intersection(*(set(it.specimens.tolist()) for it in each.values())), {}
    for id_, photos in each.items():
        order = np.argsort(photos.specimens)
        kept = photos.take(order[np.isin(photos.specimens[order], list(common))])
        found[id_] = replace(kept, names=kept.names.take(np.isin(kept.names.species, kept.species)))
    return found


def _places(
    library: References, tests: References, folds: Ints, genus_of: Mapping[int, str]
) -> Ints:
    """How many species rank ahead of each photo's own. A library's own weights never see it."""
    places = np.full(len(tests), np.iinfo(np.int64).max)
    refine = partial(with_own_weights, genus_of=genus_of)
    for at, ranking in held_out_rankings(library, tests, folds, refine=refine):
        own = (ranking.species == tests.species[at]) & ranking.judged
        if own.any():
            places[at] = (ranking.logits[ranking.judged] >= ranking.logits[own][0]).sum() - 1
    return places


def _score(places: Ints, before: Ints | None, groups: Ints) -> Score:
    right = (places == 0).astype(float)
    top5 = float((places < 5).mean())
    score = Score(len(right), float(right.mean()), top5, error_of_mean(right, groups))
    if before is None:
        return score
    change = right - (before == 0)
    return replace(score, gain=float(change.mean()), gain_error=error_of_mean(change, groups))
