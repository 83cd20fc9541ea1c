"""One probability for each species, from the channels that can judge a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from leafwise.arrays import Floats, Ints
from leafwise.index.channel_fit import ChannelFit
from leafwise.index.matching import Match
from leafwise.index.references import References
from leafwise.models.channels import Channel
from leafwise.models.layout import KIND, Kind, Vectors
from leafwise.models.model import Model

_BROAD = 0.8  # the share of species in several collections from which a calibration holds in full
_NEVER = -50.0  # the log-probability of a species that no channel can judge
_PAPER_RANGE = (0.2, 0.9)  # below it, a species counts as known outdoors alone; above it, on paper


@dataclass(frozen=True)
class Ranking:
    species: Ints  # all of the library's, sorted
    log_probabilities: Floats  # a row for each query
    judges: list[tuple[Match, Ints]]  # each match, and the species that it judges best

    def judge_of(self, species: int) -> Match:
        return next((match for match, own in self.judges if species in own), self.judges[0][0])


def route_of(model: Model, header: Vectors) -> tuple[Channel, ...]:
    """The channels for a query's outline, best first. Each knows the leaves of those before it."""
    fused, scene, silhouette, outline = model.channels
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


def paper_shares(model: Model, fits: Mapping[str, ChannelFit]) -> Floats:
    """For each species with scenes, how far its traced leaves can stand for it, from 0 to 1.

    In a collection of plants outdoors, what little gets traced is mostly buds and twigs.
    """
    scenes, traced = fits[model.channels.scene.name].prototypes, fits.get(model.channels.fused.name)
    counts = np.zeros(len(scenes.counts))
    if traced is not None and len(traced.species):
        cell = np.dtype([("species", np.int64), ("collection", np.int64)])
        ours, theirs = (
            np.ascontiguousarray(each.cells).view(cell)[:, 0]
            for each in (scenes, traced.prototypes)
        )
        counts[np.searchsorted(ours, theirs)] = traced.prototypes.counts
    paper = np.add.reduceat(counts * (counts / scenes.counts) ** 3, scenes.starts)
    outdoors = model.tuning.outdoor_photo_worth * (scenes.leaves - paper)
    return np.asarray(np.interp(paper / (paper + outdoors), _PAPER_RANGE, (0, 1)))


class Ranker:
    def __init__(self, fits: Mapping[str, ChannelFit], references: References) -> None:
        self._fits, self._references, self._model = fits, references, references.model
        self._known = {name: len(fit.species) for name, fit in fits.items()}
        self.species: Ints = np.unique(references.species).astype(np.int64)
        self.knows_scenes = bool(self._known.get(self._model.channels.scene.name))
        self._paper = paper_shares(self._model, fits) if self.knows_scenes else np.empty(0)

    def rank(self, queries: Vectors) -> Ranking:
        """Rank queries of one kind and route."""
        header, scene = queries[0], self._model.channels.scene
        has_scene = self.knows_scenes and scene.serves(queries[:1])[0]
        if header[KIND] == Kind.UNTRACED:
            return self._of_all(self._by_scene(queries) if has_scene else None, len(queries))
        if not has_scene or header[KIND] == Kind.CLUTTERED or self._paper.min() == 1:
            return self._of_all(self._by_outline(queries), len(queries))
        return self._of_all(self._by_both(queries), len(queries))

    def _of_all(self, ranking: Ranking | None, queries: int) -> Ranking:
        if ranking is not None and len(ranking.species) == len(self.species):
            return ranking
        spread = np.full((queries, len(self.species)), _NEVER)
        if ranking is None:
            return Ranking(self.species, spread, [])
        spread[:, np.searchsorted(self.species, ranking.species)] = ranking.log_probabilities
        return Ranking(self.species, spread, ranking.judges)

    def _by_scene(self, queries: Vectors) -> Ranking:
        match = Match(self._fits[self._model.channels.scene.name], self._references, queries)
        same_side = 1 - self._paper if queries[0, KIND] == Kind.UNTRACED else self._paper
        logits = _logits(match, False) + np.log(self._model.tuning.same_side_odds) * same_side
        return Ranking(match.fit.species, log_softmax(logits, axis=1), [(match, match.fit.species)])

    def _by_outline(self, queries: Vectors) -> Ranking | None:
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
        cluttered, odds = queries[0, KIND] == Kind.CLUTTERED, self._model.tuning.best_known_odds
        species = matches[-1].fit.species
        best_known = np.isin(species, matches[0].fit.species)
        result = log_softmax(_logits(matches[-1], cluttered) + np.log(odds) * best_known, axis=1)
        judged: Ints = np.empty(0, np.int64)
        for match in matches[:-1]:
            own = ~np.isin(match.fit.species, judged)
            columns = np.searchsorted(species, match.fit.species[own])
            share = logsumexp(result[:, columns], axis=1, keepdims=True)
            result[:, columns] = share + log_softmax(_logits(match, cluttered)[:, own], axis=1)
            judged = match.fit.species
        return Ranking(species, result, [(match, match.fit.species) for match in matches])

    def _by_both(self, queries: Vectors) -> Ranking:
        """For a traced leaf, where some species are known mostly outdoors.

        The scene, which every photo has, decides how much probability goes to the species that
        are known on paper, and their outlines share it out. Silhouettes have no scene, so they get
        what the outline gives them.
        """
        scenes = self._by_scene(queries)
        has_scene = np.isin(self.species, scenes.species)
        if not self._paper.any() and has_scene.all():
            return scenes
        outlines = self._of_all(self._by_outline(queries), len(queries))
        by_scene, by_outline = np.exp(scenes.log_probabilities), np.exp(outlines.log_probabilities)
        on_paper = (by_scene @ self._paper)[:, None]
        shared = by_outline[:, has_scene] * self._paper
        shared /= shared.sum(axis=1, keepdims=True) + 1e-300
        result = by_outline * (on_paper + (1 - on_paper) * self._model.tuning.silhouette_share)
        rest = np.maximum(1 - result[:, ~has_scene].sum(axis=1, keepdims=True), 0)
        result[:, has_scene] = rest * (on_paper * shared + (1 - self._paper) * by_scene)
        outdoors = (scenes.judges[0][0], scenes.species[self._paper < 0.5])
        logs = np.log(result + np.exp(_NEVER))
        return Ranking(self.species, logs, [outdoors, *outlines.judges])


def _logits(match: Match, cluttered: bool) -> Floats:
    fit, tuned = match.fit, match.fit.channel.tuned
    own = fit.calibration.sharpness
    cautious = min(tuned.stranger_share * own, tuned.stranger_sharpness)
    sharpness = float(np.interp(fit.prototypes.breadth, (0, _BROAD), (cautious, own)))
    if cluttered:
        sharpness = cautious * tuned.cluttered_trust
    return sharpness * match.scores.astype(np.float64)
