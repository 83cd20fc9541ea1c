"""The specimens that the rest of a library contradicts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import softmax

from leafwise.arrays import Mask
from leafwise.index.fitted import held_out_rankings
from leafwise.index.folds import grouped_folds
from leafwise.index.references import References
from leafwise.index.verdicts import margins, standing

# More folds leave more of the library to judge by, and each costs a fit.
_FOLDS = (10, 5)
_MANY_LEAVES = 2000
LEAST_DOUBT = 3.0  # odds of twenty to one against a label that is last in the list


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
    for place, ranking in held_out_rankings(library, tests, folds[examined]):
        logits, own = ranking.logits.copy(), np.searchsorted(ranking.species, tests.species[place])
        first = int(logits.argmax())
        odds = standing(ranking.species, softmax(logits), first, np.zeros(len(logits)), {})
        is_unlike = margins([ranking], first, odds).alike < 0
        # Outdoors, right labels are often second or third, and wrong ones anywhere in the list.
        depth = np.log1p((logits > logits[own]).sum()) / np.log(max(len(logits), 2))
        doubt, logits[own] = (logits.max() - logits[own]) * depth, -np.inf
        if doubt > LEAST_DOUBT or is_unlike:
            suspects.append(
                Suspect(
                    int(tests.specimens[place]),
                    int(tests.species[place]),
                    int(ranking.species[logits.argmax()]),
                    "nothing_alike" if is_unlike else "other_species",
                    max(float(doubt), LEAST_DOUBT),
                )
            )
    return sorted(suspects, key=lambda suspect: -suspect.doubt)
