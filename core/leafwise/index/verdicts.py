"""From probabilities to a verdict, with its reason in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafwise.arrays import Floats, Ints
from leafwise.models.flaws import FLAWS

CONFIDENT = 0.88
# In multiples of a typical library leaf's distance from the others.
UNUSUAL = 1.9
UNKNOWN = 2.5
SURE_GENUS = 0.8


@dataclass(frozen=True)
class Candidate:
    species: int
    score: float  # the probability, given that the library holds the leaf's species
    similar: list[int]  # specimens of this species, nearest first


@dataclass(frozen=True)
class Answer:
    verdict: str  # confident, uncertain, unknown_species or no_leaf
    reason: str
    genus: str | None  # set when the genus is sure
    candidates: list[Candidate]
    hint_would_help: bool
    outline_only: bool
    strangeness: float = 0.0  # about 1 for a leaf like the library's own


def no_leaf(outline_only: bool) -> Answer:
    reason = "No leaf was found in the photo. Lay one leaf on plain paper and fill the frame."
    return Answer("no_leaf", reason, None, [], False, outline_only)


def empty_library(outline_only: bool) -> Answer:
    reason = "The library holds no leaves yet. Import a leaf set."
    return Answer("unknown_species", reason, None, [], False, outline_only)


def sure_genus(species: Ints, probabilities: Floats, genus_of: Mapping[int, str]) -> str | None:
    totals: dict[str, float] = {}
    likely = probabilities > 1e-4
    for one, probability in zip(
        species[likely].tolist(), probabilities[likely].tolist(), strict=True
    ):
        if genus := genus_of.get(one):
            totals[genus] = totals.get(genus, 0.0) + probability
    return next((genus for genus, total in totals.items() if total >= SURE_GENUS), None)


def judge(
    candidates: list[Candidate],
    genus: str | None,
    strangeness: float,
    flaws: Sequence[str],
    outline_only: bool,
) -> Answer:
    advice = [FLAWS[flaw] for flaw in FLAWS if flaw in flaws]
    if strangeness > UNKNOWN:
        verdict, genus = "unknown_species", None
        reason = "There is nothing like it in the library."
    elif candidates[0].score >= CONFIDENT:
        verdict = "uncertain" if flaws or strangeness > UNUSUAL else "confident"
        reason = "One species matches clearly better than the rest."
        if strangeness > UNUSUAL:
            reason += " But the match is not close, so the library may lack this species."
    elif genus:
        verdict, reason = "uncertain", f"The genus is most likely {genus}; the species is not sure."
    else:
        verdict, reason = "uncertain", "No species matches clearly enough."
    if verdict == "uncertain" and not advice:
        advice.append("Photos of more leaves of the plant would help.")
    if outline_only:
        advice.append("Only the outline was compared, since the model's embeddings are missing.")
    reason = " ".join([reason, *advice])
    return Answer(
        verdict, reason, genus, candidates, "cluttered" in flaws, outline_only, strangeness
    )
