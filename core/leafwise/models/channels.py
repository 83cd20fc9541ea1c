"""The ways to compare two photos, by what both of their descriptors hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leafwise.arrays import Floats, Mask
from leafwise.models.layout import (
    EMBEDDED,
    FORM,
    FORM_GRID,
    KIND,
    OUTLINE,
    OUTLINE_SIZE,
    Kind,
    Layout,
    Vectors,
)
from leafwise.models.tuning import Matching, Tuning

# What a feature's deviation is taken to be while a library has few leaves, after Leafsnap's.
_EMBEDDING_SPREAD = 0.6
_FORM_SPREAD = 0.2
_OUTLINE_SPREAD = (0.05, 0.15)  # a constant, and a share of the feature's mean
_BROAD = 0.5  # the share of species in several collections from which texture counts in full


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    layout: Layout
    columns: slice
    embedding: slice  # the columns that a leaf's plain resemblance to another is judged on
    kinds: frozenset[Kind]
    tuned: Matching
    is_outdoors: bool = False  # it holds the library's plants as they stand, and no other does

    @property
    def looks(self) -> slice:
        """Where `embedding` lies among the channel's features."""
        start = self.columns.start
        return slice(self.embedding.start - start, self.embedding.stop - start)

    @property
    def has_outline(self) -> bool:
        return bool(self.columns.start == OUTLINE.start)

    @property
    def is_embedded(self) -> bool:
        return bool(self.columns.stop > FORM.stop)

    def serves(self, headers: Vectors) -> Mask:
        """Which of these vectors hold all that the channel compares."""
        served: Mask = np.isin(headers[:, KIND].astype(np.int8), list(self.kinds))
        return served & (headers[:, EMBEDDED] > 0) if self.is_embedded else served

    def prior_spread(self, centre: Floats) -> Floats:
        spread = np.full(self.layout.size, _EMBEDDING_SPREAD)
        spread[FORM] = spread[self.layout.petiole] = _FORM_SPREAD
        if self.has_outline:
            spread[OUTLINE] = _OUTLINE_SPREAD[0] + _OUTLINE_SPREAD[1] * centre[:OUTLINE_SIZE]
        return spread[self.columns]

    def emphasis(self, outline_columns: Sequence[int], breadth: float) -> Floats:
        """Each feature's weight, where `breadth` of the species are in several collections."""
        layout, tuned = self.layout, self.tuned
        emphasis = np.ones(layout.size)
        emphasis[OUTLINE] = tuned.outline_emphasis
        if outline_columns:
            emphasis[OUTLINE] *= np.isin(np.arange(OUTLINE_SIZE), outline_columns)
        emphasis[FORM] = emphasis[layout.petiole] = tuned.form_emphasis
        emphasis[FORM_GRID] = tuned.grid_emphasis
        emphasis[layout.texture] = np.interp(breadth, (0, _BROAD), tuned.texture_emphasis)
        emphasis[layout.close_up] = tuned.close_up_emphasis
        return emphasis[self.columns]


class Channels(NamedTuple):
    """Stored indexes go by each channel's own name."""

    fused: Channel
    scene: Channel
    silhouette: Channel
    outline: Channel
    outdoors: Channel


def channels_of(layout: Layout, tuning: Tuning) -> Channels:
    traced = frozenset(Kind) - {Kind.UNTRACED}
    photos = frozenset(Kind) - {Kind.SILHOUETTE}
    # A model without a scene puts the frame of a cluttered photo in the cut-out's place.
    scene, leaf = (layout.scene, layout.close_up) if layout.has_scene else (layout.cut_out,) * 2
    everything, margin = (
        slice(OUTLINE.start, layout.close_up.stop),
        slice(OUTLINE.start, layout.margin.stop),
    )
    outline, nothing = slice(OUTLINE.start, FORM.stop), slice(OUTLINE.start, OUTLINE.start)
    return Channels(
        Channel("fused", layout, everything, leaf, traced & photos, tuning.fused),
        Channel("frame", layout, scene, scene, photos, tuning.scene),
        Channel("silhouette", layout, margin, layout.late_margin, traced, tuning.silhouette),
        Channel("outline", layout, outline, nothing, traced, tuning.outline),
        Channel("outdoors", layout, scene, scene, photos, tuning.outdoors, is_outdoors=True),
    )
