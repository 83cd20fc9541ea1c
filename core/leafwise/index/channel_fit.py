"""A library's leaves as one channel sees them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.folds import even_sample
from leafwise.index.metric import Metric, fit_metric
from leafwise.index.prototypes import Prototypes, breadth, cell_weight, cells_of
from leafwise.index.references import References
from leafwise.models.channels import Channel
from leafwise.models.vectors import HEADER, RESOLUTION, Vectors

FIT_LEAVES = 8000  # the metric is fitted to a sample of this many


class Calibration(NamedTuple):
    sharpness: float  # from scores to log-odds, for leaves like the library's own
    typical: float  # a held-out leaf's distance from the library; 0 if too few were held out

    @classmethod
    def assumed(cls, species: int) -> "Calibration":
        """Among more species, the same gap in score rules out more."""
        return cls(sharpness=5.3 * float(np.log(max(species, 6))), typical=0.0)


@dataclass(frozen=True)
class ChannelFit:
    channel: Channel
    metric: Metric
    lengths: Vectors  # of each reference under the metric; 0 where the channel does not serve it
    prototypes: Prototypes
    calibration: Calibration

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
        served = references.take(channel.serves(references.read(HEADER)))
        if not len(served):
            return None
        sample = served.take(even_sample(served, most))
        known, cells, counts = cells_of(sample.species, sample.collections)
        weights = (cell_weight(counts) / counts)[cells]
        labels = np.unique(sample.species, return_inverse=True)[1]
        metric = fit_metric(
            channel,
            channel.features(sample.read(channel.columns)),
            sample.species,
            weights / np.bincount(labels, weights)[labels],
            sample.read(HEADER)[:, RESOLUTION].astype(np.float32),
            channel.emphasis(outline_columns, breadth(known)),
        )
        none, assumed = Prototypes.none(len(metric.offset)), Calibration.assumed(labels.max() + 1)
        empty = cls(channel, metric, np.empty(0, np.float16), none, assumed)
        return empty.updated(references, np.empty(0, bool), np.unique(references.species))

    def updated(self, references: References, kept: Mask, changed: Ints) -> "ChannelFit":
        """For `references`: the `kept` ones of before, then new ones. Reads `changed` species."""
        lengths = np.zeros(len(references), np.float16)
        lengths[: np.count_nonzero(kept)] = self.lengths[kept]
        touched = np.flatnonzero(np.isin(references.species, changed))
        touched = touched[self.channel.serves(references.take(touched).read(HEADER))]
        leaves = references.take(touched)
        cells, cell_of, counts = cells_of(leaves.species, leaves.collections)
        sums = np.zeros((len(cells), len(self.metric.offset)), np.float32)
        for part, stored in leaves.chunks(self.channel.columns):
            directions, lengths[touched[part]] = self.metric.place(self.channel.features(stored))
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
        return self.channel.features(stored)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        metric = {"projection": self.metric.projection, "offset": self.metric.offset}
        return (
            metric
            | {"lengths": self.lengths, "calibration": np.array(self.calibration)}
            | vars(self.prototypes)
        )

    @classmethod
    def from_arrays(cls, channel: Channel, arrays: Mapping[str, NDArray[Any]]) -> "ChannelFit":
        rest = dict(arrays)
        projection, offset, lengths = map(rest.pop, ("projection", "offset", "lengths"))
        metric = Metric(projection, offset, channel.rank - len(offset))
        calibration = Calibration(*rest.pop("calibration").tolist())
        return cls(channel, metric, lengths, Prototypes(**rest), calibration)
