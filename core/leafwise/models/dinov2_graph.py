"""DINOv2-small as an ONNX graph, built from its published weights.

The graph takes any subset of a picture's patches with their positions, so that background can be
left out. It takes one picture at a time: activations are quantised by their range, and a batch
would make one leaf's embedding depend on its neighbours.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from leafwise.arrays import Floats

WIDTH = 384
HEADS = 6
PATCH = 14
EPSILON = 1e-6
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_STD = np.array([0.229, 0.224, 0.225])
# AVX2 adds pairs of 8-bit products in 16 bits. Seven-bit weights cannot overflow that sum, so
# every processor gives the same integers.
WEIGHT_RANGE = 63
CONTRIB = "com.microsoft"


class _Graph:
    def __init__(self, weights: Mapping[str, Floats], quantised: bool) -> None:
        self.weights = weights
        self.quantised = quantised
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

    def linear(self, source: str, weight: Floats, bias: Floats) -> str:
        if not self.quantised:
            return self.exact_linear(source, weight, bias)
        step = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        whole = self.constant(np.rint(weight.T / step), np.int8)
        inputs = [source, whole, self.constant(step), "", self.constant(bias)]
        return self.node("DynamicQuantizeMatMul", inputs, domain=CONTRIB)

    def norm(self, source: str, scale: Floats, bias: Floats, **attributes: str) -> str:
        inputs = [source, self.constant(scale), self.constant(bias)]
        return self.node("LayerNormalization", inputs, epsilon=EPSILON, **attributes)

    def scaled(self, name: str, layer_scale: str) -> tuple[Floats, Floats]:
        weight, bias = self.affine(name)
        scale = self.weights[f"{layer_scale}.lambda1"]
        return weight * scale[:, None], bias * scale

    def block(self, tokens: str, name: str) -> str:
        normed = self.norm(tokens, *self.affine(f"{name}.norm1"))
        parts = [
            self.linear(normed, *self.affine(f"{name}.attention.attention.{part}"))
            for part in ("query", "key", "value")
        ]
        attended = self.node("MultiHeadAttention", parts, num_heads=HEADS, domain=CONTRIB)
        dense = self.scaled(f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = self.node("Add", [tokens, self.linear(attended, *dense)])

        normed = self.norm(tokens, *self.affine(f"{name}.norm2"))
        hidden = self.linear(normed, *self.affine(f"{name}.mlp.fc1"))
        hidden = self.node("Gelu", [hidden], domain=CONTRIB)
        dense = self.scaled(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        return self.node("Add", [tokens, self.linear(hidden, *dense)])

    def embed(self) -> str:
        kernel, bias = self.affine("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(0, 2, 3, 1) / IMAGENET_STD
        bias = bias - (kernel * IMAGENET_MEAN).sum(axis=(1, 2, 3))
        patches = self.exact_linear("patches", kernel.reshape(WIDTH, -1) / 255, bias)
        patches = self.node("Add", [patches, "positions"])
        first = self.weights["embeddings.position_embeddings"][:, :1]
        class_token = self.constant(self.weights["embeddings.cls_token"] + first)
        return self.node("Concat", [class_token, patches], axis=1)


def build_network(
    weights: Mapping[str, Floats], layers: Sequence[int], *, quantised: bool = True
) -> bytes:
    """A model from `patches` (RGB, 0 to 255) and `positions` to the tokens after each of `layers`.

    Layers count from 1. The class token comes first, and all pass through the final norm.
    """
    graph = _Graph(weights, quantised)
    tokens = graph.embed()
    for layer in range(1, max(layers) + 1):
        tokens = graph.block(tokens, f"encoder.layer.{layer - 1}")
        if layer in layers:
            graph.norm(tokens, *graph.affine("layernorm"), output=f"layer{layer}")

    def port(name: str, length: str, width: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, length, width])

    inputs = [port("patches", "patches", PATCH * PATCH * 3), port("positions", "patches", WIDTH)]
    outputs = [port(f"layer{layer}", "tokens", WIDTH) for layer in layers]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2-small", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


def trained_positions(weights: Mapping[str, Floats]) -> Floats:
    """The patches' position embeddings, on the square grid that they were trained on."""
    flat = weights["embeddings.position_embeddings"][0, 1:]
    side = round(len(flat) ** 0.5)
    return flat.reshape(side, side, WIDTH)
