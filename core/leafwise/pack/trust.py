"""What a head's scores are worth, measured by its own graph on photos that a second fit lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.calibration import FEWEST_LEAVES, FIT_LEAVES, MOST_LEAVES
from leafwise.index.folds import even_sample, grouped_folds
from leafwise.index.references import References
from leafwise.pack.graph_builder import FLOAT, Graph
from leafwise.pack.head_graph import score
from leafwise.pack.heads import Head, fit_head

_FACTORS = np.geomspace(0.2, 1.2, 48)  # of the assumed sharpness,
_PRIOR_PHOTOS = 10  # which is worth this many photos
_BROAD = 0.8  # the share of species in several collections from which a calibration holds in full
_PRECISION = 0.95  # of confident answers
_TURNED_AWAY = 0.02  # the share of a library's own photos that may be called unknown
# The assurance below which nothing is like a photo, unless the library's own photos lie lower.
# Set by hand, to turn away about as few photos of known species as the server does.
_UNKNOWN = {"fused": 1.3, "silhouette": 1.3, "frame": 0.8, "outdoors": 0.8}


@dataclass(frozen=True)
class Trust:
    sharpness: float  # from scores to log-odds, for a stranger's photo
    typical: float  # a held-out photo's distance
    unknown: float  # assurances
    confident: float
    # Of the held-out photos that are close enough: the best score, and whether it was right.
    best: Floats
    right: Mask


def measure_trust(head: Head, library: References, most: int) -> Trust:
    fit, tuned = head.fit, head.fit.channel.tuned
    sharpness, typical = fit.calibration.sharpness, tuned.assumed_distance
    unknown, confident = _UNKNOWN[fit.channel.name], tuned.doubt.confident_assurance
    scores, own, assurances, distances = _held_out(head, library, most)
    if len(own):
        sharpness *= _likeliest_factor(sharpness * scores, own)
        typical = max(float(np.median(distances)), tuned.least_typical)
        unknown = min(unknown, float(np.quantile(assurances, _TURNED_AWAY)))
    # Held-out photos share their paper and light with the library's, unless it has many sources.
    cautious = min(tuned.stranger_share * sharpness, tuned.stranger_sharpness)
    sharpness = float(np.interp(fit.prototypes.breadth, (0, _BROAD), (cautious, sharpness)))
    close = assurances >= confident
    best, right = softmax(sharpness * scores, axis=1).max(axis=1), scores.argmax(axis=1) == own
    return Trust(sharpness, typical, unknown, confident, best[close], right[close])


def confident_score(trusts: Sequence[Trust], least: float) -> float:
    """The least score, from `least` up, above which held-out photos were named well enough."""
    best = np.concatenate([each.best for each in trusts])
    right = np.concatenate([each.right for each in trusts])
    for threshold in np.arange(least, 0.99, 0.01):
        if not (best >= threshold).any() or right[best >= threshold].mean() >= _PRECISION:
            return round(float(threshold), 2)
    return 0.99


def _likeliest_factor(logits: Floats, own: Ints) -> float:
    # The floor keeps a few mislabelled photos from flattening every answer.
    losses = [
        -np.log(np.exp(log_softmax(factor * logits, axis=1)[np.arange(len(own)), own]) + 1e-4).sum()
        + _PRIOR_PHOTOS * np.log(factor) ** 2
        for factor in _FACTORS
    ]
    return float(_FACTORS[np.argmin(losses)])


def _held_out(head: Head, library: References, most: int) -> tuple[Any, ...]:
    """Each photo's scores, its species' place, its assurance and its distance; or no photos."""
    nothing = np.empty((0, 1)), *np.empty((3, 0))
    served = library.take(head.fit.lengths > 0)
    held = grouped_folds(served) == 0
    if np.count_nonzero(held) < FEWEST_LEAVES:
        return nothing
    trial, tests = (
        fit_head(head.fit.channel, served.take(~held), most, FIT_LEAVES),
        served.take(held),
    )
    if trial is None:
        return nothing
    tests = tests.take(even_sample(tests, MOST_LEAVES))
    tests = tests.take(np.isin(tests.species, trial.fit.species))  # the rest may change a side
    if len(tests) < FEWEST_LEAVES:
        return nothing
    graph = Graph()
    found = score(trial, graph.input("vector", FLOAT, [library.model.layout.size]))
    model = graph.model(
        scores=(found.scores, ["species"]),
        assurance=(found.assurance, []),
        distance=(found.distance, []),
    )
    session = graph.session(model)
    rows = [session.run(None, {"vector": v}) for v in tests.read(slice(None)).astype(np.float32)]
    scores, assurances, distances = map(np.array, zip(*rows, strict=True))
    return scores, np.searchsorted(trial.fit.species, tests.species), assurances, distances
