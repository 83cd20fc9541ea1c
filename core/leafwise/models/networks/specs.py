"""A network as a value, and what a loaded one does. Nothing here loads a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

from leafwise.arrays import Floats, Mask, Pixels

Colours = tuple[float, float, float]

# Larger networks have a few huge activations in their MLPs, which leave int8 no range for the
# rest. `scaled-mlp` brings each token to one range before an MLP's second layer, and `scaled`
# before every layer. Each is slower than the one before.
Precision = Literal["int8", "scaled-mlp", "scaled", "float32"]
# ONNX Runtime's names: by erf, by tanh, or by a sigmoid.
Activation = Literal["Gelu", "FastGelu", "QuickGelu"]


@dataclass(frozen=True)
class Published:
    """A file on the hub, pinned."""

    repository: str
    revision: str
    sha256: str | None  # None where the revision alone pins it
    file: str = "model.safetensors"
    licence: str = ""  # what to say before a download, if it restricts use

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
    activation: Activation = "Gelu"
    precision: Precision = "int8"  # the quickest to try

    epsilon: float = 1e-6  # of its layer norms
    projection: int | None = None  # the width of a whole picture's embedding, if it is another
    causal: bool = False  # a token of a text sees only those before it

    @property
    def widths(self) -> tuple[int, int]:
        """Of a whole picture's embedding, and of a patch's token."""
        return self.projection or self.width, self.width


@dataclass(frozen=True)
class TextEncoder:
    """Puts a text in the space of a picture's embedding."""

    tower: Tower
    tokenizer: Published | Path
    prompts: tuple[str, ...]  # a species' vector is the mean of theirs
    pad: str | None = None  # the token that fills each text up, if it was trained on one length


@dataclass(frozen=True)
class ClassifierHead:
    """The last layer of the image tower's checkpoint, with a row for each species that it knows."""

    classes: Published  # their scientific names, one a line


@dataclass(frozen=True)
class NamesNetwork:
    """Compares a picture with species that it has seen no photo of in the library."""

    image: Tower
    species: TextEncoder | ClassifierHead
    side: int  # of its picture, in patches
    vectors: Path  # of the names that it always has: in the package, or relative to the cache

    @property
    def is_classifier(self) -> bool:
        return isinstance(self.species, ClassifierHead)

    @property
    def width(self) -> int:
        """A classifier's vectors end in its bias."""
        return self.image.widths[0] + self.is_classifier

    @property
    def files(self) -> tuple[Published | Path, ...]:
        by = self.species
        return self.image.weights, by.classes if isinstance(by, ClassifierHead) else by.tokenizer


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

    @property
    def widths(self) -> tuple[int, int]:
        return self.width, 0


Backbone = Tower | OnnxEncoder


class Tokens(NamedTuple):
    """The last two have a row for each patch that was shown, and no columns if there are none."""

    picture: Floats
    middle: Floats  # two thirds of the way through the network
    last: Floats


class Embedder(Protocol):
    """A loaded network. Create it after a fork; threads may share it."""

    def embed(self, picture: Pixels, shown: Mask, *, tokens: bool = True) -> Tokens:
        """`shown` has a cell for each patch of `picture`; those that are False may be left out.

        Without `tokens` it is quicker, and only the picture's embedding may be read.
        """
