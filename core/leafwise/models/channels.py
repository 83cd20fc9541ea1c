"""The ways to compare two leaves, by what both of their descriptors hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Floats, Mask
from leafwise.models.vectors import (
    CLASS_TOKEN,
    EMBEDDED,
    FORM,
    FORM_GRID,
    KIND,
    LATE_MARGIN,
    MARGIN,
    OUTLINE,
    OUTLINE_SIZE,
    PETIOLE,
    SIZE,
    TEXTURE,
    Kind,
    Vectors,
    widen,
)

# An embedding's features weigh 1. The few measured ones weigh more, or they would drown.
_FORM_EMPHASIS = 3.0
_TEXTURE_EMPHASIS = (0.3, 1.2)  # with one collection, and with half the species in several


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    columns: slice
    embedding: slice  # the columns that a leaf's plain resemblance to another is judged on
    rank: int  # the most directions that its metric keeps
    shrinkage: float  # of the covariance within species, towards a sphere
    outline_emphasis: float = 2.0
    grid_emphasis: float = _FORM_EMPHASIS
    # Copies of one scan lie closer together than any photo of another leaf could.
    least_typical: float = 0.11

    @property
    def looks(self) -> slice:
        """Where `embedding` lies among the channel's features."""
        start = self.columns.start
        return slice(self.embedding.start - start, self.embedding.stop - start)

    @property
    def has_outline(self) -> bool:
        return bool(self.columns.start == OUTLINE.start)

    def serves(self, headers: Vectors) -> Mask:
        """Which of these vectors hold all that the channel compares."""
        served: Mask = headers[:, KIND] > 0
        if self.columns.stop > FORM.stop:
            served &= headers[:, EMBEDDED] > 0
        if self.columns.stop > MARGIN.stop:
            served &= headers[:, KIND] != Kind.SILHOUETTE
        return served

    def features(self, stored: Vectors) -> Floats:
        """What the metric takes, from the channel's columns of some vectors."""
        features = widen(stored)
        if self.has_outline:  # most are histogram bins, whose roots vary more evenly
            np.sqrt(features[:, :OUTLINE_SIZE], out=features[:, :OUTLINE_SIZE])
        return features

    def prior_spread(self, centre: Floats) -> Floats:
        """What each feature's deviation is taken to be while a library has few leaves."""
        spread = np.full(SIZE, 0.6)
        spread[FORM] = spread[PETIOLE] = 0.2
        if self.has_outline:
            spread[OUTLINE] = 0.05 + 0.15 * centre[:OUTLINE_SIZE]
        return spread[self.columns]

    def emphasis(self, outline_columns: Sequence[int], breadth: float) -> Floats:
        """Each feature's weight, where `breadth` of the species are in several collections.

        Texture changes most between cameras, and only such species show the metric how.
        """
        emphasis = np.ones(SIZE)
        emphasis[OUTLINE] = self.outline_emphasis
        if outline_columns:
            emphasis[OUTLINE] *= np.isin(np.arange(OUTLINE_SIZE), outline_columns)
        emphasis[FORM] = emphasis[PETIOLE] = _FORM_EMPHASIS
        emphasis[FORM_GRID] = self.grid_emphasis
        emphasis[TEXTURE] = np.interp(breadth, (0, 0.5), _TEXTURE_EMPHASIS)
        return emphasis[self.columns]


FUSED = Channel("fused", slice(OUTLINE.start, SIZE), CLASS_TOKEN, rank=160, shrinkage=0.3)
FRAME = Channel("frame", CLASS_TOKEN, CLASS_TOKEN, rank=64, shrinkage=0.9)
SILHOUETTE = Channel(
    "silhouette",
    slice(OUTLINE.start, MARGIN.stop),
    LATE_MARGIN,
    rank=96,
    shrinkage=0.1,
    outline_emphasis=4,
    grid_emphasis=1,
    least_typical=0.16,  # its queries are mostly photos, which resemble no silhouette closely
)
OUTLINE_ONLY = Channel(
    "outline",
    slice(OUTLINE.start, FORM.stop),
    slice(OUTLINE.start, OUTLINE.start),
    rank=64,
    shrinkage=0.25,
)
CHANNELS = (FUSED, FRAME, SILHOUETTE, OUTLINE_ONLY)


def channels_for(vector: Vectors) -> tuple[Channel, ...]:
    """The channels that can judge a query, best first. Each knows the leaves of those before it."""
    first = FRAME if vector[KIND] == Kind.CLUTTERED else FUSED
    return tuple(each for each in (first, SILHOUETTE, OUTLINE_ONLY) if each.serves(vector[None])[0])
