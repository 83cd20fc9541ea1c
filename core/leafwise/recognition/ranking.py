"""One probability for each species, from the channels that can judge a query."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from leafwise.arrays import Floats, Ints
from leafwise.recognition.channels import channels_for
from leafwise.recognition.matching import Match
from leafwise.recognition.prototypes import breadth
from leafwise.recognition.references import References
from leafwise.recognition.space import Space
from leafwise.recognition.vectors import Vectors

# Held-out leaves share their paper, light and often their tree with the library's. Unless species
# are held in several collections, a stranger's photo gets a share of their sharpness, up to a cap.
STRANGER_SHARE = 0.8
STRANGER_SHARPNESS = 14.0


@dataclass(frozen=True)
class Ranking:
    species: Ints  # all of the library's, sorted
    log_probabilities: Floats  # a row for each query
    matches: list[Match]  # best channel first


def rank(spaces: Mapping[str, Space], references: References, queries: Vectors) -> Ranking:
    """Rank queries that share their channels.

    Scores from two channels cannot be compared. So a channel that knows more species (those held
    only as silhouettes, say) decides how likely those are, and a better one shares out the rest.
    """
    matches: list[Match] = []
    for channel in channels_for(queries[0]):
        space = spaces.get(channel.name)
        known = len(matches[-1].space.species) if matches else 0
        if space is not None and len(space.species) > known:
            matches.append(Match(space, references, queries))
    species, result = np.empty(0, np.int64), np.empty((len(queries), 0))
    for match in matches:
        wider = log_softmax(_sharpness(match.space) * match.scores.astype(float), axis=1)
        if len(species):
            shared = np.searchsorted(match.space.species, species)
            wider[:, shared] = result + logsumexp(wider[:, shared], axis=1, keepdims=True)
        species, result = match.space.species, wider
    return Ranking(species, result, matches)


def _sharpness(space: Space) -> float:
    own = space.calibration.sharpness
    cautious = min(STRANGER_SHARE * own, STRANGER_SHARPNESS)
    allowed = np.interp(breadth(space.prototypes.cells), (0, 0.8), (cautious, own))
    return space.channel.trust * float(allowed)
