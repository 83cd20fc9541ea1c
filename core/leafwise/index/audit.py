"""The specimens that the rest of a library contradicts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from leafwise.arrays import Mask
from leafwise.index.folds import grouped_folds
from leafwise.index.held_out import held_out_rankings
from leafwise.index.references import References

# More folds leave more of the library to judge by, and each costs a fit.
_FOLDS = (10, 5)
_MANY_LEAVES = 2000
_UNLIKE = 2  # the least doubt, in thresholds, of a picture that resembles nothing


@dataclass(frozen=True)
class Suspect:
    specimen: int
    species: int
    looks_like: int  # the likeliest other species
    reason: Literal["other_species", "nothing_alike"]
    doubt: float  # the log-odds against its label, less where few species beat it


def find_suspects(library: References, among: Mask | None = None) -> list[Suspect]:
    """The most doubtful first. `among` marks the specimens to examine; by default, all.

    A species' only plant is passed over, since nothing can speak for it.
    """
    folds = grouped_folds(library, _FOLDS[len(library) > _MANY_LEAVES])
    examined = (folds >= 0) & (True if among is None else among)
    tests, suspects = library.take(examined), []
    for places, ranking in held_out_rankings(library, tests, folds[examined]):
        logs, rows = ranking.log_probabilities.copy(), np.arange(len(places))
        own = np.searchsorted(ranking.species, tests.species[places]).clip(max=logs.shape[1] - 1)
        label = logs[rows, own]
        # Outdoors, right labels are often second or third, and wrong ones anywhere in the list.
        depth = np.log1p((logs > label[:, None]).sum(axis=1)) / np.log(max(logs.shape[1], 2))
        logs[rows, own] = -np.inf
        match = ranking.judges[0][0]
        tuned = match.fit.channel.tuned.doubt
        unlike = match.resemblance < tuned.unknown_resemblance
        doubts = np.maximum((logs.max(axis=1) - label) * depth, _UNLIKE * tuned.suspect * unlike)
        for at in np.flatnonzero(doubts > tuned.suspect):
            suspects.append(
                Suspect(
                    int(tests.specimens[places[at]]),
                    int(tests.species[places[at]]),
                    int(ranking.species[logs[at].argmax()]),
                    "nothing_alike" if unlike[at] else "other_species",
                    float(doubts[at]),
                )
            )
    return sorted(suspects, key=lambda suspect: -suspect.doubt)
