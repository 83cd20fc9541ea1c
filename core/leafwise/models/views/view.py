"""A picture on a grid of patches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leafwise.arrays import Floats, Mask, Pixels

_LEAST_COVER = 0.005


@dataclass(frozen=True)
class View:
    picture: Pixels
    cover: Floats  # for each patch, the share that is leaf
    shown: Mask  # the patches that the network gets: blank ones double its time and add little

    @classmethod
    def of_leaf(cls, picture: Pixels, alpha: Pixels, patch: int) -> Self:
        side = len(alpha) // patch
        cover = alpha.reshape(side, patch, side, patch).mean(axis=(1, 3)) / 255
        return cls(picture, cover, cover >= min(_LEAST_COVER, cover.max()))

    @classmethod
    def whole(cls, picture: Pixels, patch: int) -> Self:
        grid = (picture.shape[0] // patch, picture.shape[1] // patch)
        return cls(picture, np.ones(grid), np.ones(grid, bool))
