"""How much the likeliest species has in its favour, beyond being likelier than the rest.

A probability takes for granted that the library holds the plant's species. These measures do not.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.index.matching import Match
from leafwise.models.tuning import Doubt

_CONTENDERS = 64


class _Contender(NamedTuple):
    species: int
    score: float
    resemblance: float


@dataclass(frozen=True)
class Evidence:
    doubt: Doubt  # the thresholds of the channel that these were measured in
    strangeness: float
    resemblance: float
    assurance: float
    genus: str | None  # if its species are likely enough together
    genus_assurance: float


def weigh(
    matches: Sequence[Match], species: Ints, probabilities: Floats, genus_of: Mapping[int, str]
) -> Evidence:
    """`matches` has, for each photo, the one that judges the likeliest of `species`."""
    best = int(species[probabilities.argmax()])
    found = []
    for fit in {id(match.fit): match.fit for match in matches}.values():
        alike = [match for match in matches if match.fit is fit]
        doubt, views = fit.channel.tuned.doubt, list(_leading(alike))
        genus = _sure_genus(species, probabilities, genus_of, doubt)
        found.append(
            Evidence(
                doubt,
                strangeness=min(float(match.strangeness[0]) for match in alike),
                resemblance=max(float(match.resemblance[0]) for match in alike),
                assurance=max(_species_assurance(view, best) for view in views),
                genus=genus,
                genus_assurance=max(_genus_assurance(view, genus, genus_of) for view in views),
            )
        )
    return max(found, key=_merit)


def _merit(evidence: Evidence) -> tuple[float, float]:
    threshold = evidence.doubt.confident_assurance
    return (evidence.assurance - threshold if np.isfinite(threshold) else 0, -evidence.strangeness)


def _leading(matches: Sequence[Match]) -> Iterator[list[_Contender]]:
    """The best species for each photo alone, and for all together, whose rivals often differ."""
    scores = np.array([match.scores[0] for match in matches])
    alike = np.array([match.alike[0] for match in matches])
    species = matches[0].fit.species
    for row, near in zip([*scores, scores.mean(axis=0)], [*alike, alike.max(axis=0)], strict=True):
        best = np.argsort(-row)[:_CONTENDERS]
        yield list(map(_Contender, species[best].tolist(), row[best].tolist(), near[best].tolist()))


def _species_assurance(leading: Sequence[_Contender], species: int) -> float:
    own = next((each for each in leading if each.species == species), None)
    rival = max((each.score for each in leading if each is not own), default=0)
    return -np.inf if own is None else 2 * (own.score + own.resemblance) - rival


def _genus_assurance(
    leading: Sequence[_Contender], genus: str | None, genus_of: Mapping[int, str]
) -> float:
    """One species may resemble a stranger by chance, so it is the genus's second that counts."""
    own = [each for each in leading if genus and genus_of.get(each.species) == genus]
    rival = max((each.score for each in leading if each not in own), default=0)
    return -np.inf if len(own) < 2 else 2 * (own[1].score - rival) + own[0].resemblance


def _sure_genus(
    species: Ints, probabilities: Floats, genus_of: Mapping[int, str], doubt: Doubt
) -> str | None:
    totals: dict[str, float] = {}
    likely = probabilities > 1e-4
    for one, probability in zip(
        species[likely].tolist(), probabilities[likely].tolist(), strict=True
    ):
        if genus := genus_of.get(one):
            totals[genus] = totals.get(genus, 0.0) + probability
    return next((genus for genus, total in totals.items() if total >= doubt.sure_genus), None)
