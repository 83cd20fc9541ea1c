"""A library's leaves as one channel sees them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.folds import even_sample, species_sample
from leafwise.index.halves import features_in, unit, widen
from leafwise.index.metric import Metric, fit_metric
from leafwise.index.prototypes import Prototypes, breadth, cell_weight, cells_of
from leafwise.index.references import References
from leafwise.index.sides import served_by
from leafwise.models.channels import Channel
from leafwise.models.layout import HEADER, RESOLUTION, Vectors

FIT_LEAVES = 8000  # the metric is fitted to a sample of this many
FIT_SPECIES = 1000  # and of this many species, so that each keeps enough leaves to show its spread
_CENTRE_PRIOR = 20  # leaves; the mean of fewer says more of their species than of photos at large


class Calibration(NamedTuple):
    sharpness: float  # from scores to log-odds, for leaves like the library's own
    typical: float  # a held-out leaf's distance from the library; 0 if too few were held out

    @classmethod
    def assumed(cls, channel: Channel, species: int) -> "Calibration":
        """Among more species, the same gap in score rules out more."""
        return cls(channel.tuned.sharpness * float(np.log(max(species, 6))), typical=0.0)


@dataclass(frozen=True)
class ChannelFit:
    channel: Channel
    metric: Metric
    lengths: Vectors  # of each reference under the metric; 0 where the channel does not serve it
    prototypes: Prototypes
    calibration: Calibration
    centre: Floats  # what a kernel takes off each embedding

    @property
    def species(self) -> Ints:
        return self.prototypes.species

    @classmethod
    def fit(
        cls,
        channel: Channel,
        references: References,
        outline_columns: Sequence[int],
        most: int = FIT_LEAVES,
    ) -> "ChannelFit | None":
        served = references.take(served_by(channel, references))
        if not len(served):
            return None
        sample = species_sample(served, FIT_SPECIES)
        sample = sample.take(even_sample(sample, most))
        known, cells, counts = cells_of(sample.species, sample.collections)
        weights = (cell_weight(counts) / counts)[cells]
        labels = np.unique(sample.species, return_inverse=True)[1]
        metric = fit_metric(
            channel,
            features_in(channel, sample.read(channel.columns)),
            sample.species,
            weights / np.bincount(labels, weights)[labels],
            sample.read(HEADER)[:, RESOLUTION].astype(np.float32),
            channel.emphasis(outline_columns, breadth(known)),
        )
        assumed = Calibration.assumed(channel, len(np.unique(served.species)))
        none, centre = Prototypes.none(len(metric.offset)), _centre(channel, sample)
        empty = cls(channel, metric, np.empty(0, np.float16), none, assumed, centre)
        return empty.updated(references, np.empty(0, bool), np.unique(references.species))

    def updated(self, references: References, kept: Mask, changed: Ints) -> "ChannelFit":
        """For `references`: the `kept` ones of before, then new ones. Reads `changed` species."""
        lengths = np.zeros(len(references), np.float16)
        lengths[: np.count_nonzero(kept)] = self.lengths[kept]
        touched = np.flatnonzero(np.isin(references.species, changed))
        touched = touched[served_by(self.channel, references.take(touched))]
        leaves = references.take(touched)
        cells, cell_of, counts = cells_of(leaves.species, leaves.collections)
        sums = np.zeros((len(cells), len(self.metric.offset)), np.float32)
        for part, stored in leaves.chunks(self.channel.columns):
            directions, lengths[touched[part]] = self.metric.place(
                features_in(self.channel, stored)
            )
            np.add.at(sums, cell_of[part], directions)
        prototypes = self.prototypes.replacing(changed, cells, counts, sums / counts[:, None])
        return replace(self, lengths=lengths, prototypes=prototypes)

    def members(self, references: References, species: Ints) -> Iterator[Ints]:
        """For each of the sorted `species`, where its leaves are among the references."""
        leaves = np.flatnonzero(np.isin(references.species, species))
        leaves = leaves[self.lengths[leaves] > 0]
        leaves = leaves[np.argsort(references.species[leaves], kind="stable")]
        ends = np.searchsorted(references.species[leaves], species, side="right")
        return iter(np.split(leaves, ends)[:-1])

    def features_of(self, references: References, leaves: Ints) -> Floats:
        stored = np.asarray(references.matrix)[references.rows[leaves], self.channel.columns]
        return features_in(self.channel, stored)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "projection": self.metric.projection,
            "offset": self.metric.offset,
            "lengths": self.lengths,
            "calibration": np.array(self.calibration),
            "centre": self.centre,
            **{each.name: getattr(self.prototypes, each.name) for each in fields(Prototypes)},
        }

    @classmethod
    def from_arrays(cls, channel: Channel, arrays: Mapping[str, NDArray[Any]]) -> "ChannelFit":
        rest = dict(arrays)
        projection, offset, lengths = map(rest.pop, ("projection", "offset", "lengths"))
        metric = Metric(projection, offset, channel.tuned.rank - len(offset))
        calibration = Calibration(*rest.pop("calibration").tolist())
        centre = rest.pop("centre", np.zeros(0, np.float32))
        return cls(channel, metric, lengths, Prototypes(**rest), calibration, centre)


def _centre(channel: Channel, sample: References) -> Floats:
    kernel = channel.tuned.kernel
    if kernel is None:
        return np.zeros(0, np.float32)
    total = unit(widen(sample.read(channel.embedding))).sum(axis=0)
    return np.asarray(kernel.centring * total / (len(sample) + _CENTRE_PRIOR), np.float32)
