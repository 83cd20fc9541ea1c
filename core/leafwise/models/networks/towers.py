"""Running a tower's graph on one picture or one text."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.models.networks.checkpoints import Checkpoint
from leafwise.models.networks.session import open_session
from leafwise.models.networks.specs import Tokens

GRAPH, POSITIONS = "graph.onnx", "positions.npz"  # the files of a built tower's folder


class ImageTower:
    def __init__(self, folder: Path, *, lean: bool = False) -> None:
        self._session = open_session(folder / GRAPH, lean=lean)
        with np.load(folder / POSITIONS) as stored:
            self._trained, self._antialiased = stored["grid"], bool(stored["antialiased"])
        self.positions = lru_cache(maxsize=8)(self._positions)

    def embed(self, picture: Pixels, shown: Mask) -> Tokens:
        rows, columns = shown.shape
        patch = len(picture) // rows
        patches = picture.reshape(rows, patch, columns, patch, 3).swapaxes(1, 2)[shown]
        inputs = {
            "patches": patches.reshape(1, len(patches), -1).astype(np.float32),
            "positions": self.positions(rows, columns)[shown][None],
        }
        pooled, middle, last = self._session.run(None, inputs)
        return Tokens(pooled[0, 0], middle[0, -len(patches) :], last[0, -len(patches) :])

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


class TextTower:
    def __init__(
        self, folder: Path, checkpoint: Checkpoint, tokenizer: Path, *, lean: bool = False
    ) -> None:
        from tokenizers import Tokenizer, Truncation

        self._session, self._checkpoint = open_session(folder / GRAPH, lean=lean), checkpoint
        self._positions = checkpoint.positions[None]
        # SigLIP was trained on lower-case texts of one length, and reads the padding too. The file
        # says how to pad, but not where to cut.
        read = Tokenizer.from_file(str(tokenizer))
        read.truncation = Truncation(max_length=self._positions.shape[1])
        self._tokenizer = read.compile()

    def embed(self, text: str) -> Floats:
        ids = self._tokenizer.encode(text.lower(), encode_special_tokens=True).ids
        words, places = np.unique(ids, return_inverse=True)
        tokens = self._checkpoint.rows("token_embedding.weight", words)[places]
        inputs = {"patches": tokens[None], "positions": self._positions}
        return np.asarray(self._session.run(["pooled"], inputs)[0][0, 0])
