"""A network as a value, and what a loaded one does. Nothing here loads a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

from leafwise.arrays import Floats, Mask, Pixels

Colours = tuple[float, float, float]

# Larger networks have a few huge activations in their MLPs, which leave int8 no range for the
# rest. `scaled` brings each token to one range before those layers.
Precision = Literal["int8", "scaled", "float32"]


@dataclass(frozen=True)
class Published:
    """A file on the hub, pinned."""

    repository: str
    revision: str
    sha256: str
    file: str = "model.safetensors"

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


@dataclass(frozen=True)
class Tower:
    """A transformer in a checkpoint. Its depth, registers and head are read from the file."""

    name: str  # of its folder in the cache; another for any other weights
    weights: Published | Path
    width: int
    heads: int
    patch: int = 14
    prefix: str = ""  # of its tensors, in a file that holds two towers
    mean: Colours = (0.485, 0.456, 0.406)  # ImageNet's
    std: Colours = (0.229, 0.224, 0.225)
    activation: Literal["Gelu", "FastGelu"] = "Gelu"  # ONNX Runtime's names: by erf, or by tanh
    precision: Precision = "int8"  # the quickest to try
    exact_blocks: int = 0  # how many of the last blocks keep their second MLP layer in float32

    has_patch_tokens: ClassVar[bool] = True


@dataclass(frozen=True)
class NamesNetwork:
    """Two towers that put a picture and a text in one space."""

    image: Tower
    text: Tower
    tokenizer: Published
    side: int  # of the square picture, in patches

    @property
    def width(self) -> int:
        return self.image.width


@dataclass(frozen=True)
class OnnxEncoder:
    """Any network from a square picture to a vector."""

    name: str
    file: Path
    width: int
    size: int
    mean: Colours
    std: Colours
    axes: Literal["NCHW", "NHWC"]
    output: str | None

    patch: ClassVar[int] = 14  # views are drawn on this grid, then resized
    has_patch_tokens: ClassVar[bool] = False


Backbone = Tower | OnnxEncoder


class Tokens(NamedTuple):
    """The last two have a row for each patch that was shown, and no columns if there are none."""

    picture: Floats
    middle: Floats  # two thirds of the way through the network
    last: Floats


class Embedder(Protocol):
    """A network on one native thread. Create it after a fork; threads may share it."""

    def embed(self, picture: Pixels, shown: Mask) -> Tokens:
        """`shown` has a cell for each patch of `picture`; those that are False may be left out."""
