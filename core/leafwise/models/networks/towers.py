"""Running a tower's graph on one picture or one text."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.models.networks.checkpoints import Checkpoint
from leafwise.models.networks.session import Sessions, open_session
from leafwise.models.networks.specs import Tokens

# The files of a built tower's folder. Only a tower that sees pictures is packed.
GRAPH, PACKED, POSITIONS = "graph.onnx", "packed.onnx", "positions.npz"
_FIRST, _ALL = np.array([1]), np.array([np.iinfo(np.int64).max])  # of the last block's tokens


class ImageTower:
    def __init__(self, folder: Path, *, packed: bool = True) -> None:
        self._sessions = Sessions(folder / (PACKED if packed else GRAPH), lean=not packed)
        with np.load(folder / POSITIONS) as stored:
            self._trained, self._antialiased = stored["grid"], bool(stored["antialiased"])
        self.positions = lru_cache(maxsize=8)(self._positions)

    def embed(self, picture: Pixels, shown: Mask, *, tokens: bool = True) -> Tokens:
        rows, columns = shown.shape
        patch = len(picture) // rows
        patches = picture.reshape(rows, patch, columns, patch, 3).swapaxes(1, 2)[shown]
        inputs = {
            "patches": patches.reshape(1, len(patches), -1).astype(np.float32),
            "positions": self.positions(rows, columns)[shown][None],
            "wanted": _ALL if tokens else _FIRST,
        }
        pooled, middle, last = self._sessions.current().run(None, inputs)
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
        self, folder: Path, checkpoint: Checkpoint, tokenizer: Path, pad: str | None, *, lean: bool
    ) -> None:
        from tokenizers import Tokenizer, Truncation

        self._session, self._checkpoint = open_session(folder / GRAPH, lean=lean), checkpoint
        self._positions = checkpoint.positions[None]
        read = Tokenizer.from_file(str(tokenizer))
        read.truncation, read.padding = Truncation(max_length=self._positions.shape[1]), None
        self._tokenizer = read.compile()
        filler = self._tokenizer.token_to_id(pad) if pad else None
        self._padding = [] if filler is None else [filler] * self._positions.shape[1]

    def token_ids(self, text: str) -> list[int]:
        """SigLIP and CLIP were trained on lower-case texts."""
        ids = list(self._tokenizer.encode(text.lower(), encode_special_tokens=True).ids)
        return ids + self._padding[len(ids) :]

    def embed(self, text: str) -> Floats:
        words, places = np.unique(self.token_ids(text), return_inverse=True)
        tokens = self._checkpoint.rows("token_embedding.weight", words)[places]
        positions = self._positions[:, : len(tokens)]
        inputs = {"patches": tokens[None], "positions": positions, "wanted": _ALL}
        return np.asarray(self._session.run(["pooled"], inputs)[0][0, 0])
