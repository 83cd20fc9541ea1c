"""Scoring queries against a space: all species by their means, the best ones by their leaves."""

from collections.abc import Iterator

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.channel_fit import ChannelFit
from leafwise.index.prototypes import cell_weight
from leafwise.index.references import References
from leafwise.models.vectors import Vectors, widen

SHORTLIST = 6
LEAF_SHARE = 0.4  # of a score is the cosine to the nearest leaf, and the rest that to the mean
CROWDING_PENALTY = 0.2  # species amid many others would otherwise catch every unusual leaf
FAVOUR = 20.0  # from a collection's resemblance to the query, to the logarithm of its weight
ASSUMED_DISTANCE = 0.16  # of embeddings, where a handful of leaves sets no scale


class Match:
    """`scores` has a row for each query and a column for each of the space's species.

    `resemblance` is each query's best cosine to a shortlisted leaf's embedding as it came from the
    network. Unlike a score, it means the same in every library. It is 1 without embeddings.
    Species that are `passed_over` are shortlisted last: another channel judges them.
    """

    def __init__(
        self,
        space: ChannelFit,
        references: References,
        queries: Vectors,
        passed_over: Ints | None = None,
    ) -> None:
        self.space, self._references = space, references
        channel, prototypes = space.channel, space.prototypes
        features = channel.features(np.ascontiguousarray(queries[:, channel.columns]))
        self._directions, _ = space.metric.place(features)
        # Mapping the queries back to the features spares projecting any leaf.
        self._probes = self._directions @ widen(space.metric.projection).T
        self._offsets = self._directions @ space.metric.offset
        self._looks = _unit(features[:, channel.looks])
        self._collections = np.unique(prototypes.cells[:, 1])
        self._nearest: dict[int, tuple[Ints, Floats]] = {}
        self.resemblance = np.full(len(queries), 0.0 if self._looks.size else 1.0)

        to_mean = prototypes.cosines(self._directions)
        penalty = CROWDING_PENALTY * prototypes.crowding
        listed = np.zeros(to_mean.shape, bool)
        behind = 0 if passed_over is None else 10 * np.isin(space.species, passed_over)
        np.put_along_axis(
            listed, np.argsort(behind + penalty - to_mean, axis=1)[:, :SHORTLIST], True, 1
        )
        to_leaves, favour = self._read_leaves(listed)
        refined = LEAF_SHARE * to_leaves + (1 - LEAF_SHARE) * self._favoured(
            to_mean, listed, favour
        )
        # The rest get the least that any shortlisted species gained, which keeps them behind.
        least = np.where(listed, refined - to_mean, np.inf).min(axis=1, keepdims=True)
        self.scores: Floats = np.where(listed, refined, to_mean + least) - penalty

    @property
    def distance(self) -> Floats:
        """How far each query is from the library: 0 for a copy of a species' only leaf."""
        return np.asarray(1 - (self.scores.max(axis=1) + self.resemblance) / 2)

    @property
    def strangeness(self) -> Floats:
        """The distance over that of a typical leaf of the library."""
        if typical := self.space.calibration.typical:
            return self.distance / typical
        return np.asarray((1 - self.resemblance) / ASSUMED_DISTANCE)

    def similar(self, species: Ints, count: int) -> Iterator[tuple[int, list[int]]]:
        """For each of the sorted `species`, the specimens nearest to the first query."""
        space, references, first = self.space, self._references, np.array([0])
        unread = species[~np.isin(species, list(self._nearest))]
        for one, leaves in zip(unread.tolist(), space.members(references, unread), strict=True):
            cosines = self._cosines(space.features_of(references, leaves), leaves, first)
            self._nearest[one] = leaves, cosines[:, 0]
        for one in species.tolist():
            leaves, cosines = self._nearest[one]
            nearest = leaves[np.argsort(-cosines, kind="stable")[:count]]
            yield one, references.specimens[nearest].tolist()

    def _cosines(self, features: Floats, leaves: Ints, asked: Ints) -> Floats:
        products = features @ self._probes[asked].T - self._offsets[asked]
        return np.asarray(products / self.space.lengths[leaves, None].astype(np.float32))

    def _read_leaves(self, listed: Mask) -> tuple[Floats, Floats]:
        """The cosines to each listed species' nearest leaf, and each collection's weight."""
        space, references = self.space, self._references
        to_leaves = np.zeros(listed.shape, np.float32)
        sums, counts = np.zeros((2, len(listed), len(self._collections)))
        columns = np.flatnonzero(listed.any(axis=0))
        members = space.members(references, space.species[columns])
        for column, leaves in zip(columns, members, strict=True):
            asked = np.flatnonzero(listed[:, column])
            features = space.features_of(references, leaves)
            cosines = self._cosines(features, leaves, asked)
            to_leaves[asked, column] = cosines.max(axis=0)
            if asked[0] == 0:
                self._nearest[int(space.species[column])] = leaves, cosines[:, 0]
            if self._looks.size:
                looks = features[:, space.channel.looks]
                alike = self._looks[asked] @ looks.T / _lengths(looks)
                self.resemblance[asked] = np.maximum(self.resemblance[asked], alike.max(axis=1))
                belongs = references.collections[leaves, None] == self._collections
                sums[asked] += alike @ belongs
                counts[asked] += belongs.sum(axis=0)
        return to_leaves, np.exp(FAVOUR * sums / np.maximum(counts, 1))

    def _favoured(self, to_mean: Floats, listed: Mask, favour: Floats) -> Floats:
        """The cosines to means that lean towards the collections that each query resembles."""
        prototypes, favoured = self.space.prototypes, to_mean.copy()
        for column in np.flatnonzero(listed.any(axis=0)):
            own = prototypes.of(int(prototypes.species[column]))
            if own.stop - own.start > 1:
                asked = np.flatnonzero(listed[:, column])
                collections = np.searchsorted(self._collections, prototypes.cells[own, 1])
                weights = favour[asked][:, collections] * cell_weight(prototypes.counts[own])
                means = _unit(weights @ widen(prototypes.means[own]))
                favoured[asked, column] = (means * self._directions[asked]).sum(axis=1)
        return favoured


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)) + 1e-9)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / _lengths(rows)[:, None])
