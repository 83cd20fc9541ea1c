"""The ways to compare two leaves, by what both of their descriptors hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Floats, Mask
from leafwise.recognition.vectors import (
    APPEARANCE,
    EMBEDDED,
    KIND,
    OUTLINE,
    OUTLINE_SIZE,
    SHAPE,
    Kind,
    Vectors,
    widen,
)

HEADER = slice(0, OUTLINE.start)
EMBEDDING_SPREAD = 0.6


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    columns: slice
    sharpness: float

    @property
    def has_outline(self) -> bool:
        return bool(self.columns.start == OUTLINE.start)

    def serves(self, headers: Vectors) -> Mask:
        """Which of these vectors hold all that the channel compares."""
        served: Mask = headers[:, KIND] > 0
        if self.columns.stop > OUTLINE.stop:
            served &= headers[:, EMBEDDED] > 0
        if self.columns.stop > SHAPE.stop:
            served &= headers[:, KIND] != Kind.SILHOUETTE
        return served

    def features(self, stored: Vectors) -> Floats:
        """What the metric takes, from the channel's columns of some vectors."""
        features = widen(stored)
        if self.has_outline:  # most are histogram bins, whose roots vary more evenly
            np.sqrt(features[:, :OUTLINE_SIZE], out=features[:, :OUTLINE_SIZE])
        return features

    def prior_spread(self, features: Floats) -> Floats:
        spread = np.full(features.shape[1], EMBEDDING_SPREAD)
        if self.has_outline:
            spread[:OUTLINE_SIZE] = 0.05 + 0.15 * features[:, :OUTLINE_SIZE].mean(axis=0)
        return spread

    def emphasis(self, outline_columns: Sequence[int] | None) -> Floats:
        emphasis = np.ones(self.columns.stop - self.columns.start)
        if self.has_outline and outline_columns is not None and len(outline_columns):
            emphasis[:OUTLINE_SIZE] = np.isin(np.arange(OUTLINE_SIZE), outline_columns)
        return emphasis


FUSED = Channel("fused", slice(OUTLINE.start, APPEARANCE.stop), 20)
FRAME = Channel("frame", APPEARANCE, 12)
SILHOUETTE = Channel("silhouette", slice(OUTLINE.start, SHAPE.stop), 18)
OUTLINE_ONLY = Channel("outline", OUTLINE, 14)
CHANNELS = (FUSED, FRAME, SILHOUETTE, OUTLINE_ONLY)


def channels_for(vector: Vectors) -> tuple[Channel, ...]:
    """The channels that can judge a query, best first. Each knows the leaves of those before it."""
    first = FRAME if vector[KIND] == Kind.CLUTTERED else FUSED
    return tuple(each for each in (first, SILHOUETTE, OUTLINE_ONLY) if each.serves(vector[None])[0])
