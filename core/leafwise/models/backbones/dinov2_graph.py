"""DINOv2 as an ONNX graph, built to a checkpoint's own sizes.

The graph takes any subset of a picture's patches with their positions, so that background can be
left out. It takes one picture at a time: activations are quantised by their range, and a batch
would make one leaf's embedding depend on its neighbours.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from leafwise.arrays import Floats
from leafwise.models.backbones.checkpoints import Checkpoint

EPSILON = 1e-6
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_STD = np.array([0.229, 0.224, 0.225])
# AVX2 adds pairs of 8-bit products in 16 bits. Seven-bit weights cannot overflow that sum, so
# every processor gives the same integers.
WEIGHT_RANGE = 63
CONTRIB = "com.microsoft"


class _Graph:
    def __init__(self, checkpoint: Checkpoint, heads: int) -> None:
        self.checkpoint, self.weights, self.heads = checkpoint, checkpoint.tensors, heads
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value, dtype), name))
        return name

    def node(self, kind: str, inputs: Sequence[str], **attributes: str | float) -> str:
        domain = str(attributes.pop("domain", ""))
        name = str(attributes.pop("output", f"value{len(self.nodes)}"))
        node = helper.make_node(kind, inputs, [name], domain=domain)
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        self.nodes.append(node)
        return name

    def affine(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def exact_linear(self, source: str, weight: Floats, bias: Floats) -> str:
        product = self.node("MatMul", [source, self.constant(weight.T)])
        return self.node("Add", [product, self.constant(bias)])

    def int8_linear(self, source: str, weight: Floats, bias: Floats) -> str:
        step = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        whole = self.constant(np.rint(weight.T / step), np.int8)
        inputs = [source, whole, self.constant(step), "", self.constant(bias)]
        return self.node("DynamicQuantizeMatMul", inputs, domain=CONTRIB)

    def norm(self, source: str, scale: Floats, bias: Floats, **attributes: str) -> str:
        inputs = [source, self.constant(scale), self.constant(bias)]
        return self.node("LayerNormalization", inputs, epsilon=EPSILON, **attributes)

    def scaled(self, name: str, layer_scale: str) -> tuple[Floats, Floats]:
        weight, bias = self.affine(name)
        scale = self.weights[f"{layer_scale}.gamma"]
        return weight * scale[:, None], bias * scale

    def block(self, tokens: str, name: str, int8: bool, int8_output: bool) -> str:
        linear = self.int8_linear if int8 else self.exact_linear
        normed = self.norm(tokens, *self.affine(f"{name}.norm1"))
        parts = [
            linear(normed, *self.affine(f"{name}.attn.{part}"))
            for part in ("query", "key", "value")
        ]
        attended = self.node("MultiHeadAttention", parts, num_heads=self.heads, domain=CONTRIB)
        attended = linear(attended, *self.scaled(f"{name}.attn.proj", f"{name}.ls1"))
        tokens = self.node("Add", [tokens, attended])
        normed = self.norm(tokens, *self.affine(f"{name}.norm2"))
        hidden = linear(normed, *self.affine(f"{name}.mlp.fc1"))
        hidden = self.node("Gelu", [hidden], domain=CONTRIB)
        linear = self.int8_linear if int8_output else self.exact_linear
        hidden = linear(hidden, *self.scaled(f"{name}.mlp.fc2", f"{name}.ls2"))
        return self.node("Add", [tokens, hidden])

    def embed(self) -> str:
        kernel, bias = self.affine("patch_embed.proj")
        kernel = kernel.transpose(0, 2, 3, 1) / IMAGENET_STD
        bias = bias - (kernel * IMAGENET_MEAN).sum(axis=(1, 2, 3))
        patches = self.exact_linear("patches", kernel.reshape(len(kernel), -1) / 255, bias)
        patches = self.node("Add", [patches, "positions"])
        return self.node("Concat", [self.constant(self.checkpoint.leading[None]), patches], axis=1)


def build_graph(checkpoint: Checkpoint, heads: int, exact_blocks: int | None) -> bytes:
    """From `patches` (RGB, 0 to 255) and `positions` to the `middle` and the `last` tokens.

    The class token and any registers come first, and all pass through the final norm. It is int8
    but for the second MLP layer of the last `exact_blocks`; with None, it is all float32.
    """
    graph, depth = _Graph(checkpoint, heads), checkpoint.depth
    layers = {"middle": round(2 * depth / 3), "last": depth}
    tokens = graph.embed()
    for block in range(depth):
        int8_output = exact_blocks is not None and block < depth - exact_blocks
        tokens = graph.block(tokens, f"blocks.{block}", exact_blocks is not None, int8_output)
        for output in (name for name, layer in layers.items() if layer == block + 1):
            graph.norm(tokens, *graph.affine("norm"), output=output)

    def port(name: str, length: str, width: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, length, width])

    kernel = checkpoint.tensors["patch_embed.proj.weight"]
    inputs = [port("patches", "patches", kernel[0].size), port("positions", "patches", len(kernel))]
    outputs = [port(name, "tokens", len(kernel)) for name in layers]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
