"""Scorers that learn from photos: a metric fitted to the library, and each species' mean in it."""

from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.index.folds import even_sample, species_sample
from leafwise.index.references import References
from leafwise.index.scorers.metric import Metric, fit_metric
from leafwise.index.scorers.scorer import Arrays, Scorer
from leafwise.index.vectors import NUMPY, Arithmetic, group_means, unit, widen
from leafwise.models.descriptor import HEADER, RESOLUTION, Vectors

FIT_SPECIES = 1000  # a metric is fitted to this many, so that each keeps enough photos
QUICK_FIT_PHOTOS = 400
_ROWS_AT_ONCE = 1024
_NEIGHBOURS = 3  # the species that a species' crowding is measured on,
_MOST_COMPARED = 1024  # which in a larger library are sought among this many
_PER_SPECIES = ("species", "means", "tightness", "scarcity", "breadth", "crowding")


@dataclass(frozen=True, eq=False)
class MeanScorer(Scorer):
    SHRINKAGE: ClassVar[float]

    library: References
    metric: Metric
    species: Ints  # sorted
    means: Vectors  # of unit length
    tightness: Floats  # the length of the mean of its photos' directions
    scarcity: Floats  # one over its count of photos
    breadth: Floats  # 1 if they come from several collections, else 0
    crowding: Floats  # how near its nearest species are

    @abstractmethod
    def held(self, library: References) -> References:
        """The photos that it learns from. `library` has all the photos of its species."""

    @abstractmethod
    def features(self, matrix: Vectors, rows: Ints) -> Floats:
        """What it compares, of these rows."""

    @abstractmethod
    def prior(self, outline_columns: Ints) -> tuple[Floats, Floats]:
        """Each feature's assumed deviation, and its emphasis."""

    @classmethod
    def blank(cls, library: References) -> Self:
        metric = Metric(np.empty((0, 0), np.float16), np.empty(0, np.float32))
        means, numbers = np.empty((0, 0), np.float16), np.empty((4, 0), np.float32)
        return cls(library, metric, np.empty(0, np.int64), means, *numbers)

    @classmethod
    def fit(cls, library: References, outline_columns: Ints, most: int) -> Self:
        blank = cls.blank(library)
        sample = species_sample(blank.held(library), FIT_SPECIES)
        if not len(sample := sample.take(even_sample(sample, most))):
            return blank
        labels, weights = np.unique(sample.species, return_inverse=True)[1], sample.weights()
        metric = fit_metric(
            blank.features(sample.matrix, sample.rows),
            labels,
            weights / np.bincount(labels, weights)[labels],
            sample.read(HEADER)[:, RESOLUTION].astype(np.float32),
            *blank.prior(outline_columns),
            cls.SHRINKAGE,
        )
        blank = replace(blank, metric=metric, means=np.empty((0, len(metric.offset)), np.float16))
        return blank.updated(library, np.unique(library.species))

    def updated(self, library: References, changed: Ints) -> Self:
        if not len(changed):
            return replace(self, library=library)
        photos = self.held(library.take(np.isin(library.species, changed)))
        if len(photos) and not len(self.metric.projection):  # the first photo of its kind
            return self.fit(library, np.empty(0, np.int64), QUICK_FIT_PHOTOS)
        species, labels, counts = np.unique(photos.species, return_inverse=True, return_counts=True)
        sums, weights = np.zeros((len(species), len(self.metric.offset))), photos.weights()
        for start in range(0, len(photos), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            own, places = np.unique(labels[part], return_inverse=True)
            features = self.features(photos.matrix, photos.rows[part])
            means = group_means(self.metric.place(features), places, weights[part])
            sums[own] += means * np.bincount(places, weights[part])[:, None]
        tightness = np.linalg.norm(sums, axis=1) / np.bincount(labels, weights)
        breadth = np.bincount(labels[np.unique(photos.cells(), return_index=True)[1]]) > 1
        new = (species, unit(sums), tightness, 1 / counts, breadth, np.full(len(species), np.nan))

        kept = ~np.isin(self.species, changed)
        order = np.argsort(np.concatenate([self.species[kept], species]))
        old = (getattr(self, name)[kept] for name in _PER_SPECIES)
        joined = [
            np.concatenate([a, b], dtype=a.dtype)[order] for a, b in zip(old, new, strict=True)
        ]
        _measure_crowding(joined[1], joined[-1])
        arrays: dict[str, Any] = dict(zip(_PER_SPECIES, joined, strict=True))
        return replace(self, library=library, **arrays)

    def measures_of(self, to_means: Any) -> dict[str, Any]:
        """A mean says less if it is of few photos or one collection, or among few species."""
        few = len(self.species) ** -0.5
        return self._traits | {
            "few_species": few,
            "mean": to_means,
            "mean_of_few": to_means * self.scarcity,
            "mean_of_broad": to_means * self.breadth,
            "mean_among_few": to_means * few,
        }

    @cached_property
    def _traits(self) -> dict[str, Floats | float]:
        usual = {name: np.median(getattr(self, name)) for name in ("tightness", "crowding")}
        apart = {name: getattr(self, name) - middle for name, middle in usual.items()}
        own = np.union1d(self.library.species, self.library.without_backdrop().names.species)
        return apart | {
            "known": 1.0,
            "scarcity": self.scarcity,
            "breadth": self.breadth,
            # A well-held species also takes the photos of rivals that are held less well.
            "among_broad": self.breadth * self.breadth.sum() / len(own),
        }

    def to_means(self, features: Any, by: Arithmetic = NUMPY) -> Any:
        """From one photo's features to its cosine with each species' mean."""
        return by.products(self.means, self.metric.place(features, by))

    def to_arrays(self) -> Arrays:
        return vars(self.metric) | {
            each.name: getattr(self, each.name) for each in fields(self)[2:]
        }

    @classmethod
    def from_arrays(cls, library: References, arrays: Arrays) -> Self:
        metric = Metric(arrays["projection"], arrays["offset"])
        return cls(library, metric, *(arrays[each.name] for each in fields(cls)[2:]))


def _measure_crowding(means: Vectors, crowding: Floats) -> None:
    """Fills it in. In a large library only where it is NaN, so that the cost does not grow."""
    if len(means) < 10 * _NEIGHBOURS:  # the nearest species would simply be all the others
        crowding[:] = 0
        return
    step = -(-len(means) // _MOST_COMPARED)
    compared, stale = widen(means[::step]), np.flatnonzero(np.isnan(crowding) | (step == 1))
    for start in range(0, len(stale), _ROWS_AT_ONCE):
        part = stale[start : start + _ROWS_AT_ONCE]
        cosines, among = widen(means[part]) @ compared.T, part % step == 0
        cosines[among, part[among] // step] = -1  # the species itself
        crowding[part] = np.partition(cosines, -_NEIGHBOURS)[:, -_NEIGHBOURS:].mean(axis=1)
