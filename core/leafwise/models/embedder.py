"""Running DINOv2-small on one picture."""

import io
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.models import weights
from leafwise.settings import Settings

PATCH = 14
WIDTH = 384
LAYERS = (8, 12)
NETWORK_VERSION = "1"  # raise it whenever the graph changes


class Embedder:
    """The network on one native thread. Create it after a fork; threads may share it."""

    def __init__(self, network: bytes, positions: Floats) -> None:
        # ONNX Runtime starts its telemetry on import, before any call could turn it off.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for each number of patches
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._trained_positions = positions
        self._positions: dict[int, Floats] = {}

    def tokens(self, picture: Pixels, shown: Mask, layers: Sequence[int]) -> list[Floats]:
        """For each layer, the class token and then a token for each patch that `shown` marks.

        `picture` is square, and `shown` has a cell for each 14 × 14 pixels of it.
        """
        side = len(shown)
        patches = picture.reshape(side, PATCH, side, PATCH, 3).swapaxes(1, 2)[shown]
        inputs = {
            "patches": patches.reshape(1, len(patches), -1).astype(np.float32),
            "positions": self.positions(side)[shown][None],
        }
        return [found[0] for found in self._session.run([f"layer{n}" for n in layers], inputs)]

    def positions(self, side: int) -> Floats:
        """The position embeddings of a square grid, resized from those of training."""
        if side not in self._positions:
            trained = self._trained_positions
            identity = np.eye(len(trained), dtype=np.float32)
            resize = cv2.resize(identity, (len(trained), side), interpolation=cv2.INTER_CUBIC)
            self._positions[side] = resize @ np.tensordot(resize, trained, 1)
        return self._positions[side]


def load_embedder(settings: Settings, *, download: bool = True) -> Embedder:
    """Load the model, first fetching its weights and building its graph if the cache lacks them.

    Raises UnavailableError (`weights_missing`). With `download=False` it stays off the network.
    """
    weights.require_named_weights(settings)
    layers = "-".join(map(str, LAYERS))
    path = weights.model_folder(settings) / f"network-{NETWORK_VERSION}-{layers}.npz"
    if built := _read_built(path):
        return Embedder(*built)
    if not download and not weights.weights_path(settings).is_file():
        weights.read_weights(settings, download=False)  # raises, without waiting for the lock
    with _alone_in(path.parent):
        return Embedder(*(_read_built(path) or _build(settings, path, download)))


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # where nothing can be written, nothing can collide
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "lock"))
        yield


def _read_built(path: Path) -> tuple[bytes, Floats] | None:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return stored["network"].tobytes(), stored["positions"]
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        return None


def _build(settings: Settings, path: Path, download: bool) -> tuple[bytes, Floats]:
    from safetensors.numpy import load

    from leafwise.models.dinov2_graph import build_network, trained_positions

    tensors = load(weights.read_weights(settings, download=download))
    network, positions = build_network(tensors, LAYERS), trained_positions(tensors)
    packed = io.BytesIO()
    np.savez(packed, network=np.frombuffer(network, np.uint8), positions=positions)
    weights.keep(path, packed.getvalue())
    return network, positions
