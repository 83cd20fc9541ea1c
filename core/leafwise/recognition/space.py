"""A library's leaves as one channel sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats, Ints, Mask
from leafwise.recognition.channels import HEADER, Channel
from leafwise.recognition.metric import Metric, fit_metric, group_means
from leafwise.recognition.references import References, scatter
from leafwise.recognition.vectors import Vectors, widen

FIT_LEAVES = 8000  # the metric is fitted to a sample of this many
SHORTLIST = 10


@dataclass(frozen=True)
class Space:
    channel: Channel
    metric: Metric
    lengths: Vectors  # of each reference under the metric; 0 where the channel does not serve it
    species: Ints  # sorted
    prototypes: Vectors  # each species' mean direction

    @classmethod
    def fit(
        cls,
        channel: Channel,
        references: References,
        outline_columns: Sequence[int] | None,
        most: int = FIT_LEAVES,
    ) -> "Space | None":
        served = references.take(channel.serves(references.read(HEADER)))
        if not len(served):
            return None
        sample = _even_sample(served, most)
        features = channel.features(sample.read(channel.columns))
        metric = fit_metric(
            features,
            sample.species,
            np.ones(len(sample)),
            channel.prior_spread(features),
            channel.emphasis(outline_columns),
        )
        nothing = np.empty((0, len(metric.offset)), np.float16)
        empty = cls(channel, metric, np.empty(0, np.float16), np.empty(0, np.int64), nothing)
        return empty.updated(references, np.empty(0, bool), np.unique(references.species))

    def updated(self, references: References, kept: Mask, changed: Ints) -> "Space":
        """For `references`: the `kept` ones of before, then new ones. Reads `changed` species."""
        lengths = np.zeros(len(references), np.float16)
        lengths[: np.count_nonzero(kept)] = self.lengths[kept]
        touched = np.flatnonzero(np.isin(references.species, changed))
        touched = touched[self.channel.serves(references.take(touched).read(HEADER))]
        leaves = references.take(touched)
        species, labels = np.unique(leaves.species, return_inverse=True)
        sums = np.zeros((len(species), len(self.metric.offset)), np.float32)
        for part, stored in leaves.chunks(self.channel.columns):
            directions, lengths[touched[part]] = self.metric.place(self.channel.features(stored))
            present, local_labels = np.unique(labels[part], return_inverse=True)
            means = group_means(directions, local_labels, np.ones(len(directions)))
            sums[present] += means * np.bincount(local_labels)[:, None]
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9
        same = ~np.isin(self.species, changed)
        species = np.concatenate([self.species[same], species])
        prototypes = np.concatenate([self.prototypes[same], sums.astype(np.float16)])
        order = np.argsort(species)
        return replace(self, lengths=lengths, species=species[order], prototypes=prototypes[order])

    def match(self, references: References, queries: Vectors) -> "Match":
        stored = np.ascontiguousarray(queries[:, self.channel.columns])
        directions, _ = self.metric.place(self.channel.features(stored))
        to_mean = directions @ widen(self.prototypes).T
        shortlist = np.argsort(-to_mean, axis=1, kind="stable")[:, :SHORTLIST]
        listed = np.unique(shortlist)
        leaves, cosines = self.compare(references, directions, self.species[listed])
        starts = np.searchsorted(references.species[leaves], self.species[listed])
        to_leaf = np.zeros_like(to_mean)
        to_leaf[:, listed] = np.maximum.reduceat(cosines, starts).T
        gains = np.take_along_axis(to_leaf - to_mean, shortlist, axis=1) / 2
        # The rest get the least that any shortlisted species gained, which keeps them behind.
        gain = np.repeat(gains.min(axis=1, keepdims=True), len(self.species), axis=1)
        np.put_along_axis(gain, shortlist, gains, axis=1)
        return Match(self, to_mean + gain, directions, leaves, cosines)

    def compare(
        self, references: References, directions: Floats, species: Ints
    ) -> tuple[Ints, Floats]:
        """The leaves of some species, in order of species, and each one's cosine to each query."""
        leaves = np.flatnonzero(np.isin(references.species, species))
        leaves = leaves[self.lengths[leaves] > 0]
        leaves = leaves[np.argsort(references.species[leaves], kind="stable")]
        projection = widen(self.metric.projection)
        products = np.empty((len(leaves), len(directions)), np.float32)
        for part, stored in references.take(leaves).chunks(self.channel.columns):
            # For a few queries this maps them back to the leaves, and projects no leaf.
            factors = [self.channel.features(stored), projection, directions.T]
            products[part] = np.linalg.multi_dot(factors)
        products -= directions @ self.metric.offset
        return leaves, products / self.lengths[leaves, None].astype(np.float32)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "projection": self.metric.projection,
            "offset": self.metric.offset,
            "lengths": self.lengths,
            "species": self.species,
            "prototypes": self.prototypes,
        }

    @classmethod
    def from_arrays(cls, channel: Channel, arrays: Mapping[str, NDArray[Any]]) -> "Space":
        metric = Metric(arrays["projection"], arrays["offset"])
        return cls(channel, metric, arrays["lengths"], arrays["species"], arrays["prototypes"])


@dataclass(frozen=True)
class Match:
    space: Space
    scores: Floats  # a row for each query, a column for each of the space's species
    directions: Floats
    leaves: Ints  # the references that were read
    cosines: Floats  # a row for each of those, a column for each query


def _even_sample(references: References, most: int) -> References:
    """At most `most` leaves, taken from the species in turn, in an order that ids alone decide."""
    order = np.lexsort((scatter(references.specimens), references.species))
    species = references.species[order]
    turn = np.arange(len(order)) - np.searchsorted(species, species)
    return references.take(order[np.sort(np.argsort(turn, kind="stable")[:most])])
