"""One probability for each species, from the channels that can judge a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, log_softmax, logsumexp

from leafwise.arrays import Floats, Ints
from leafwise.index.channel_fit import ChannelFit
from leafwise.index.matching import Match
from leafwise.index.references import References
from leafwise.models.channels import Channel
from leafwise.models.layout import KIND, Kind, Vectors, on_paper
from leafwise.models.model import Model

_BROAD = 0.8  # the share of species in several collections from which a calibration holds in full
_LEAST_STRANGE = 0.1
_NEVER = -50.0  # the log-probability of a species that no channel can judge


@dataclass(frozen=True)
class Ranking:
    species: Ints  # all of the library's, sorted
    log_probabilities: Floats  # a row for each query
    judges: list[tuple[Match, Ints]]  # each match, and the species that it judges best

    def judge_of(self, species: int) -> Match:
        return next((match for match, own in self.judges if species in own), self.judges[0][0])


def route_of(model: Model, header: Vectors) -> tuple[Channel, ...]:
    """The channels among single leaves, best first. Each knows the leaves of those before it."""
    fused, scene, silhouette, outline, _ = model.channels
    if header[KIND] == Kind.UNTRACED:
        return (scene,)
    first = scene if header[KIND] == Kind.CLUTTERED else fused
    return tuple(each for each in (first, silhouette, outline) if each.serves(header[None])[0])


def useful_channels(route: Sequence[Channel], species_known: Mapping[str, int]) -> list[Channel]:
    """Those that know more species than the ones before; if several do, the last one too."""
    useful, most = [], 0
    for channel in route:
        if species_known.get(channel.name, 0) > most:
            useful.append(channel)
            most = species_known[channel.name]
    return [*useful, route[-1]] if len(useful) > 1 and route[-1] not in useful else useful


class Ranker:
    def __init__(self, fits: Mapping[str, ChannelFit], references: References) -> None:
        self._fits, self._references, self._model = fits, references, references.model
        self._known = {name: len(fit.species) for name, fit in fits.items()}
        self.species: Ints = np.unique(references.species).astype(np.int64)
        scenes = (self._model.channels.scene, self._model.channels.outdoors)
        self.knows_scenes = any(self._known.get(channel.name) for channel in scenes)

    def rank(self, queries: Vectors) -> Ranking:
        """Rank queries of one kind. Each side of the library ranks its own species."""
        sides = [side for side in (self._leaves(queries), self._plants(queries)) if side]
        spread = np.full((len(sides), len(queries), len(self.species)), _NEVER)
        for logs, side in zip(spread, sides, strict=True):
            logs[:, np.searchsorted(self.species, side.species)] = side.log_probabilities
        if not sides:
            return Ranking(self.species, np.full(spread.shape[1:], _NEVER), [])
        if len(sides) == 1:
            return Ranking(self.species, spread[0], sides[0].judges)
        odds = self._odds_of_plants(queries, *sides)[:, None]
        weights = log_expit(np.array([-odds, odds]))
        # Of a species that both know, the weaker side says less still: its doubts are not news.
        weaker = np.where(weights < -np.log(2), 2 * (weights + np.log(2)), 0)
        shared = np.intersect1d(sides[0].species, sides[1].species)
        spread += weights + weaker * np.isin(self.species, shared)
        if queries[0, KIND] > Kind.CLUTTERED:  # its similar photos should be of its own kind
            sides.reverse()
        mixed = log_softmax(np.logaddexp(*spread), axis=1)
        return Ranking(self.species, mixed, sides[0].judges + sides[1].judges)

    def _odds_of_plants(self, queries: Vectors, leaves: Ranking, plants: Ranking) -> Floats:
        """A photo goes by its own kind, unless it is strange there or the other is larger."""
        tuned, kind = self._model.tuning.sides, Kind(int(queries[0, KIND]))
        start = {Kind.UNTRACED: tuned.untraced, Kind.OFF_PAPER: tuned.off_paper}
        to_leaves, to_plants = (side.judges[0][0].strangeness for side in (leaves, plants))
        return np.asarray(
            start.get(kind, tuned.on_paper)
            + np.log(len(plants.species) / len(leaves.species))
            + tuned.strange_to_leaves * np.log(np.maximum(to_leaves, _LEAST_STRANGE))
            + tuned.strange_to_plants * (to_plants - 1)
        )

    def _plants(self, queries: Vectors) -> Ranking | None:
        channel = self._model.channels.outdoors
        if not (self._known.get(channel.name) and channel.serves(queries[:1])[0]):
            return None
        match = Match(self._fits[channel.name], self._references, queries)
        logs = log_softmax(_logits(match, queries), axis=1)
        return Ranking(match.fit.species, logs, [(match, match.fit.species)])

    def _leaves(self, queries: Vectors) -> Ranking | None:
        """Each species is judged by the best channel that knows it.

        Scores from two channels cannot be compared, and an embedding puts a photo nearer to any
        photo than to a silhouette. So the outline, which all traced leaves have alike, decides how
        much probability each channel shares out.
        """
        channels = useful_channels(route_of(self._model, queries[0]), self._known)
        if not channels:
            return None
        matches: list[Match] = []
        for channel in channels:
            better = matches[-1].fit.species if matches and channel is not channels[-1] else None
            matches.append(Match(self._fits[channel.name], self._references, queries, better))
        odds = self._model.tuning.best_known_odds
        species = matches[-1].fit.species
        best_known = np.isin(species, matches[0].fit.species)
        result = log_softmax(_logits(matches[-1], queries) + np.log(odds) * best_known, axis=1)
        judged: Ints = np.empty(0, np.int64)
        for match in matches[:-1]:
            own = ~np.isin(match.fit.species, judged)
            columns = np.searchsorted(species, match.fit.species[own])
            share = logsumexp(result[:, columns], axis=1, keepdims=True)
            result[:, columns] = share + log_softmax(_logits(match, queries)[:, own], axis=1)
            judged = match.fit.species
        return Ranking(species, result, [(match, match.fit.species) for match in matches])


def _logits(match: Match, queries: Vectors) -> Floats:
    fit, tuned = match.fit, match.fit.channel.tuned
    own = fit.calibration.sharpness
    cautious = min(tuned.stranger_share * own, tuned.stranger_sharpness)
    sharpness = float(np.interp(fit.prototypes.breadth, (0, _BROAD), (cautious, own)))
    if queries[0, KIND] == Kind.CLUTTERED:
        sharpness = cautious * tuned.cluttered_trust
    elif on_paper(queries)[0]:
        sharpness *= tuned.paper_trust
    return sharpness * match.scores.astype(np.float64)
