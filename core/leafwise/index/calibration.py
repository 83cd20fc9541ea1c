"""What a channel's scores are worth, measured on leaves that a second fit has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from leafwise.index.channel_fit import Calibration, ChannelFit
from leafwise.index.folds import even_sample, grouped_folds
from leafwise.index.matching import Match
from leafwise.index.references import References

FEWEST_LEAVES = 10
MOST_LEAVES = 600
FIT_LEAVES = 3000
# The sharpness stays near the fit's assumed one, which is worth this many leaves. The upper
# bound matters where every held-out leaf is right and the likelihood has no peak.
_FACTORS = np.geomspace(0.2, 1.2, 48)
_PRIOR_LEAVES = 10


def calibrated(
    fit: ChannelFit, references: References, outline_columns: Sequence[int]
) -> ChannelFit:
    """The fit with a fitted calibration, if enough leaves can be held out."""
    served = references.take(fit.lengths > 0)
    held = grouped_folds(served) == 0
    if np.count_nonzero(held) < FEWEST_LEAVES:
        return fit
    rest, tests = served.take(~held), served.take(held)
    tests = tests.take(even_sample(tests, MOST_LEAVES))
    trial = ChannelFit.fit(fit.channel, rest, outline_columns, FIT_LEAVES)
    if trial is None:
        return fit
    tests = tests.take(np.isin(tests.species, trial.species))  # the rest may change a side
    if len(tests) < FEWEST_LEAVES:
        return fit
    match = Match(trial, rest, tests.read(slice(None)))
    scores = match.scores
    own = np.arange(len(tests)), np.searchsorted(trial.species, tests.species)
    assumed = fit.calibration.sharpness
    # The floor keeps a few mislabelled leaves from flattening every answer.
    losses = [
        -np.log(np.exp(log_softmax(assumed * factor * scores, axis=1)[own]) + 1e-4).sum()
        + _PRIOR_LEAVES * np.log(factor) ** 2
        for factor in _FACTORS
    ]
    calibration = Calibration(
        sharpness=float(assumed * _FACTORS[np.argmin(losses)]),
        typical=max(float(np.median(match.distance)), fit.channel.tuned.least_typical),
    )
    return replace(fit, calibration=calibration)
