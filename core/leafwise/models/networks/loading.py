"""From a network's description to one that runs. Its graph is built once, for all processes."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, get_args

import cv2
import numpy as np
from filelock import FileLock

from leafwise.arrays import Floats
from leafwise.models.networks.checkpoints import KERNEL, Checkpoint
from leafwise.models.networks.onnx_encoder import OnnxEmbedder
from leafwise.models.networks.session import save_packed
from leafwise.models.networks.specs import Backbone, Embedder, Precision, TextEncoder, Tower
from leafwise.models.networks.towers import GRAPH, PACKED, POSITIONS, ImageTower, TextTower
from leafwise.models.networks.weights import checked_file, place_of
from leafwise.settings import Settings

GRAPH_VERSION = "4"  # raise it whenever the graph changes
# The least cosine between an int8 graph's embedding and the float32 graph's. Sound graphs are
# above 0.98, and those whose activations overflow are below 0.8.
LEAST_AGREEMENT = 0.96
_CHECK_SIDE = 14  # patches
_CHECK_TEXTS = ("a photo of quercus robur.", "ginkgo biloba, maidenhair tree", "a photo of a room.")

log = logging.getLogger(__name__)

Loaded = TypeVar("Loaded")
Trial = Callable[[Path], Floats]  # a built folder's embeddings of a few samples


def load_embedder(backbone: Backbone, settings: Settings, *, download: bool = True) -> Embedder:
    """Fetches the weights and builds the graph first, if the cache lacks them.

    Raises UnavailableError (`weights_missing`). With `download=False` it stays off the network.
    """
    if isinstance(backbone, Tower):
        return open_tower(backbone, settings, ImageTower, download=download)
    return OnnxEmbedder(backbone)


def load_text_tower(
    encoder: TextEncoder, settings: Settings, *, download: bool = True
) -> TextTower:
    tower = encoder.tower
    tokenizer = checked_file(encoder.tokenizer, settings, download=download)
    checkpoint = Checkpoint(checked_file(tower.weights, settings, download=download), tower.prefix)

    def read(folder: Path, *, lean: bool = False) -> TextTower:
        return TextTower(folder, checkpoint, tokenizer, encoder.pad, lean=lean)

    def trial(folder: Path) -> Floats:
        running = read(folder, lean=True)
        return np.array([running.embed(text) for text in _CHECK_TEXTS])

    return open_tower(tower, settings, read, trial, download=download)


def open_tower(
    tower: Tower,
    settings: Settings,
    read: Callable[[Path], Loaded],
    trial: Trial | None = None,
    *,
    download: bool,
) -> Loaded:
    """What `read` makes of the tower's built folder. One that it cannot read is built again."""
    weights = place_of(tower.weights, settings)
    folder = settings.cache / tower.name / f"graph-{GRAPH_VERSION}-{tower.prefix}{tower.heads}"
    with suppress(Exception):  # ONNX Runtime's errors share no base
        return read(folder)
    if not download and not weights.is_file():
        checked_file(tower.weights, settings, download=False)  # raises, and needs no lock
    with _workshop(folder) as (building, kept):
        with suppress(Exception):  # another process has built it meanwhile
            return read(folder)
        checkpoint = Checkpoint(
            checked_file(tower.weights, settings, download=download), tower.prefix
        )
        build_checked(building, checkpoint, tower, trial or (lambda at: _on_pictures(at, tower)))
        if KERNEL in checkpoint:
            save_packed(building / GRAPH, building / PACKED)
        for old in kept.parent.glob(f"graph-*-{tower.prefix}{tower.heads}"):
            shutil.rmtree(old, ignore_errors=True)
        return read(building.rename(kept))


@contextmanager
def _workshop(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Where to build, alone, and where the result goes: `folder`, if that can be written."""
    with ExitStack() as stack:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder.with_name("lock")))
        except OSError:
            log.warning("Cannot keep a graph in %s, so each start builds it", folder.parent)
            folder = Path(stack.enter_context(TemporaryDirectory())) / "graph"
        yield folder.with_name("building"), folder


def build(folder: Path, checkpoint: Checkpoint, tower: Tower, precision: Precision) -> Path:
    from leafwise.models.networks.transformer import write_graph

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    write_graph(folder / GRAPH, checkpoint, tower, precision)
    if KERNEL in checkpoint:
        np.savez(folder / POSITIONS, grid=checkpoint.grid, antialiased=checkpoint.antialiased)
    return folder


def build_checked(folder: Path, checkpoint: Checkpoint, tower: Tower, trial: Trial) -> Precision:
    """The quickest graph that agrees with the float32 one, which is itself the last resort."""

    def embeddings(precision: Precision) -> Floats:
        found = trial(build(folder, checkpoint, tower, precision))
        return np.asarray(found / np.linalg.norm(found, axis=1, keepdims=True))

    expected, precisions = embeddings("float32"), get_args(Precision)
    precision: Precision
    for precision in precisions[precisions.index(tower.precision) :]:
        agreement = float((embeddings(precision) * expected).sum(axis=1).min())
        if agreement >= LEAST_AGREEMENT:
            break
        log.info("%s as %s agrees with float32 by only %.2f", tower.name, precision, agreement)
    if precision == "float32" != tower.precision:
        log.warning("%s does not survive int8, so it runs in float32, more slowly", tower.name)
    return precision


def _on_pictures(folder: Path, tower: Tower) -> Floats:
    """Two photographs that scikit-learn ships, one of them of a flower, and a drawn leaf."""
    from sklearn.datasets import load_sample_images

    from leafwise.imaging.drawing import draw_leaf

    running, shown = ImageTower(folder, packed=False), np.ones((_CHECK_SIDE,) * 2, bool)
    size = (_CHECK_SIDE * tower.patch,) * 2
    pictures = (*load_sample_images().images, draw_leaf("lobed", size=320)[0])
    resized = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures)
    return np.array([running.embed(np.asarray(each, np.uint8), shown).picture for each in resized])
