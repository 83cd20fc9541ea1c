"""How well a library knows its own leaves, and whether a change made it worse."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc, softmax

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.fitted import fit_index, held_out_rankings
from leafwise.index.folds import even_sample, grouped_folds
from leafwise.index.ranking import Ranking
from leafwise.index.references import References
from leafwise.models.descriptor import HEADER, is_traced

FEWEST_LEAVES = 20  # to score
MOST_LEAVES = 2000  # scored; the fits still hold every other leaf
TOLERATED_LOSS = 0.02
STANDARD_ERRORS = 2
CONFUSED_PAIRS = 50
MOST_LABELS = 300  # checked
# A label is contradicted if it ranks below this share or number of the species, as most random
# labels do; or if it gets under the first of these probabilities and another over the second.
CREDIBLE_PLACE, CREDIBLE_RANK = 0.3, 50
UNLIKELY, LIKELY = 0.02, 0.5
# About this share of right labels is contradicted by a small library of photos outdoors. Below the
# second number, the chance of a set's contradictions is too low for that. So it takes three.
RIGHT_YET_CONTRADICTED, BAD_LUCK = 0.2, 0.01
ABLE_LEAD = 0.4  # of a library's top-1 over chance, for its word on labels to count by itself


@dataclass(frozen=True)
class LibraryScore:
    n: int
    top1: float
    top5: float
    by_species: dict[int, tuple[int, int]]  # right, and scored
    confused: list[tuple[int, int, int]]  # the true species, the one given, and how often


@dataclass(frozen=True)
class Labels:
    """What the library makes of the labels of the photos that a change adds."""

    added: int = 0
    checked: int = 0  # one photo of each plant that it can judge
    contradicted: int = 0
    is_credible: bool = True  # to its photos, whether or not they are able to judge

    @property
    def are_wrong(self) -> bool:
        """Most are contradicted, and too many for bad luck with right labels."""
        if 2 * self.contradicted < self.checked or not self.contradicted:
            return False
        return bool(bdtrc(self.contradicted - 1, self.checked, RIGHT_YET_CONTRADICTED) < BAD_LUCK)

    def __str__(self) -> str:
        if not self.checked:
            return "The new labels were not checked: no photo or name here can speak for them."
        return (
            f"Labels checked: {self.checked} of {self.added} new. "
            f"The library contradicts {self.contradicted or 'none'} of them."
        )


@dataclass(frozen=True)
class Comparison:
    n: int
    old: float | None  # top-1; None unless scored
    new: float | None
    standard_error: float | None  # of the difference
    scored: bool
    worse: bool
    reason: str
    labels: Labels = Labels()


def score_library(
    references: References, outline_columns: Sequence[int] | None = None
) -> LibraryScore | None:
    """Accuracy on grouped folds, or None if too few leaves have another group of their species."""
    tests, folds = _test_folds(references)
    if len(tests) < FEWEST_LEAVES:
        return None
    species = np.union1d(references.species, references.names.species)
    given = _held_out_answers(references, outline_columns, tests, folds, species, 5)
    right = given[:, 0] == tests.species
    totals, hits = Counter(tests.species.tolist()), Counter(tests.species[right].tolist())
    wrong = ~right & (given[:, 0] >= 0)
    pairs = Counter(zip(tests.species[wrong].tolist(), given[wrong, 0].tolist(), strict=True))
    return LibraryScore(
        n=len(tests),
        top1=float(right.mean()),
        top5=float((given == tests.species[:, None]).any(axis=1).mean()),
        by_species={species: (hits[species], total) for species, total in totals.items()},
        confused=[(*pair, count) for pair, count in pairs.most_common(CONFUSED_PAIRS)],
    )


def compare_libraries(
    old: References,
    new: References,
    *,
    old_columns: Sequence[int] | None = None,
    new_columns: Sequence[int] | None = None,
    reviewed: bool = False,
) -> Comparison:
    """Score both on the same grouped folds of the specimens that they share, and check new labels.

    Only species that both hold are candidates. Each library reads a test leaf from its own matrix,
    so the two may differ in descriptors, and judges it by its own label. Wrong labels may spare the
    old leaves, and still mislead the photos that resemble them. If the new ones were `reviewed` one
    by one, a few that are contradicted are likelier to be hard photos than wrong labels.
    """
    species = np.intersect1d(old.species, new.species)
    shared = np.intersect1d(
        old.specimens[np.isin(old.species, species)], new.specimens[np.isin(new.species, species)]
    )
    tests, folds = _test_folds(new.take(np.isin(new.specimens, shared)))
    order = np.argsort(old.specimens)
    old_tests = old.take(order[np.searchsorted(old.specimens[order], tests.specimens)])

    def compared(old: References, new: References) -> Comparison:
        if (n := len(tests)) < FEWEST_LEAVES:
            why = f"too few leaves can be held out ({n}, and it takes {FEWEST_LEAVES})"
            reason = f"Not compared: {why if len(old) else 'there is no earlier library'}."
            return Comparison(n, None, None, None, scored=False, worse=False, reason=reason)
        before = _held_out_answers(old, old_columns, old_tests, folds, species, 1)[:, 0]
        after = _held_out_answers(new, new_columns, tests, folds, species, 1)[:, 0]
        return _comparison(before == old_tests.species, after == tests.species, tests.groups)

    comparison, is_added = compared(old, new), ~np.isin(new.specimens, old.specimens)
    if not is_added.any():
        return comparison
    is_able = (comparison.old or 0) > 1 / max(len(species), 1) + ABLE_LEAD
    labels = _check_labels(new.take(is_added), new.take(~is_added), new_columns, is_able=is_able)
    # A fit gives a new collection as much say as an old one, and favours the one that a photo
    # resembles. The first costs a few points on the old collection's own leaves, to gain many on
    # strangers' photos; the second can hide wrong labels. So fits that weigh all leaves alike give
    # a second opinion: credible leaves must pass one of the two, and others both.
    if comparison.worse == labels.is_credible and len(np.unique(new.collections)) > 1:
        comparison = compared(_as_one_collection(old), _as_one_collection(new))
    are_wrong = labels.are_wrong and (not reviewed or labels.checked >= FEWEST_LEAVES)
    reason = f"{labels} {comparison.reason}"
    return replace(comparison, worse=comparison.worse or are_wrong, reason=reason, labels=labels)


def _as_one_collection(references: References) -> References:
    return replace(references, collections=np.zeros_like(references.collections))


def _check_labels(
    added: References, library: References, columns: Sequence[int] | None, *, is_able: bool
) -> Labels:
    """A library that knows its own photos judges those of a species and kind that it has.

    Any other photo is judged by names alone, among which the starter's count too.
    """
    plants = added.take(np.unique(added.groups, return_index=True)[1])
    tests = plants.take(even_sample(plants, MOST_LABELS))
    index = fit_index(library, outline_columns=columns)
    known = np.isin(index.species, library.species)
    traced = is_traced(library.read(HEADER))
    of_kind = {kind: np.isin(index.species, library.species[traced == kind]) for kind in (0, 1)}
    # Names may be unable to tell the new species from each other, so all of those may come first.
    depth = CREDIBLE_RANK + len(np.unique(added.species))
    places, verdicts = [], []
    for row, label, kind in zip(
        tests.rows, tests.species, is_traced(tests.read(HEADER)), strict=True
    ):
        ranking, is_own = index.rank(np.asarray(tests.matrix[row])), index.species == label
        by_name = replace(ranking, opinions=[it for it in ranking.opinions if it.scorer == "names"])
        if standing := _standing(ranking, is_own, known, depth):
            places.append(standing[0])
        standing = _standing(ranking, is_own, of_kind[int(kind)], depth) if is_able else None
        if standing := standing or _standing(by_name, is_own, by_name.judged, depth):
            verdicts.append(standing[1])
    is_credible = not places or bool(np.mean(places) < CREDIBLE_PLACE)
    return Labels(len(added), len(verdicts), sum(verdicts), is_credible)


def _standing(ranking: Ranking, is_own: Mask, among: Mask, depth: int) -> tuple[float, bool] | None:
    """How far down these species a label ranks, from 0 to 1, and whether it is contradicted."""
    among = among & ranking.judged
    if among.sum() < 2 or not is_own[among].any():
        return None
    chances = softmax(ranking.logits[among])
    own = chances[is_own[among]][0]
    ahead = int((chances > own).sum())
    place = ahead / (len(chances) - 1)
    is_far_down = place > CREDIBLE_PLACE or ahead >= depth
    return place, bool(is_far_down or (own < UNLIKELY and chances.max() > LIKELY))


def error_of_mean(values: Floats, groups: Ints) -> float:
    """Shots of one leaf stand or fall together, so the standard error is taken over groups."""
    groups = np.unique(groups, return_inverse=True)[1]
    return float(np.linalg.norm(np.bincount(groups, values - values.mean())) / len(values))


def _comparison(was: Mask, now: Mask, groups: Ints) -> Comparison:
    n = len(was)
    change = now.astype(float) - was
    error = error_of_mean(change, groups)
    worse = bool(-change.mean() > max(TOLERATED_LOSS, STANDARD_ERRORS * error))
    reason = (
        f"Top-1 {'fell' if worse else 'went'} from {was.mean():.1%} to {now.mean():.1%} "
        f"on {n} held-out leaves (standard error {100 * error:.1f} points)."
    )
    return Comparison(n, float(was.mean()), float(now.mean()), error, True, worse, reason)


def _test_folds(references: References) -> tuple[References, Ints]:
    """The leaves to score, and the fold of each."""
    folds = grouped_folds(references)
    chosen = np.flatnonzero(folds >= 0)
    if len(chosen) > MOST_LEAVES:
        chosen = chosen[even_sample(references.take(chosen), MOST_LEAVES)]
    return references.take(chosen), folds[chosen]


def _held_out_answers(
    library: References,
    outline_columns: Sequence[int] | None,
    tests: References,
    folds: Ints,
    candidates: Ints,
    depth: int,
) -> Ints:
    """Each test leaf's likeliest candidates, padded with −1, from fits without its fold."""
    given = np.full((len(tests), depth), -1, np.int64)
    for place, ranking in held_out_rankings(library, tests, folds, outline_columns):
        allowed = np.flatnonzero(np.isin(ranking.species, candidates) & ranking.judged)
        best = allowed[np.argsort(-ranking.logits[allowed])[:depth]]
        given[place, : len(best)] = ranking.species[best]
    return given
