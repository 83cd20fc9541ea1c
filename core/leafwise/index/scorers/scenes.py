"""A library's photos of every kind, by one kernel over one embedding.

A species' bark, flowers and leaves have no useful mean, but each has neighbours. So a kernel ridge
regression is fitted for each photo, to its nearest neighbours alone. That leaves nothing to store
or to update, at a cost that no library's size raises.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.index.folds import even_sample
from leafwise.index.references import References
from leafwise.index.scorers.means import MeanScorer
from leafwise.index.scorers.scorer import Measures
from leafwise.index.vectors import NUMPY, Arithmetic, unit, widen
from leafwise.models.descriptor import HEADER, Layout, Vectors, has_scene, on_paper

# From half to twice these, no figure moves by its error.
DECAY, RIDGE = 2.0, 0.1
SHORTLIST = 64  # the species whose photos are read,
NEIGHBOURS = 192  # and how many of those photos vote
_CENTRE_PHOTOS = 4000
_CENTRE_PRIOR = 10  # species; the mean of fewer says more of them than of their kind of photo
_SPREAD = 0.6


class Exemplars(NamedTuple):
    looks: Any  # a row for each photo, of unit length
    on_paper: Any  # 1 or 0
    places: Any  # of its species, among the scorer's
    size: int


def looks_of(layout: Layout, matrix: Vectors, rows: Ints) -> tuple[Floats, Floats]:
    """Each row's embedding, and whether it is of a leaf on paper.

    Of such a leaf it is the close-up, since a library that saw the sheet would learn the paper.
    """
    paper = on_paper(np.asarray(matrix[rows, HEADER]))
    stored = np.empty((len(rows), layout.width), np.float16)
    stored[paper], stored[~paper] = (
        matrix[rows[paper], layout.close_up],
        matrix[rows[~paper], layout.scene],
    )
    return unit(widen(stored)), paper.astype(np.float32)


def _kernel(cosines: Any, by: Arithmetic) -> Any:
    """It is 0 between unrelated photos, or a species would gain votes by its count alone."""
    return by.exp(DECAY * (cosines - 1.0)) - float(np.exp(-DECAY))


@dataclass(frozen=True, eq=False)
class Scenes(MeanScorer):
    SHRINKAGE = 0.5

    # The mean photo outdoors and on paper. Without it, a photo is nearest to its own kind.
    centres: Floats = field(default_factory=lambda: np.empty(0))

    def held(self, library: References) -> References:
        return library.take(has_scene(library.read(HEADER)))

    @classmethod
    def blank(cls, library: References) -> Self:
        blank = super().blank(library)
        sample = blank.held(library)
        sample = sample.take(even_sample(sample, _CENTRE_PHOTOS))
        looks, paper = looks_of(library.model.layout, sample.matrix, sample.rows)
        centres = np.zeros((2, looks.shape[1]), np.float32)
        for kind in np.unique(paper):
            _, places, counts = np.unique(sample.species[paper == kind], False, True, True)
            centres[int(kind)] = 1 / counts[places] @ looks[paper == kind]
            centres[int(kind)] /= len(counts) + _CENTRE_PRIOR
        return replace(blank, centres=centres)

    def centred(self, looks: Any, paper: Any, by: Arithmetic = NUMPY) -> Any:
        outdoors, shift = self.centres[0], self.centres[1:] - self.centres[0]
        return by.unit(looks - outdoors - paper.reshape(-1, 1) @ shift)

    def features(self, matrix: Vectors, rows: Ints) -> Floats:
        layout = self.library.model.layout
        return np.asarray(self.centred(*looks_of(layout, matrix, rows)) * layout.width**0.5)

    def prior(self, outline_columns: Ints) -> tuple[Floats, Floats]:
        width = self.library.model.layout.width
        return np.full(width, _SPREAD), np.ones(width)

    @cached_property
    def photos(self) -> tuple[Ints, Ints]:
        """The rows of its photos in order of species, and the place of each one's species."""
        held = self.held(self.library)
        order = np.argsort(held.species, kind="stable")
        return held.rows[order], np.searchsorted(self.species, held.species[order]).astype(np.int32)

    def to_looks(self, look: Any, paper: Any, by: Arithmetic = NUMPY) -> Any:
        """From a photo's embedding to its cosine with each species' mean."""
        return self.to_means(self.centred(look, paper, by)[0] * len(self.centres[0]) ** 0.5, by)

    def measure(self, photo: Vectors) -> Measures | None:
        if not has_scene(photo[None])[0]:
            return None
        layout, (rows, places) = self.library.model.layout, self.photos
        look, paper = looks_of(layout, photo[None], np.zeros(1, np.intp))
        to_means = self.to_looks(look, paper)
        listed = np.zeros(len(self.species), bool)
        listed[NUMPY.top(to_means, min(SHORTLIST, len(listed)))] = True
        read = np.flatnonzero(listed[places])
        exemplars = Exemplars(
            *looks_of(layout, self.library.matrix, rows[read]), places[read], len(read)
        )
        return self.compare(look[0], paper, exemplars, to_means)

    def compare(
        self, look: Any, paper: Any, among: Exemplars, to_means: Any, by: Arithmetic = NUMPY
    ) -> Measures:
        """`resemblance` is a plain cosine, so it means the same in every library."""
        count, centred = len(self.species), self.centred(among.looks, among.on_paper, by)
        nearness = centred @ self.centred(look, paper, by)[0]
        across = (among.on_paper - paper) * (among.on_paper - paper)
        voters = by.top(nearness, min(NEIGHBOURS, among.size))
        near = centred[voters]
        votes = by.solve(_kernel(near @ near.T, by), RIDGE, _kernel(nearness[voters], by))
        return {
            **self.measures_of(to_means),
            "resemblance": by.largest(among.looks @ look, among.places, count),
            "nearest": by.largest(nearness, among.places, count),
            "votes": by.totals(votes, among.places[voters], count),
            "votes_across": by.totals(votes * across[voters], among.places[voters], count),
            "own_kind": by.largest(1.0 - across, among.places, count),
        }
