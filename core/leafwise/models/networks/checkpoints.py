"""A tower's tensors in one naming, whether transformers, timm or open_clip saved them."""

import re
from math import isqrt
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError

# Ours are timm's names, but with query, key and value apart.
_RENAMED = (
    (r"^(dinov2(_with_registers)?|backbone)\.", ""),
    (r"^embeddings\.patch_embedding(s\.projection)?", "patch_embed.proj"),
    (r"^embeddings\.position_embedding(s|\.weight)", "pos_embed"),
    (r"^(embeddings\.)?register_tokens", "reg_token"),
    (r"^embeddings\.", ""),
    (r"^encoder\.layers?", "blocks"),
    (r"attention\.attention|self_attn", "attn"),
    (r"^head\.attention", "head.attn"),
    (r"attention\.output\.dense|attn\.out_proj", "attn.proj"),
    (r"in_proj_", "qkv."),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"layer_scale(\d)\.lambda1", r"ls\1.gamma"),
    (r"(post_|final_)?layer_?norm|^ln_(post|final)", "norm"),
    (r"^transformer\.resblocks", "blocks"),
    (r"ln_(\d|pre)", r"norm\1"),
    (r"c_fc", "fc1"),
    (r"c_proj", "fc2"),
    (r"^conv1", "patch_embed.proj"),
    (r"^class_embedding", "cls_token"),
    (r"^positional_embedding", "pos_embed"),
    (r"^(proj|text_projection)$", "projection"),
    (r"^attn_pool\.latent", "head.probe"),
    (r"^attn_pool\.q\.", "head.attn.query."),
    (r"^attn_pool\.(kv|proj)", r"head.attn.\1"),
    (r"^(attn_pool|text_projection)", "head"),
)
PARTS = ("query", "key", "value")
KERNEL = "patch_embed.proj.weight"


def _our_name(name: str) -> str:
    for pattern, replacement in _RENAMED:
        name = re.sub(pattern, replacement, name)
    return name


class Checkpoint:
    """Each tensor is read when it is asked for, since a file may be larger than the memory."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self.path = path
        try:
            with safe_open(path, "numpy") as file:
                names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        except SafetensorError as error:
            message = f"{path} is not a safetensors file: {error}."
            raise InputError(message, "invalid_model") from error
        self._names = {_our_name(name.removeprefix(prefix)): name for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Floats:
        import onnx  # noqa: F401 - it teaches NumPy bfloat16

        if name not in self:
            part = name.split(".")[-2]
            fused = "kv" if name.replace(part, "kv") in self else "qkv"
            return np.split(self[name.replace(part, fused)], len(fused))[PARTS.index(part) - 3]
        with safe_open(self.path, "numpy") as file:
            return np.asarray(file.get_tensor(self._names[name]), np.float32)

    def rows(self, name: str, places: Ints) -> Floats:
        """Some rows of a table that is too large to read."""
        with safe_open(self.path, "numpy") as file:
            table = file.get_slice(self._names[name])
            return np.vstack([table[at : at + 1] for at in places.tolist()], dtype=np.float32)

    @property
    def depth(self) -> int:
        return sum(bool(re.fullmatch(r"blocks\.\d+\.norm1\.weight", name)) for name in self._names)

    def shape(self, name: str) -> list[int]:
        with safe_open(self.path, "numpy") as file:
            return list(file.get_slice(self._names[name]).get_shape())

    @property
    def positions(self) -> Floats:
        """A row for each token that it was trained on."""
        table = self["pos_embed"]
        return table.reshape(-1, table.shape[-1])

    @property
    def grid(self) -> Floats:
        """The positions of the patches, on the square that they were trained on."""
        side = isqrt(len(positions := self.positions))
        return positions[-side * side :].reshape(side, side, -1)

    @property
    def leading(self) -> Floats:
        """The class token with its position, then any registers."""
        first, positions = self["cls_token"].reshape(1, -1), self.positions
        if isqrt(len(positions)) ** 2 < len(positions):  # otherwise timm has added it already
            first = first + positions[:1]
        return np.vstack([first, self["reg_token"][0]]) if "reg_token" in self else first

    @property
    def antialiased(self) -> bool:
        """How its own implementation resizes the grid."""
        return "blocks.0.attn.qkv.weight" in self or "reg_token" in self
