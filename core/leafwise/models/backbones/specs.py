"""A backbone as a value, and what a loaded one does. Nothing here loads a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

from leafwise.arrays import Floats, Mask, Pixels


@dataclass(frozen=True)
class Published:
    """A weights file on the hub, pinned."""

    repository: str
    revision: str
    sha256: str

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


@dataclass(frozen=True)
class Dinov2:
    """A DINOv2 checkpoint. Its depth, registers and weight names are read from the file."""

    name: str  # of its folder in the cache; another for any other weights
    weights: Published | Path
    width: int
    heads: int
    patch: int = 14
    # How many of the last blocks keep their second MLP layer in float32, at least. Larger
    # checkpoints have a few huge activations there, which leave int8 no range for the rest.
    exact_blocks: int = 0

    has_patch_tokens: ClassVar[bool] = True


@dataclass(frozen=True)
class OnnxEncoder:
    """Any network from a square picture to a vector."""

    name: str
    file: Path
    width: int
    size: int
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    axes: Literal["NCHW", "NHWC"]
    output: str | None

    patch: ClassVar[int] = 14  # views are drawn on this grid, then resized
    has_patch_tokens: ClassVar[bool] = False


Backbone = Dinov2 | OnnxEncoder


class Tokens(NamedTuple):
    """The last two have a row for each patch that was shown, and no columns if there are none."""

    picture: Floats
    middle: Floats  # two thirds of the way through the network
    last: Floats


class Embedder(Protocol):
    """A backbone on one native thread. Create it after a fork; threads may share it."""

    def embed(self, picture: Pixels, shown: Mask) -> Tokens:
        """`shown` has a cell for each patch of `picture`; those that are False may be left out."""
