"""What tells two species apart, in words, where that holds on leaves it was not fitted on."""

import math
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.features import OUTLINE_CLASSES, feature_names
from leafwise.study.trees.c45 import build_tree
from leafwise.study.trees.rules import Condition, extract_rules

# For each feature that can be put into words, the phrase for a low value and for a high one.
READABLE = {
    "contour.aspect_ratio": ("narrower", "broader"),
    "contour.rectangularity": ("more_tapering", "more_oblong"),
    "contour.hull_area_ratio": ("more_indented", "less_indented"),
    "contour.hull_perimeter_ratio": ("smoother_margin", "more_toothed_margin"),
    "curvature.max_distance_ratio": ("less_drawn_out_tip", "more_drawn_out_tip"),
}
# Where the outline fills less of its hull than this, lobes and not teeth make its margin long.
UNLOBED = 0.85
LOBED_MARGIN = ("less_divided", "more_divided")
PHRASES = {
    "narrower": "narrower",
    "broader": "broader",
    "more_tapering": "more tapering",
    "more_oblong": "more oblong",
    "more_indented": "more deeply indented",
    "less_indented": "less deeply indented",
    "smoother_margin": "with a smoother margin",
    "more_toothed_margin": "with a more toothed margin",
    "less_drawn_out_tip": "with a less drawn-out tip",
    "more_drawn_out_tip": "with a more drawn-out tip",
    "less_divided": "with a less divided outline",
    "more_divided": "with a more divided outline",
}

LEAST_HELD_OUT = 4  # leaves of each species
MOST_LEAVES = 200  # of each species, which keeps the fit within a few milliseconds
LEAST_ACCURACY = 0.8
LEAST_RECALL = 0.65
# Each phrase must be true by itself of this share of the pairs of held-out leaves.
LEAST_AGREEMENT = 0.7
MOST_CHANCE = 0.02

_NAMES = list(READABLE)
_COLUMNS = [feature_names(OUTLINE_CLASSES).index(name) for name in _NAMES]


@dataclass(frozen=True)
class Trait:
    code: str  # a key of PHRASES
    feature: str
    first: float  # the feature's median in each species
    second: float


@dataclass(frozen=True)
class Contrast:
    text: str  # how the first species differs from the second
    accuracy: float  # of the rule on the held-out leaves, as the mean of the two species' shares
    held_out: int
    traits: tuple[Trait, ...] = ()  # those of `text`, in its order


def tell_apart(
    first: Floats, second: Floats, first_groups: Ints, second_groups: Ints
) -> Contrast | None:
    """From rows of the outline features. Half of each species' groups fit a rule; half test it."""
    if min(len(np.unique(first_groups)), len(np.unique(second_groups))) < 2 * LEAST_HELD_OUT:
        return None
    ours, theirs = _one_a_group(first, first_groups), _one_a_group(second, second_groups)
    # As many of each, or the rule would favour the commoner species.
    n = min(len(ours), len(theirs)) // 2
    fitting = np.vstack([ours[1::2][:n], theirs[1::2][:n]])
    ours, theirs = ours[::2], theirs[::2]
    tree = build_tree(fitting, np.repeat([0, 1], n), max_depth=2)
    rules = [rule for rule in extract_rules(tree) if rule.label == 0 and rule.conditions]
    if not rules:
        return None
    conditions = max(rules, key=lambda rule: rule.j_measure).conditions
    if not all(_agreement(c, ours, theirs) >= LEAST_AGREEMENT for c in conditions[1:]):
        conditions = conditions[:1]
    hits, false_hits = _meets(ours, conditions), _meets(theirs, conditions)
    recalls = hits.mean(), 1 - false_hits.mean()
    if (
        np.mean(recalls) < LEAST_ACCURACY
        or min(recalls) < LEAST_RECALL
        or _agreement(conditions[0], ours, theirs) < LEAST_AGREEMENT
        or _chance(hits, false_hits) > MOST_CHANCE
    ):
        return None
    fill = fitting[:, _NAMES.index("contour.hull_area_ratio")].reshape(2, n)
    lobed = bool(np.median(fill, axis=1).min() < UNLOBED)
    traits = [_trait(condition, lobed, ours, theirs) for condition in conditions]
    traits.sort(key=lambda trait: PHRASES[trait.code].startswith("with"))
    phrases = [PHRASES[trait.code] for trait in traits]
    text = ", ".join(phrases) if phrases[-1].startswith("with") else " and ".join(phrases)
    if phrases[0].startswith("with"):
        text = text.replace(", with", " and")
    return Contrast(text, float(np.mean(recalls)), len(ours) + len(theirs), tuple(traits))


def _one_a_group(values: Floats, groups: Ints) -> Floats:
    """Shots of one leaf are not independent evidence, so each group counts once."""
    rows = np.unique(groups, return_index=True)[1]
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_LEAVES)).astype(int)]
    return np.asarray(values)[np.ix_(rows, _COLUMNS)].astype(float)


def _meets(values: Floats, conditions: tuple[Condition, ...]) -> Mask:
    met: Mask = np.all(
        [(values[:, c.feature] > c.value) == (c.operator == ">") for c in conditions], axis=0
    )
    return met


def _agreement(condition: Condition, ours: Floats, theirs: Floats) -> float:
    gaps = ours[:, condition.feature, None] - theirs[:, condition.feature]
    return float(np.mean(gaps > 0 if condition.operator == ">" else gaps < 0))


def _chance(hits: Mask, false_hits: Mask) -> float:
    """Fisher's exact test: how often a rule that knows nothing would do as well."""
    ours, theirs, met = len(hits), len(false_hits), int(hits.sum() + false_hits.sum())
    counts = range(int(hits.sum()), min(ours, met) + 1)
    ways = sum(math.comb(ours, k) * math.comb(theirs, met - k) for k in counts)
    return ways / math.comb(ours + theirs, met)


def _trait(condition: Condition, lobed: bool, ours: Floats, theirs: Floats) -> Trait:
    name = _NAMES[condition.feature]
    codes = LOBED_MARGIN if lobed and name == "contour.hull_perimeter_ratio" else READABLE[name]
    first, second = (round(float(np.median(v[:, condition.feature])), 3) for v in (ours, theirs))
    return Trait(codes[condition.operator == ">"], name, first, second)
