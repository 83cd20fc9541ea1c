"""How well a library knows its own leaves, and whether a change made it worse."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.fitted import held_out_rankings
from leafwise.index.folds import even_sample, grouped_folds
from leafwise.index.references import References
from leafwise.models.descriptor import HEADER, is_traced

FEWEST_LEAVES = 20  # to score
MOST_LEAVES = 2000  # scored; the fits still hold every other leaf
TOLERATED_LOSS = 0.02
STANDARD_ERRORS = 2
CONFUSED_PAIRS = 50
# Labels are credible if, on average, the old library ranks them within this share of its species.
# Labels given at random lie halfway.
CREDIBLE_PLACE = 0.3
CREDIBILITY_LEAVES = 300
ABLE_LEAD = 0.4  # of a library's top-1 over chance, for its word on labels to count by itself


@dataclass(frozen=True)
class LibraryScore:
    n: int
    top1: float
    top5: float
    by_species: dict[int, tuple[int, int]]  # right, and scored
    confused: list[tuple[int, int, int]]  # the true species, the one given, and how often


@dataclass(frozen=True)
class Comparison:
    n: int
    old: float | None  # top-1; None unless scored
    new: float | None
    standard_error: float | None  # of the difference
    scored: bool
    worse: bool
    reason: str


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
) -> Comparison:
    """Score both on the same grouped folds of the specimens that they share.

    Only species that both hold are candidates. Each library reads a test leaf from its own matrix,
    so the two may differ in descriptors, and judges it by its own label.
    """
    species = np.intersect1d(old.species, new.species)
    shared = np.intersect1d(
        old.specimens[np.isin(old.species, species)], new.specimens[np.isin(new.species, species)]
    )
    tests, folds = _test_folds(new.take(np.isin(new.specimens, shared)))
    n = len(tests)
    if n < FEWEST_LEAVES:
        reason = f"Too few leaves to score: {n} can be held out, and it takes {FEWEST_LEAVES}."
        return Comparison(n, None, None, None, scored=False, worse=False, reason=reason)

    order = np.argsort(old.specimens)
    old_tests = old.take(order[np.searchsorted(old.specimens[order], tests.specimens)])

    def compared(old: References, new: References) -> Comparison:
        before = _held_out_answers(old, old_columns, old_tests, folds, species, 1)[:, 0]
        after = _held_out_answers(new, new_columns, tests, folds, species, 1)[:, 0]
        return _comparison(before == old_tests.species, after == tests.species, tests.groups)

    added = new.take(np.isin(new.species, species) & ~np.isin(new.specimens, shared))
    comparison = compared(old, new)
    if not len(added) or len(np.unique(new.collections)) == 1:
        return comparison
    # A fit gives a new collection as much say as an old one, and favours the one that a photo
    # resembles. The first costs a few points on the old collection's own leaves, to gain many on
    # strangers' photos; the second can hide wrong labels. So fits that weigh all leaves alike give
    # a second opinion: credible leaves must pass one of the two, and others both.
    places = _label_places(added, old, old_columns, species)
    if comparison.worse == (places.mean() < CREDIBLE_PLACE):
        comparison = compared(_as_one_collection(old), _as_one_collection(new))
    return comparison if comparison.worse else _unless_contradicted(comparison, added, old, places)


def _unless_contradicted(
    comparison: Comparison, added: References, old: References, places: Floats
) -> Comparison:
    """Wrong labels may spare the old leaves, and still mislead the photos that resemble them.

    Only a library that knows its own leaves can say so, and only of photos of its own kind.
    """
    tests = added.take(even_sample(added, CREDIBILITY_LEAVES))
    mostly_traced = is_traced(old.read(HEADER)).mean() > 0.5
    judged = places[is_traced(tests.read(HEADER)) == mostly_traced]
    by_chance = 1 / len(np.unique(old.species))
    is_able = (comparison.old or 0) > by_chance + ABLE_LEAD
    if not is_able or len(judged) < FEWEST_LEAVES or judged.mean() < CREDIBLE_PLACE:
        return comparison
    reason = f"The library contradicts the labels of the new leaves. {comparison.reason}"
    return replace(comparison, worse=True, reason=reason)


def _as_one_collection(references: References) -> References:
    return replace(references, collections=np.zeros_like(references.collections))


def _label_places(
    added: References, old: References, columns: Sequence[int] | None, species: Ints
) -> Floats:
    """How far down the old library's ranking some new leaves' labels stand, from 0 to 1."""
    tests = added.take(even_sample(added, CREDIBILITY_LEAVES))
    ranked = _held_out_answers(
        old, columns, tests, np.zeros(len(tests), int), species, len(species)
    )
    own = ranked == tests.species[:, None]
    return np.asarray(np.where(own.any(axis=1), own.argmax(axis=1) / (len(species) - 1), 0.5))


def _comparison(was: Mask, now: Mask, groups: Ints) -> Comparison:
    n = len(was)
    change = now.astype(float) - was
    # Shots of one leaf stand or fall together, so the error is taken over groups.
    groups = np.unique(groups, return_inverse=True)[1]
    error = float(np.linalg.norm(np.bincount(groups, change - change.mean())) / n)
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
