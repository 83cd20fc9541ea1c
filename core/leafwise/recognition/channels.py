"""The ways to compare two leaves, by what both of their descriptors hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Floats, Mask
from leafwise.recognition.vectors import (
    CLASS_TOKEN,
    EMBEDDED,
    FORM,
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


def _by_part(outline: float, form: float, petiole: float, embedding: float) -> Floats:
    values = np.full(SIZE, float(embedding))
    values[OUTLINE], values[FORM], values[PETIOLE] = outline, form, petiole
    return values


# The few measured features would otherwise drown among the embedding's many.
_EMPHASIS = _by_part(outline=2, form=3, petiole=3, embedding=1)
_TEXTURE_EMPHASIS = (0.3, 1.2)
_PRIOR_SPREAD = _by_part(outline=0.05, form=0.2, petiole=0.2, embedding=0.6)


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    columns: slice
    trust: float  # how much of its calibrated sharpness holds for the queries it gets
    shrinkage: float  # of the covariance within species, towards a sphere
    rank: int  # the most directions that its metric keeps
    embedding: slice  # the columns that a leaf's plain resemblance to another is judged on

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
        spread = _PRIOR_SPREAD[self.columns].copy()
        if self.has_outline:
            spread[:OUTLINE_SIZE] += 0.15 * centre[:OUTLINE_SIZE]
        return spread

    def emphasis(self, outline_columns: Sequence[int], breadth: float) -> Floats:
        """Each feature's weight, where `breadth` of the species are in several collections.

        Texture changes most between cameras, and only such species show the metric how.
        """
        emphasis = _EMPHASIS.copy()
        emphasis[TEXTURE] = np.interp(breadth, (0, 0.5), _TEXTURE_EMPHASIS)
        emphasis = emphasis[self.columns]
        if self.has_outline and outline_columns:
            emphasis[:OUTLINE_SIZE] *= np.isin(np.arange(OUTLINE_SIZE), outline_columns)
        return emphasis


FUSED = Channel("fused", slice(OUTLINE.start, SIZE), 1, 0.25, 160, CLASS_TOKEN)
FRAME = Channel("frame", CLASS_TOKEN, 0.6, 0.9, 64, CLASS_TOKEN)
SILHOUETTE = Channel("silhouette", slice(OUTLINE.start, MARGIN.stop), 1, 0.25, 96, LATE_MARGIN)
OUTLINE_ONLY = Channel("outline", slice(OUTLINE.start, FORM.stop), 1, 0.25, 64, slice(3, 3))
CHANNELS = (FUSED, FRAME, SILHOUETTE, OUTLINE_ONLY)


def channels_for(vector: Vectors) -> tuple[Channel, ...]:
    """The channels that can judge a query, best first. Each knows the leaves of those before it."""
    first = FRAME if vector[KIND] == Kind.CLUTTERED else FUSED
    return tuple(each for each in (first, SILHOUETTE, OUTLINE_ONLY) if each.serves(vector[None])[0])
