"""What a model makes of a photo, and where each part of the stored numbers lies."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats, Mask

Vectors = NDArray[np.float16]

OUTLINE_SIZE = 170

KIND = 0
EMBEDDED = 1
RESOLUTION = 2  # the logarithm of the leaf's length in pixels, as far as the network can see it
HEADER = slice(0, 3)
OUTLINE = slice(HEADER.stop, HEADER.stop + OUTLINE_SIZE)  # the 2016 paper's features
FORM = slice(OUTLINE.stop, OUTLINE.stop + 136)

FLAWS = {
    "cluttered": "The background is cluttered: mark the leaf, or lay it on plain paper.",
    "cut_off": "The leaf is cut off by the edge of the photo: fit all of it in.",
    "too_small": "The leaf is too small in the photo: move closer.",
    "blurred": "The photo is blurred: hold still and focus on the leaf.",
}
# Why a verdict was given, for programs. A flaw's code stands where it alone keeps one uncertain.
REASON_CODES = (
    "clear_match",
    "distant_match",
    "genus_only",
    "no_clear_match",
    "nothing_alike",
    "empty_library",
    "no_leaf",
    *FLAWS,
)


@dataclass(frozen=True)
class Description:
    vector: Vectors | None  # None if the photo shows no plant
    embedded: bool
    flaws: tuple[str, ...] = ()  # keys of FLAWS
    organ: str = "auto"
    seconds: dict[str, float] = field(default_factory=dict)  # by stage


class Kind(IntEnum):
    """What a picture shows. Zero is no kind, so that an erased row is never taken for a leaf."""

    PHOTO = 1
    GREY = 2
    SILHOUETTE = 3  # it has nothing after its margin
    CLUTTERED = 4  # its outline is a guess
    UNTRACED = 5  # a plant as it stands, or another organ: it has a scene and nothing else
    OFF_PAPER = 6  # traced on some other ground, so that its scene is like one outdoors


@dataclass(frozen=True)
class Layout:
    """A part that a model lacks has no columns, and one that a photo lacks is zeros."""

    width: int  # of an embedding of a whole picture
    token_width: int  # of a patch's token
    names_width: int  # of the embedding that is compared with species' names

    @cached_property
    def margin(self) -> slice:
        """The cut-out's tokens along the edge, at two depths."""
        return _after(FORM, 2 * self.token_width)

    @cached_property
    def petiole(self) -> slice:
        return _after(self.margin, 2)

    @cached_property
    def cut_out(self) -> slice:
        return _after(self.petiole, self.width)

    @cached_property
    def texture(self) -> slice:
        """The cut-out's tokens over the whole blade."""
        return _after(self.cut_out, self.token_width)

    @cached_property
    def close_up(self) -> slice:
        """The leaf in its own colours, as if on grey paper."""
        return _after(self.texture, self.width)

    @cached_property
    def scene(self) -> slice:
        """The whole picture, for a photo that is not of a leaf on paper."""
        return _after(self.close_up, self.width)

    @cached_property
    def names(self) -> slice:
        """The photo as the names network sees it."""
        return _after(self.scene, self.names_width)

    @property
    def size(self) -> int:
        return int(self.names.stop)


def _after(part: slice, length: int) -> slice:
    return slice(part.stop, part.stop + length)


def on_paper(headers: Vectors) -> Mask:
    return np.asarray(headers[:, KIND] < Kind.CLUTTERED)


def is_traced(headers: Vectors) -> Mask:
    return np.asarray(headers[:, KIND] != Kind.UNTRACED)


def has_scene(headers: Vectors) -> Mask:
    """Whether it has a scene or, for a leaf on paper, a close-up."""
    return np.asarray((headers[:, KIND] != Kind.SILHOUETTE) & (headers[:, EMBEDDED] > 0))


def stored(vector: Floats) -> Vectors:
    largest = float(np.finfo(np.float16).max)
    return np.asarray(np.nan_to_num(vector).clip(-largest, largest), np.float16)


def outline_of(vectors: Vectors) -> Floats:
    """The 170 outline features of one stored vector, or of each row."""
    return np.asarray(vectors)[..., OUTLINE].astype(np.float64)
