"""From probabilities to a verdict, with its reason in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafwise.index.evidence import Evidence
from leafwise.models.description import FLAWS, Description
from leafwise.models.layout import KIND, Kind
from leafwise.photos.organs import may_be_leaf

_CLEAR = "One species matches clearly better than the rest."
REASONS = {
    **dict.fromkeys(("clear_match", *FLAWS), _CLEAR),
    "distant_match": f"{_CLEAR} But the match is not close, so the library may lack this species.",
    "genus_only": "The genus is most likely {genus}; the species is not sure.",
    "no_clear_match": "No species matches clearly enough.",
    "nothing_alike": "There is nothing like it in the library.",
    "empty_library": "The library holds no leaves yet. Import a leaf set.",
    "no_leaf": "No leaf was found in the photo. Let a leaf, a flower or a fruit fill the frame.",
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


@dataclass(frozen=True)
class Answer:
    verdict: str  # confident, uncertain, unknown_species or no_leaf
    reason_code: str  # a key of REASONS
    advice: list[str]  # keys of ADVICE
    genus: str | None  # set when the genus is sure
    candidates: list[Candidate]
    hint_would_help: bool
    outline_only: bool
    strangeness: float = 0.0  # about 1 for a leaf like the library's own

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


def judge(
    candidates: list[Candidate],
    evidence: Evidence,
    photos: Sequence[Description],
    outline_only: bool,
) -> Answer:
    doubt, genus = evidence.doubt, evidence.genus
    worst = min((photo.flaws for photo in photos), key=len)
    flaws = [flaw for flaw in FLAWS if flaw in worst]
    verdict = "uncertain"
    is_clear = candidates[0].score >= doubt.confident
    is_close = (
        evidence.strangeness <= doubt.unusual and evidence.assurance >= doubt.confident_assurance
    )
    is_confident = is_clear and is_close and not flaws
    if evidence.genus_assurance < doubt.genus_assurance and not is_confident:
        genus = None
    if evidence.strangeness > doubt.unknown or evidence.resemblance < doubt.unknown_resemblance:
        verdict, code, genus = "unknown_species", "nothing_alike", None
    elif is_confident:
        verdict, code = "confident", "clear_match"
    elif is_clear:
        code = flaws[0] if is_close else "distant_match"
    else:
        code = "genus_only" if genus else "no_clear_match"

    markable = any(map(_is_markable, photos))
    advice = [flaw for flaw in flaws if flaw != "cluttered" or markable]
    if verdict == "uncertain" and not advice:
        advice.append("more_photos")
    if outline_only:
        advice.append("outline_only")
    would_help = markable and verdict != "confident"
    return Answer(
        verdict, code, advice, genus, candidates, would_help, outline_only, evidence.strangeness
    )


def _is_markable(photo: Description) -> bool:
    """Whether it shows a leaf that could not be told from its surroundings."""
    if "cluttered" in photo.flaws:
        return may_be_leaf(photo.organ)
    return (
        photo.organ == "leaf" and photo.vector is not None and photo.vector[KIND] == Kind.UNTRACED
    )
