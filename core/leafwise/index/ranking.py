"""One probability for each species, from the channels that can judge a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from leafwise.arrays import Floats, Ints
from leafwise.index.channel_fit import ChannelFit
from leafwise.index.matching import Match
from leafwise.index.prototypes import breadth
from leafwise.index.references import References
from leafwise.models.channels import FRAME, OUTLINE_ONLY, Channel, channels_for
from leafwise.models.vectors import KIND, Kind, Vectors

# Held-out leaves share their paper, light and often their tree with the library's. Unless species
# are held in several collections, a stranger's photo gets a share of their sharpness, up to a cap.
STRANGER_SHARE = 0.8
STRANGER_SHARPNESS = 14.0
# The share that holds for a cluttered photo: of the frame's sharpness, and of a guessed mask's.
FRAME_TRUST = 0.7
GUESS_TRUST = 0.4
# The outline alone errs more often than the best channel, so it must be surer to overrule it.
BEST_KNOWN_ODDS = 3.0


@dataclass(frozen=True)
class Ranking:
    species: Ints  # all of the library's, sorted
    log_probabilities: Floats  # a row for each query
    matches: list[Match]  # best channel first

    def strangeness(self, species: int) -> float:
        """That of the first query, in the channel that judges `species`."""
        match = next(match for match in self.matches if species in match.space.species)
        return float(match.strangeness[0])


def useful_channels(route: Sequence[Channel], species_known: Mapping[str, int]) -> list[Channel]:
    """Those that know more species than the ones before; if several do, the outline too."""
    useful, most = [], 0
    for channel in route:
        if species_known.get(channel.name, 0) > most:
            useful.append(channel)
            most = species_known[channel.name]
    return [*useful, OUTLINE_ONLY] if len(useful) > 1 and OUTLINE_ONLY not in useful else useful


def rank(spaces: Mapping[str, ChannelFit], references: References, queries: Vectors) -> Ranking:
    """Rank queries that share their channels.

    Each species is judged by the best channel that knows it. Scores from two channels cannot be
    compared, and an embedding puts a photo nearer to any photo than to a silhouette. So the
    outline, which all leaves have alike, decides how much probability each channel shares out.
    """
    known = {name: len(space.species) for name, space in spaces.items()}
    channels = useful_channels(channels_for(queries[0]), known)
    if not channels:
        return Ranking(np.empty(0, np.int64), np.empty((len(queries), 0)), [])
    matches: list[Match] = []
    for channel in channels:
        better = matches[-1].space.species if matches and channel is not OUTLINE_ONLY else None
        matches.append(Match(spaces[channel.name], references, queries, better))
    cluttered = queries[0, KIND] == Kind.CLUTTERED
    species = matches[-1].space.species
    best_known = np.isin(species, matches[0].space.species)
    logits = _logits(matches[-1], cluttered) + np.log(BEST_KNOWN_ODDS) * best_known
    result = log_softmax(logits, axis=1)
    judged: Ints = np.empty(0, np.int64)
    for match in matches[:-1]:
        own = ~np.isin(match.space.species, judged)
        columns = np.searchsorted(species, match.space.species[own])
        share = logsumexp(result[:, columns], axis=1, keepdims=True)
        result[:, columns] = share + log_softmax(_logits(match, cluttered)[:, own], axis=1)
        judged = match.space.species
    return Ranking(species, result, matches)


def _logits(match: Match, cluttered: bool) -> Floats:
    space = match.space
    own = space.calibration.sharpness
    cautious = min(STRANGER_SHARE * own, STRANGER_SHARPNESS)
    sharpness = float(np.interp(breadth(space.prototypes.cells), (0, 0.8), (cautious, own)))
    if cluttered:
        sharpness = cautious * (FRAME_TRUST if space.channel is FRAME else GUESS_TRUST)
    return sharpness * match.scores.astype(np.float64)
