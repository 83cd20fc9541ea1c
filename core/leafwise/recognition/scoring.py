"""How well a library knows its own leaves, and whether a change made it worse."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Ints
from leafwise.recognition.channels import Channel, channels_for
from leafwise.recognition.folds import even_sample, grouped_folds
from leafwise.recognition.index import fit_channels
from leafwise.recognition.references import References
from leafwise.recognition.vectors import HEADER

FEWEST_LEAVES = 20  # to score
MOST_LEAVES = 3000  # scored; the fits still hold every other leaf
FOLD_FIT_LEAVES = 4000
TOLERATED_LOSS = 0.02
STANDARD_ERRORS = 2
CONFUSED_PAIRS = 50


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


def score_library(references: References) -> LibraryScore | None:
    """Accuracy on grouped folds, or None if too few leaves have another group of their species."""
    tests, folds = _test_folds(references)
    if len(tests) < FEWEST_LEAVES:
        return None
    given = _held_out_answers(references, None, tests, folds, np.unique(references.species))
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
    before = _held_out_answers(old, old_columns, old_tests, folds, species)[:, 0]
    after = _held_out_answers(new, new_columns, tests, folds, species)[:, 0]
    was, now = before == old_tests.species, after == tests.species
    change = now.astype(float) - was
    # Shots of one leaf stand or fall together, so the error is taken over groups.
    groups = np.unique(tests.groups, return_inverse=True)[1]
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
) -> Ints:
    """Each test leaf's five likeliest candidates, padded with −1, from fits without its fold."""
    routes = [channels_for(header) for header in tests.read(HEADER)]
    given = np.full((len(tests), 5), -1, np.int64)
    for fold in np.unique(folds):
        rest = library.take(~np.isin(library.groups, tests.groups[folds == fold]))
        needed = _needed_channels(rest, set(routes))
        index = fit_channels(rest, outline_columns, needed, FOLD_FIT_LEAVES, calibrate=False)
        for route in set(routes) - {()}:
            alike = np.flatnonzero((folds == fold) & np.array([each == route for each in routes]))
            if len(alike):
                ranking = index.rank(tests.take(alike).read(slice(None)))
                allowed = np.isin(ranking.species, candidates)
                best = np.argsort(-ranking.log_probabilities[:, allowed], axis=1)[:, :5]
                given[alike, : best.shape[1]] = ranking.species[allowed][best]
    return given


def _needed_channels(library: References, routes: set[tuple[Channel, ...]]) -> list[Channel]:
    """On each route, only the channels that add species to those before them."""
    headers = library.read(HEADER)
    needed = set()
    for route in routes:
        known = 0
        for channel in route:
            count = len(np.unique(library.species[channel.serves(headers)]))
            if count > known:
                needed.add(channel)
                known = count
    return list(needed)
