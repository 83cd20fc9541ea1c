"""What is known of one photo once a model has looked at it."""

from dataclasses import dataclass, field

from leafwise.models.layout import Vectors

FLAWS = {
    "cluttered": "The background is cluttered: mark the leaf, or lay it on plain paper.",
    "cut_off": "The leaf is cut off by the edge of the photo: fit all of it in.",
    "too_small": "The leaf is too small in the photo: move closer.",
    "blurred": "The photo is blurred: hold still and focus on the leaf.",
}
# Why a verdict was given, for programs. A flaw's code stands where it alone keeps one uncertain.
REASON_CODES = (
    "clear_match",
    "distant_match",
    "genus_only",
    "no_clear_match",
    "nothing_alike",
    "empty_library",
    "no_leaf",
    *FLAWS,
)


@dataclass(frozen=True)
class Description:
    vector: Vectors | None  # None if the photo shows no plant
    embedded: bool
    flaws: tuple[str, ...] = ()  # keys of FLAWS
    organ: str = "auto"
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
