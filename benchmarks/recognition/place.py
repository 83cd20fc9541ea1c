"""What a region's counts gain when they are right, and lose when they are wrong."""

import numpy as np

from benchmarks.recognition import pairings as p
from leafwise.index.place import Place
from leafwise.index.ranking import fused

TOWNS, SIGHTINGS = 100, 5000
MONTHS = np.arange(1, 13)


def _town(count, random, *, seasons):
    """The share of photos by species and month. The nth commonest species has 1/n of the first's.

    With seasons, each species has a month in which it is seen seven times as often as in its worst.
    """
    peaks = random.integers(0, 12, (count, 1))
    shares = np.exp(seasons * np.cos((MONTHS - peaks) * np.pi / 6))
    shares /= 1 + random.permutation(count)[:, None]
    return shares / shares.sum()


def _counts(shares, random):
    """As they might be reported. Noisy ones are each out by a factor of about e."""
    noisy = shares * np.exp(random.normal(size=(len(shares), 1)))
    reported = {"right": shares, "noisy": noisy / noisy.sum(), "wrong": random.permutation(shares)}
    return {"none": 0 * shares} | {
        title: random.poisson(SIGHTINGS * each) for title, each in reported.items()
    }


def _top1(cases, *, seasons):
    """By kind of counts: of all photos, the odd and the even species', and the rarer half's."""
    species = np.unique([case.truth for case in cases])
    logits = np.array(
        [fused([c.ranking])[np.searchsorted(c.ranking.species, species)] for c in cases]
    )
    truths = np.searchsorted(species, [case.truth for case in cases])
    odd, found = np.array([case.is_odd for case in cases]), {}
    for random in map(np.random.default_rng, range(TOWNS)):
        shares = _town(len(species), random, seasons=seasons)
        # In place of a draw, each photo counts in each month by the chance that it would be drawn.
        chances = (shares / np.bincount(truths)[:, None])[truths].T
        rare = (shares.sum(axis=1) < np.median(shares.sum(axis=1)))[truths]
        for title, counts in _counts(shares, random).items():
            place = Place(species, np.column_stack([np.zeros(len(species)), counts]))
            odds = (place.log_odds(species, month if seasons else None) for month in MONTHS)
            right = np.array([(logits + each).argmax(axis=1) == truths for each in odds])
            parts = (odd | ~odd, odd, ~odd, rare)
            found.setdefault(title, []).append(
                [np.average(right[:, own], weights=chances[:, own]) for own in parts]
            )
    return {title: 100 * np.mean(each, axis=0) for title, each in found.items()}


def place():
    """Top-1 on photos that are drawn by a long-tailed frequency, over a hundred made-up towns."""
    for title in ("wild-trees from its names alone", "wild-trees, five folds", "lab → field"):
        for seasons in (False, True) if title in p.headline() else ():
            print(f"{title}{', with seasons' * seasons}")
            for counts, top1 in _top1(p.headline()[title], seasons=seasons).items():
                print("  {}: {:.1f} (odd {:.1f}; even {:.1f}; rare {:.1f})".format(counts, *top1))
