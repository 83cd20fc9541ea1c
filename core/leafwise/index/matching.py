"""Scoring queries in one channel: all species by their means, the best ones by their leaves."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.channel_fit import ChannelFit
from leafwise.index.halves import features_in, unit, widen
from leafwise.index.kernel import neighbour_weights
from leafwise.index.prototypes import cell_weight
from leafwise.index.references import References
from leafwise.models.layout import Vectors
from leafwise.models.tuning import Kernel

_LEAVES_AT_ONCE = 1024


class Match:
    """`scores` has a row for each query and a column for each of the fit's species.

    So has `alike`: the best cosine to a shortlisted species' embeddings as they came from the
    network. Unlike a score, it means the same in every library. It is 1 without embeddings.
    Species that are `passed_over` are shortlisted last: another channel judges them.
    """

    def __init__(
        self,
        fit: ChannelFit,
        references: References,
        queries: Vectors,
        passed_over: Ints | None = None,
    ) -> None:
        self.fit, self._references = fit, references
        channel, tuned, prototypes = fit.channel, fit.channel.tuned, fit.prototypes
        features = features_in(channel, np.ascontiguousarray(queries[:, channel.columns]))
        self._directions, _ = fit.metric.place(features)
        # Mapping the queries back to the features spares projecting any leaf.
        self._probes = self._directions @ widen(fit.metric.projection).T
        self._offsets = self._directions @ fit.metric.offset
        self._looks = unit(features[:, channel.looks])
        self._read: list[list[tuple[Ints, Floats]]] = [[] for _ in queries]
        self._collections = np.unique(prototypes.cells[:, 1])
        self._nearest: dict[int, tuple[Ints, Floats]] = {}
        self.alike = np.full((len(queries), len(fit.species)), not self._looks.size, np.float32)

        to_mean = prototypes.cosines(self._directions)
        penalty = tuned.crowding_penalty * prototypes.crowding
        penalty = penalty - tuned.scarcity_bonus * prototypes.scarcity
        if tuned.peer_bonus:
            penalty = penalty - tuned.peer_bonus * prototypes.scarcity_among_peers
        behind = 0 if passed_over is None else 10 * np.isin(fit.species, passed_over)
        count = min(tuned.shortlist, len(fit.species))
        shortlist = np.argpartition(behind + penalty - to_mean, count - 1, axis=1)[:, :count]
        listed = np.zeros(to_mean.shape, bool)
        np.put_along_axis(listed, shortlist, True, 1)
        to_leaves, favour = self._read_leaves(listed)
        refined = tuned.leaf_share * to_leaves
        refined += tuned.mean_share * self._favoured(to_mean, listed, favour)
        refined -= tuned.resemblance_penalty * (self.resemblance[:, None] - self.alike)
        if tuned.kernel is not None:
            refined += tuned.kernel.share * self._votes(tuned.kernel)
        # The rest get the least that any shortlisted species gained, which keeps them behind.
        plain = (tuned.leaf_share + tuned.mean_share) * to_mean
        least = np.where(listed, refined - plain, np.inf).min(axis=1, keepdims=True)
        self.scores: Floats = np.where(listed, refined, plain + least) - penalty

    @property
    def resemblance(self) -> Floats:
        return np.asarray(self.alike.max(axis=1, initial=0))

    @property
    def distance(self) -> Floats:
        """How far each query is from the library: 0 for a copy of a species' only leaf."""
        share = self.fit.channel.tuned.resemblance_share
        return np.asarray(1 - (1 - share) * self.scores.max(axis=1) - share * self.resemblance)

    @property
    def strangeness(self) -> Floats:
        """The distance over that of a typical leaf of the library."""
        if typical := self.fit.calibration.typical:
            return self.distance / typical
        return np.asarray((1 - self.resemblance) / self.fit.channel.tuned.assumed_distance)

    def similar(self, species: Ints, count: int) -> Iterator[tuple[int, list[int]]]:
        """For each of the sorted `species`, the specimens nearest to the first query."""
        fit, references, first = self.fit, self._references, np.array([0])
        unread = species[~np.isin(species, list(self._nearest))]
        for one, leaves in zip(unread.tolist(), fit.members(references, unread), strict=True):
            cosines = self._cosines(fit.features_of(references, leaves), leaves, first)
            self._nearest[one] = leaves, cosines[:, 0]
        for one in species.tolist():
            leaves, cosines = self._nearest[one]
            nearest = leaves[np.argsort(-cosines, kind="stable")[:count]]
            yield one, references.specimens[nearest].tolist()

    def _cosines(self, features: Floats, leaves: Ints, asked: Ints) -> Floats:
        products = features @ self._probes[asked].T - self._offsets[asked]
        return np.asarray(products / self.fit.lengths[leaves, None].astype(np.float32))

    def _read_leaves(self, listed: Mask) -> tuple[Floats, Floats]:
        """The cosines to each listed species' nearest leaf, and each collection's weight."""
        fit, references = self.fit, self._references
        to_leaves = np.zeros(listed.shape, np.float32)
        sums, counts = np.zeros((2, len(listed), len(self._collections)))
        for asked, columns, members in self._batches(listed):
            leaves, sizes = np.concatenate(members), [len(each) for each in members]
            starts, cells = np.cumsum([0, *sizes[:-1]]), np.ix_(asked, np.array(columns))
            features = fit.features_of(references, leaves)
            cosines = self._cosines(features, leaves, asked)
            to_leaves[cells] = np.maximum.reduceat(cosines, starts).T
            if asked[0] == 0:
                own = zip(members, np.split(cosines[:, 0], starts[1:]), strict=True)
                self._nearest.update(zip(fit.species[columns].tolist(), own, strict=True))
            if self._looks.size:
                looks = unit(features[:, fit.channel.looks])
                alike = self._looks[asked] @ looks.T
                self.alike[cells] = np.maximum.reduceat(alike, starts, axis=1)
                belongs = references.collections[leaves, None] == self._collections
                sums[asked] += alike @ belongs
                counts[asked] += belongs.sum(axis=0)
                if fit.channel.tuned.kernel is not None:
                    nearness = self._centred(self._looks[asked]) @ self._centred(looks).T
                    for query, row in zip(asked, nearness, strict=True):
                        self._read[query].append((leaves, row))
        return to_leaves, np.exp(fit.channel.tuned.favour * sums / np.maximum(counts, 1))

    def _batches(self, listed: Mask) -> Iterator[tuple[Ints, list[int], list[Ints]]]:
        """Queries, species that just they have listed, and the leaves of each, to read at once."""
        columns = np.flatnonzero(listed.any(axis=0))
        members = self.fit.members(self._references, self.fit.species[columns])
        batches: dict[tuple[bytes, int], dict[int, Ints]] = defaultdict(dict)
        read = 0
        for column, leaves in zip(columns.tolist(), members, strict=True):
            read += len(leaves)
            batches[listed[:, column].tobytes(), read // _LEAVES_AT_ONCE][column] = leaves
        for batch in batches.values():
            yield np.flatnonzero(listed[:, next(iter(batch))]), [*batch], [*batch.values()]

    def _votes(self, kernel: Kernel) -> Floats:
        """What the nearest of the leaves that were read say for each species."""
        fit, references = self.fit, self._references
        votes = np.zeros((len(self._read), len(fit.species)), np.float32)
        for at, query in enumerate(self._centred(self._looks)):
            leaves, nearness = map(np.concatenate, zip(*self._read[at], strict=True))
            leaves = leaves[np.argsort(-nearness)[: kernel.neighbours]]
            looks = widen(references.take(leaves).read(fit.channel.embedding))
            weights = neighbour_weights(kernel, self._centred(unit(looks)), query)
            np.add.at(votes[at], np.searchsorted(fit.species, references.species[leaves]), weights)
        return votes

    def _centred(self, looks: Floats) -> Floats:
        return unit(looks - self.fit.centre)

    def _favoured(self, to_mean: Floats, listed: Mask, favour: Floats) -> Floats:
        """The cosines to means that lean towards the collections that each query resembles."""
        prototypes, favoured = self.fit.prototypes, to_mean.copy()
        several = np.diff(prototypes.starts, append=len(prototypes.counts)) > 1
        for column in np.flatnonzero(listed.any(axis=0) & several):
            own, asked = (
                prototypes.of(int(prototypes.species[column])),
                np.flatnonzero(listed[:, column]),
            )
            collections = np.searchsorted(self._collections, prototypes.cells[own, 1])
            weights = favour[asked][:, collections] * cell_weight(prototypes.counts[own])
            means = unit(weights @ widen(prototypes.means[own]))
            favoured[asked, column] = (means * self._directions[asked]).sum(axis=1)
        return favoured
