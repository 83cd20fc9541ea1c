"""From probabilities to a verdict, with its reason in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafwise.index.evidence import Evidence
from leafwise.models.description import FLAWS, Description
from leafwise.models.layout import KIND, Kind
from leafwise.organs import may_be_leaf


@dataclass(frozen=True)
class Candidate:
    species: int
    score: float  # the probability, given that the library holds the leaf's species
    similar: list[int]  # specimens of this species, nearest first


@dataclass(frozen=True)
class Answer:
    verdict: str  # confident, uncertain, unknown_species or no_leaf
    reason_code: str
    reason: str
    genus: str | None  # set when the genus is sure
    candidates: list[Candidate]
    hint_would_help: bool
    outline_only: bool
    strangeness: float = 0.0  # about 1 for a leaf like the library's own


def no_leaf(outline_only: bool) -> Answer:
    reason = "No leaf was found in the photo. Let a leaf, a flower or a fruit fill the frame."
    return Answer("no_leaf", "no_leaf", reason, None, [], False, outline_only)


def nothing_to_compare(outline_only: bool, *, empty: bool) -> Answer:
    if empty:
        code, reason = "empty_library", "The library holds no leaves yet. Import a leaf set."
    else:
        code, reason = "nothing_alike", "The library knows outlines alone: send a leaf on paper."
    return Answer("unknown_species", code, reason, None, [], False, outline_only)


def judge(
    candidates: list[Candidate],
    evidence: Evidence,
    photos: Sequence[Description],
    outline_only: bool,
) -> Answer:
    doubt, genus = evidence.doubt, evidence.genus
    worst = min((photo.flaws for photo in photos), key=len)
    flaws = [flaw for flaw in FLAWS if flaw in worst]
    verdict, clear = "uncertain", "One species matches clearly better than the rest."
    is_clear = candidates[0].score >= doubt.confident
    is_close = (
        evidence.strangeness <= doubt.unusual and evidence.assurance >= doubt.confident_assurance
    )
    is_confident = is_clear and is_close and not flaws
    if evidence.genus_assurance < doubt.genus_assurance and not is_confident:
        genus = None
    if evidence.strangeness > doubt.unknown or evidence.resemblance < doubt.unknown_resemblance:
        verdict, code, genus = "unknown_species", "nothing_alike", None
        reason = "There is nothing like it in the library."
    elif is_confident:
        verdict, code, reason = "confident", "clear_match", clear
    elif is_clear and not is_close:
        code = "distant_match"
        reason = f"{clear} But the match is not close, so the library may lack this species."
    elif is_clear:
        code, reason = flaws[0], clear
    elif genus:
        code, reason = "genus_only", f"The genus is most likely {genus}; the species is not sure."
    else:
        code, reason = "no_clear_match", "No species matches clearly enough."

    markable = any(map(_is_markable, photos))
    advice = [FLAWS[flaw] for flaw in flaws if flaw != "cluttered" or markable]
    if verdict == "uncertain" and not advice:
        advice.append("More photos of the plant would help: a leaf, a flower, a fruit or its bark.")
    if outline_only:
        advice.append("Only the outline was compared, since the model's embeddings are missing.")
    hint_would_help = markable and verdict != "confident"
    reason = " ".join([reason, *advice])
    return Answer(
        verdict,
        code,
        reason,
        genus,
        candidates,
        hint_would_help,
        outline_only,
        evidence.strangeness,
    )


def _is_markable(photo: Description) -> bool:
    """Whether it shows a leaf that could not be told from its surroundings."""
    if "cluttered" in photo.flaws:
        return may_be_leaf(photo.organ)
    return (
        photo.organ == "leaf" and photo.vector is not None and photo.vector[KIND] == Kind.UNTRACED
    )
