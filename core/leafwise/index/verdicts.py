"""From probabilities to a verdict, with its reason in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import logit

from leafwise.arrays import Floats, Ints
from leafwise.index.ranking import Ranking
from leafwise.index.weights import weighted
from leafwise.models.descriptor import FLAWS, KIND, Description, Kind
from leafwise.photos.organs import may_be_leaf

SUREST = 0.999  # odds beyond this say no more
_CLEAR_SCORE = 0.8  # from which a reason calls the first species clearly better
_NEGLIGIBLE = 1e-5

_CLEAR = "One species matches clearly better than the rest."
REASONS = {
    **dict.fromkeys(("clear_match", *FLAWS), _CLEAR),
    "distant_match": f"{_CLEAR} But the match is not close, so the library may lack this species.",
    "genus_only": "The genus is most likely {genus}; the species is not sure.",
    "no_clear_match": "No species matches clearly enough.",
    "nothing_alike": "There is nothing like it in the library.",
    "empty_library": "The library holds no leaves yet. Import a leaf set.",
    "no_leaf": "The photo shows no plant. Let a leaf, a flower or a fruit fill the frame.",
}
ADVICE = {
    **FLAWS,
    "more_photos": "More photos of the plant would help: a leaf, a flower, a fruit or its bark.",
    "use_paper": "The library knows outlines alone: send a leaf on paper.",
    "outline_only": "Only the outline was compared, since the model's embeddings are missing.",
}


@dataclass(frozen=True)
class Candidate:
    species: int
    score: float  # the probability, given that the library holds the leaf's species
    similar: list[int]  # specimens of this species, nearest first
    known_by: Literal["photos", "name"] = "photos"


@dataclass(frozen=True)
class Answer:
    verdict: str  # confident, uncertain, unknown_species or no_leaf
    reason_code: str  # a key of REASONS
    advice: list[str]  # keys of ADVICE
    genus: str | None  # set when the genus is sure
    candidates: list[Candidate]
    hint_would_help: bool
    outline_only: bool

    @property
    def reason_values(self) -> dict[str, str]:
        return {"genus": self.genus or ""} if self.reason_code == "genus_only" else {}

    @property
    def reason(self) -> str:
        """It is made of the codes and values alone, so an app can say the same from those."""
        first = REASONS[self.reason_code].format(**self.reason_values)
        return " ".join([first, *(ADVICE[code] for code in self.advice)])


def no_leaf(outline_only: bool) -> Answer:
    return Answer("no_leaf", "no_leaf", [], None, [], False, outline_only)


def nothing_to_compare(outline_only: bool, *, empty: bool) -> Answer:
    code, advice = ("empty_library", []) if empty else ("nothing_alike", ["use_paper"])
    return Answer("unknown_species", code, advice, None, [], False, outline_only)


class Margins(NamedTuple):
    """By how much each of a verdict's log-odds passes its threshold."""

    species: float
    genus: float
    held: float
    alike: float


def standing(
    species: Ints, scores: Floats, first: int, prior: Floats, genus_of: Mapping[int, str]
) -> dict[str, float]:
    """The log-odds of the first species and of its genus, and whether the starter competed."""
    genus, likely = genus_of.get(int(species[first])), scores > _NEGLIGIBLE
    kin = [genus_of.get(each) == genus for each in species[likely].tolist()]
    shares = np.array([scores[first], scores[likely][kin].sum() if genus else scores[first]])
    odds, genus_odds = logit(shares.clip(_NEGLIGIBLE, SUREST)).tolist()
    return {"odds": odds, "genus_odds": genus_odds, "starter": float((prior[scores > 0] < 0).any())}


def margins(rankings: Sequence[Ranking], first: int, odds: Mapping[str, float]) -> Margins:
    """The mean over a plant's photos, each by the weights for its kind."""
    found = [
        [weighted(getattr(each.weights_of(first), name), measures) for name in Margins._fields]
        for each in rankings
        if each.judged[first]
        for measures in [{"bias": 1.0, "threshold": -1.0, **odds, **each.measures_of(first)}]
    ]
    return Margins(*np.mean(found, axis=0).tolist())


def judge(
    candidates: list[Candidate],
    passed: Margins,
    genus: str | None,
    photos: Sequence[Description],
    outline_only: bool,
) -> Answer:
    """`genus` is the first candidate's."""
    worst = min((photo.flaws for photo in photos), key=len)
    flaws = [flaw for flaw in FLAWS if flaw in worst]
    verdict, is_sure = "uncertain", min(passed) > 0
    genus = genus if min(passed.genus, passed.alike) > 0 and "cluttered" not in flaws else None
    if passed.alike < 0:
        verdict, code = "unknown_species", "nothing_alike"
    elif is_sure and not flaws:
        verdict, code = "confident", "clear_match"
    elif is_sure:
        code = flaws[0]
    elif candidates[0].score >= _CLEAR_SCORE and passed.held > -np.inf:  # or it was not judged
        code = "distant_match"
    else:
        code = "genus_only" if genus else "no_clear_match"

    markable = any(map(_is_markable, photos))
    advice = [flaw for flaw in flaws if flaw != "cluttered" or markable]
    if verdict == "uncertain" and not advice:
        advice.append("more_photos")
    if outline_only:
        advice.append("outline_only")
    would_help = markable and verdict != "confident"
    return Answer(verdict, code, advice, genus, candidates, would_help, outline_only)


def _is_markable(photo: Description) -> bool:
    """Whether it shows a leaf that could not be told from its surroundings."""
    if "cluttered" in photo.flaws:
        return may_be_leaf(photo.organ)
    return (
        photo.organ == "leaf" and photo.vector is not None and photo.vector[KIND] == Kind.UNTRACED
    )
