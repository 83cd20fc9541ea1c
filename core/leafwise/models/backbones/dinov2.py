"""Running DINOv2 on one picture, and building its graph once for all processes."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from PIL import Image

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.computing.cache import ArrayCache
from leafwise.models.backbones.checkpoints import Checkpoint, read_checkpoint
from leafwise.models.backbones.session import open_session
from leafwise.models.backbones.specs import Dinov2, Tokens
from leafwise.models.backbones.weights import checked_weights, place_of
from leafwise.settings import Settings

GRAPH_VERSION = "2"  # raise it whenever the graph changes
# The least cosine between an int8 graph's class token and the float32 graph's. Sound graphs are
# above 0.98, and one whose activations overflow is below 0.5.
LEAST_AGREEMENT = 0.96
_CHECK_SIDE = 12  # patches

log = logging.getLogger(__name__)

Built = Mapping[str, NDArray[Any]]


class Dinov2Embedder:
    def __init__(self, built: Built) -> None:
        self._session = open_session(built["graph"].tobytes())
        self._trained, self._antialiased = built["positions"], bool(built["antialiased"])
        self.positions = lru_cache(maxsize=8)(self._positions)

    def embed(self, picture: Pixels, shown: Mask) -> Tokens:
        rows, columns = shown.shape
        patch = len(picture) // rows
        patches = picture.reshape(rows, patch, columns, patch, 3).swapaxes(1, 2)[shown]
        inputs = {
            "patches": patches.reshape(1, len(patches), -1).astype(np.float32),
            "positions": self.positions(rows, columns)[shown][None],
        }
        middle, last = self._session.run(["middle", "last"], inputs)
        return Tokens(last[0, 0], middle[0, -len(patches) :], last[0, -len(patches) :])

    def _positions(self, rows: int, columns: int) -> Floats:
        """The position embeddings of a grid, resized from those of training."""
        return self._resizing(columns) @ np.tensordot(self._resizing(rows), self._trained, 1)

    def _resizing(self, length: int) -> Floats:
        """Pillow's bicubic filter is PyTorch's with antialiasing, and OpenCV's that without."""
        identity = np.eye(len(self._trained), dtype=np.float32)
        size = (len(identity), length)
        if self._antialiased:
            return np.asarray(Image.fromarray(identity).resize(size, Image.Resampling.BICUBIC))
        return np.asarray(cv2.resize(identity, size, interpolation=cv2.INTER_CUBIC))


def load_dinov2(backbone: Dinov2, settings: Settings, *, download: bool) -> Dinov2Embedder:
    weights = place_of(backbone.weights, settings)
    cache = ArrayCache(settings.cache, backbone.name)
    key = f"graph {GRAPH_VERSION} {backbone.heads} {backbone.exact_blocks}"
    if built := cache.get(key):
        return Dinov2Embedder(built)
    if not download and not weights.is_file():
        checked_weights(backbone.weights, settings, download=False)  # raises, and needs no lock
    with _alone_in(cache.folder):
        if not (built := cache.get(key)):
            path = checked_weights(backbone.weights, settings, download=download)
            built = build_checked(read_checkpoint(path), backbone)
            if not cache.put(key, built):
                log.warning("Cannot keep a graph in %s, so each start builds it", cache.folder)
    return Dinov2Embedder(built)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # where nothing can be written, nothing can collide
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "lock"))
        yield


def build(checkpoint: Checkpoint, heads: int, exact_blocks: int | None) -> Built:
    from leafwise.models.backbones.dinov2_graph import build_graph

    return {
        "graph": np.frombuffer(build_graph(checkpoint, heads, exact_blocks), np.uint8),
        "positions": checkpoint.positions,
        "antialiased": np.array(checkpoint.antialiased),
    }


def build_checked(checkpoint: Checkpoint, backbone: Dinov2) -> Built:
    """The quickest graph that agrees with the float32 one, which is itself the last resort."""
    depth = checkpoint.depth
    pictures = list(_check_pictures(_CHECK_SIDE * backbone.patch))

    def class_tokens(built: Built) -> Floats:
        embedder, shown = Dinov2Embedder(built), np.ones((_CHECK_SIDE, _CHECK_SIDE), bool)
        tokens = np.array([embedder.embed(picture, shown).picture for picture in pictures])
        return np.asarray(tokens / np.linalg.norm(tokens, axis=1, keepdims=True))

    expected = class_tokens(build(checkpoint, backbone.heads, None))
    for blocks in sorted({max(backbone.exact_blocks, share) for share in (0, depth // 3, depth)}):
        built = build(checkpoint, backbone.heads, blocks)
        agreement = float((class_tokens(built) * expected).sum(axis=1).min())
        if agreement >= LEAST_AGREEMENT:
            return built
        log.info("%s with %d exact blocks agrees by only %.2f", backbone.name, blocks, agreement)
    log.warning("%s does not survive int8, so it runs in float32, more slowly", backbone.name)
    return build(checkpoint, backbone.heads, None)


def _check_pictures(side: int) -> Iterator[Pixels]:
    """Two photographs that scikit-learn ships, one of them of a flower, and a drawn leaf."""
    from sklearn.datasets import load_sample_images

    from leafwise.imaging.drawing import draw_leaf

    for picture in (*load_sample_images().images, draw_leaf("lobed", size=320)[0]):
        yield np.asarray(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA))
