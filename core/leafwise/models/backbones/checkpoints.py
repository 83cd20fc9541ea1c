"""A DINOv2 checkpoint in one naming, whether transformers or timm saved it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from leafwise.arrays import Floats
from leafwise.errors import InputError

# Ours are timm's names, but with query, key and value apart. These are transformers'.
_RENAMED = (
    (r"^(dinov2(_with_registers)?|backbone)\.", ""),
    (r"^embeddings\.patch_embeddings\.projection", "patch_embed.proj"),
    (r"^embeddings\.position_embeddings", "pos_embed"),
    (r"^(embeddings\.)?register_tokens", "reg_token"),
    (r"^embeddings\.", ""),
    (r"^encoder\.layer", "blocks"),
    (r"attention\.attention", "attn"),
    (r"attention\.output\.dense", "attn.proj"),
    (r"layer_scale(\d)\.lambda1", r"ls\1.gamma"),
    (r"^layernorm", "norm"),
)
_KERNEL = "patch_embed.proj.weight"
_TELLING = (_KERNEL, "cls_token", "pos_embed", "blocks.0.ls1.gamma", "blocks.0.mlp.fc2.weight")


@dataclass(frozen=True)
class Checkpoint:
    tensors: Mapping[str, Floats]
    leading: Floats  # the class token with its position, then any registers
    positions: Floats  # of the patches, on the square grid that they were trained on
    antialiased: bool  # how its own implementation resizes that grid

    @property
    def depth(self) -> int:
        return sum(name.endswith("ls1.gamma") for name in self.tensors)


def _our_name(name: str) -> str:
    for pattern, replacement in _RENAMED:
        name = re.sub(pattern, replacement, name)
    return name


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, str]]]:
    """The file, and its name for each of ours."""
    try:
        with safe_open(path, "numpy") as file:
            names = {_our_name(name): name for name in file.keys()}  # noqa: SIM118
            if lacking := [name for name in _TELLING if name not in names]:
                raise InputError(
                    f"{path} is not a DINOv2 checkpoint that Leafwise can build: it has no "
                    f"{lacking[0]}. Export other networks, and DINOv2-giant, to ONNX.",
                    "invalid_model",
                )
            yield file, names
    except SafetensorError as error:
        raise InputError(f"{path} is not a safetensors file: {error}.", "invalid_model") from error


def sizes_of(path: Path) -> tuple[int, int]:
    """The width and the patch size, read from the header alone."""
    with _opened(path) as (file, names):
        width, _, patch, _ = file.get_slice(names[_KERNEL]).get_shape()
    return width, patch


def read_checkpoint(path: Path) -> Checkpoint:
    import onnx  # noqa: F401 - it teaches NumPy bfloat16

    with _opened(path) as (file, names):
        tensors = {
            ours: file.get_tensor(theirs).astype(np.float32, copy=False)
            for ours, theirs in names.items()
        }
    fused = [name for name in tensors if ".qkv." in name]
    for name in fused:
        parts = np.split(tensors.pop(name), 3)
        for part, tensor in zip(("query", "key", "value"), parts, strict=True):
            tensors[name.replace("qkv", part)] = tensor
    positions, leading = tensors["pos_embed"][0], [tensors["cls_token"][0]]
    side = isqrt(len(positions))
    if len(positions) > side * side:  # otherwise timm has added it to the class token already
        leading[0] = leading[0] + positions[:1]
    if "reg_token" in tensors:
        leading.append(tensors["reg_token"][0])
    grid = positions[-side * side :].reshape(side, side, -1)
    return Checkpoint(tensors, np.vstack(leading), grid, bool(fused) or "reg_token" in tensors)
