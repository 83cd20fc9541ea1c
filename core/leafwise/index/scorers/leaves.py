"""A library's traced leaves, by outline, margin and cut-out, as in the 2016 paper."""

from typing import Any, ClassVar

import numpy as np

from leafwise.arrays import Floats, Ints, Mask
from leafwise.index.references import References
from leafwise.index.scorers.means import MeanScorer
from leafwise.index.scorers.scorer import Measures
from leafwise.index.vectors import NUMPY, Arithmetic, widen
from leafwise.models.descriptor import (
    EMBEDDED,
    FORM,
    HEADER,
    KIND,
    OUTLINE,
    OUTLINE_SIZE,
    Kind,
    Vectors,
    is_traced,
    on_paper,
)

# What a feature's deviation is taken to be while a library has few leaves, after Leafsnap's.
_EMBEDDING_SPREAD, _FORM_SPREAD, _OUTLINE_SPREAD = 0.6, 0.2, 0.1
# An embedding's features weigh 1. The few measured ones would drown among them.
_MEASURED_EMPHASIS = 4.0
# Texture changes most between cameras, and the close-up least. On the odd species of Leafsnap's
# field photos, saying so gains `dinov2-small` over a point.
_TEXTURE_EMPHASIS, _CLOSE_UP_EMPHASIS = 0.5, 2.0
_ENOUGH = 4  # leaves on paper that count even where their species' other photos outnumber them


class Leaves(MeanScorer):
    """Photos and scans, by all that was measured and embedded of the leaf."""

    SHRINKAGE = 0.3
    LAST_PART: ClassVar[str] = "close_up"  # of the descriptor's layout

    def sees(self, headers: Vectors) -> Mask:
        """Which descriptors hold all that it compares."""
        is_photo = np.isin(headers[:, KIND], (Kind.PHOTO, Kind.GREY, Kind.OFF_PAPER))
        return np.asarray(is_photo & (headers[:, EMBEDDED] > 0))

    def held(self, library: References) -> References:
        """Among plants outdoors, what little gets traced is mostly buds and twigs."""
        headers, cells = library.read(HEADER), library.cells()
        mostly_traced = 2 * np.bincount(cells, is_traced(headers)) > np.bincount(cells)
        of_leaves = mostly_traced | (np.bincount(cells, on_paper(headers)) >= _ENOUGH)
        return library.take(self.sees(headers) & of_leaves[cells])

    @property
    def columns(self) -> slice:
        return slice(OUTLINE.start, getattr(self.library.model.layout, self.LAST_PART).stop)

    def features(self, matrix: Vectors, rows: Ints) -> Floats:
        features = widen(np.asarray(matrix[rows, self.columns]))
        # Most of the paper's features are histogram bins, whose roots vary more evenly.
        np.sqrt(features[:, :OUTLINE_SIZE], out=features[:, :OUTLINE_SIZE])
        return features

    def prior(self, outline_columns: Ints) -> tuple[Floats, Floats]:
        layout = self.library.model.layout
        spread, emphasis = np.full(layout.size, _EMBEDDING_SPREAD), np.ones(layout.size)
        spread[OUTLINE] = _OUTLINE_SPREAD
        spread[FORM] = spread[layout.petiole] = _FORM_SPREAD
        emphasis[OUTLINE] = emphasis[FORM] = emphasis[layout.petiole] = _MEASURED_EMPHASIS
        emphasis[layout.texture], emphasis[layout.close_up] = _TEXTURE_EMPHASIS, _CLOSE_UP_EMPHASIS
        if len(outline_columns):
            emphasis[OUTLINE] *= np.isin(np.arange(OUTLINE_SIZE), outline_columns)
        return spread[self.columns], emphasis[self.columns]

    def measure(self, photo: Vectors) -> Measures | None:
        if not self.sees(photo[None])[0]:
            return None
        return self.compare(self.features(photo[None], np.zeros(1, np.intp))[0])

    def compare(self, features: Any, by: Arithmetic = NUMPY) -> Measures:
        return self.measures_of(self.to_means(features, by))


class Silhouettes(Leaves):
    """A library's silhouettes, which have an outline and a margin but no colour or veins."""

    SHRINKAGE = 0.1
    LAST_PART = "margin"

    def sees(self, headers: Vectors) -> Mask:
        return np.asarray(is_traced(headers) & (headers[:, EMBEDDED] > 0))

    def held(self, library: References) -> References:
        return super().held(library.take(library.read(HEADER)[:, KIND] == Kind.SILHOUETTE))


class Outlines(Leaves):
    """What every traced leaf has, also where the networks' weights are missing."""

    def sees(self, headers: Vectors) -> Mask:
        return is_traced(headers)

    @property
    def columns(self) -> slice:
        return slice(OUTLINE.start, FORM.stop)
