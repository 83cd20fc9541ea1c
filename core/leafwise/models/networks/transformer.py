"""A transformer as an ONNX graph: DINOv2, and both towers of SigLIP and of CLIP.

The graph takes any subset of a picture's patches with their positions, so that background can be
left out. It takes one picture at a time: activations are quantised by their range, and a batch
would make one leaf's embedding depend on its neighbours.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from leafwise.arrays import Floats
from leafwise.models.networks.checkpoints import KERNEL, PARTS, Checkpoint
from leafwise.models.networks.specs import Precision, Tower

# AVX2 adds pairs of 8-bit products in 16 bits. Seven-bit weights cannot overflow that sum, so
# every processor gives the same integers.
WEIGHT_RANGE = 63
CONTRIB = "com.microsoft"
_PAGE = 4096
_PATCH_BIAS = "patch_embed.proj.bias"


class _Graph:
    def __init__(
        self, checkpoint: Checkpoint, tower: Tower, precision: Precision, file: BinaryIO
    ) -> None:
        self.weights, self.tower, self.precision, self.file = checkpoint, tower, precision, file
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        """A matrix goes straight to the file of weights, so that the builder holds only one."""
        array: Floats = np.ascontiguousarray(value, dtype)
        tensor = numpy_helper.from_array(array, f"constant{len(self.constants)}")
        if array.nbytes > _PAGE:
            self.file.write(bytes(-self.file.tell() % _PAGE))
            name, offset = Path(self.file.name).name, self.file.tell()
            tensor = TensorProto(name=tensor.name, data_type=tensor.data_type, dims=array.shape)
            tensor.data_location = TensorProto.EXTERNAL
            for key, entry in {"location": name, "offset": offset, "length": array.nbytes}.items():
                tensor.external_data.add(key=key, value=str(entry))
            self.file.write(array.data)
        self.constants.append(tensor)
        return str(tensor.name)

    def node(self, kind: str, inputs: Sequence[str], **attributes: Any) -> str:
        name = attributes.pop("output", f"value{len(self.nodes)}")
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return str(name)

    def affine(self, name: str, layer_scale: str = "") -> tuple[Floats, Floats]:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if f"{layer_scale}.gamma" not in self.weights:
            return weight, bias
        scale = self.weights[f"{layer_scale}.gamma"]
        return weight * scale[:, None], bias * scale

    def linear(self, source: str, weight: Floats, bias: Floats, precision: Precision) -> str:
        if precision == "float32":
            product = self.node("MatMul", [source, self.constant(weight.T)])
            return self.node("Add", [product, self.constant(bias)])
        if precision in ("int8", "scaled-mlp"):
            return self.int8_linear(source, weight, bias)
        # A channel with large values tends to have small weights, so these say how to even it out.
        balance = np.sqrt(np.mean(weight**2, axis=0)) + 1e-12
        source = self.node("Mul", [source, self.constant(balance)])
        ranges = self.node("ReduceMax", [self.node("Abs", [source])], axes=[-1])
        product = self.int8_linear(self.node("Div", [source, ranges]), weight / balance, 0 * bias)
        return self.node("Add", [self.node("Mul", [product, ranges]), self.constant(bias)])

    def int8_linear(self, source: str, weight: Floats, bias: Floats) -> str:
        step = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        whole = self.constant(np.rint(weight.T / step), np.int8)
        inputs = [source, whole, self.constant(step), "", self.constant(bias)]
        return self.node("DynamicQuantizeMatMul", inputs, domain=CONTRIB)

    def norm(self, source: str, name: str, **attributes: str) -> str:
        inputs = [source, *map(self.constant, self.affine(name))]
        return self.node("LayerNormalization", inputs, epsilon=self.tower.epsilon, **attributes)

    def attention(self, asking: str, tokens: str, name: str, precision: Precision) -> str:
        parts = [
            self.linear(source, *self.affine(f"{name}.attn.{part}"), precision)
            for source, part in zip((asking, tokens, tokens), PARTS, strict=True)
        ]
        options = {"num_heads": self.tower.heads, "unidirectional": int(self.tower.causal)}
        mixed = self.node("MultiHeadAttention", parts, domain=CONTRIB, **options)
        return self.linear(mixed, *self.affine(f"{name}.attn.proj", f"{name}.ls1"), precision)

    def mlp(self, normed: str, name: str, precision: Precision) -> str:
        hidden = self.linear(normed, *self.affine(f"{name}.mlp.fc1"), precision)
        second: Precision = "scaled" if precision == "scaled-mlp" else precision
        hidden = self.node(self.tower.activation, [hidden], domain=CONTRIB)
        return self.linear(hidden, *self.affine(f"{name}.mlp.fc2", f"{name}.ls2"), second)

    def block(self, tokens: str, name: str, *, last: bool) -> str:
        """The last block of a network with a class token computes only the tokens `wanted`."""
        asking = normed = self.norm(tokens, f"{name}.norm1")
        if last and "cls_token" in self.weights:
            first = [self.constant([0], np.int64), "wanted", self.constant([1], np.int64)]
            tokens, asking = (self.node("Slice", [each, *first]) for each in (tokens, normed))
        tokens = self.node("Add", [tokens, self.attention(asking, normed, name, self.precision)])
        hidden = self.mlp(self.norm(tokens, f"{name}.norm2"), name, self.precision)
        return self.node("Add", [tokens, hidden])

    def embed(self) -> str:
        """A text's tokens are looked up before the graph, since their table is most of the file."""
        tokens = "patches"
        if KERNEL in self.weights:
            kernel = self.weights[KERNEL].transpose(0, 2, 3, 1) / np.array(self.tower.std)
            bias = -(kernel * self.tower.mean).sum(axis=(1, 2, 3))
            if _PATCH_BIAS in self.weights:
                bias += self.weights[_PATCH_BIAS]
            tokens = self.linear(tokens, kernel.reshape(len(kernel), -1) / 255, bias, "float32")
        tokens = self.node("Add", [tokens, "positions"])
        if "cls_token" not in self.weights:
            return tokens
        tokens = self.node("Concat", [self.constant(self.weights.leading[None]), tokens], axis=1)
        return self.norm(tokens, "normpre") if "normpre.weight" in self.weights else tokens

    def pooled(self) -> str:
        """One token for the whole: the class token, a learnt query's answer, or a text's last."""
        if "head.probe" in self.weights:
            probe = self.constant(self.weights["head.probe"])
            token = self.attention(probe, "last", "head", "float32")
            hidden = self.mlp(self.norm(token, "head.norm"), "head", "float32")
            return self.node("Add", [token, hidden])
        is_text = KERNEL not in self.weights
        token = self.node("Gather", ["last", self.constant([-1 * is_text], np.int64)], axis=1)
        if "projection" in self.weights:
            return self.node("MatMul", [token, self.constant(self.weights["projection"])])
        return self.linear(token, *self.affine("head"), "float32") if is_text else token


def write_graph(path: Path, checkpoint: Checkpoint, tower: Tower, precision: Precision) -> None:
    """From `patches` (RGB, 0 to 255) and `positions` to the `pooled`, `middle` and `last` tokens.

    A class token and any registers come first, and all pass through the final norm. The weights
    go to a second file beside `path`.
    """
    depth = checkpoint.depth
    layers = {"middle": round(2 * depth / 3), "last": depth}
    with path.with_suffix(".weights").open("wb") as file:
        graph = _Graph(checkpoint, tower, precision, file)
        tokens = graph.embed()
        for block in range(depth):
            tokens = graph.block(tokens, f"blocks.{block}", last=block == depth - 1)
            for output in (name for name, layer in layers.items() if layer == block + 1):
                graph.norm(tokens, "norm", output=output)
        graph.node("Identity", [graph.pooled()], output="pooled")

    def port(name: str, length: str, width: int = tower.width) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, length, width])

    taken = 3 * tower.patch**2 if KERNEL in checkpoint else tower.width
    inputs = [port("patches", "patches", taken), port("positions", "patches")]
    inputs.append(helper.make_tensor_value_info("wanted", TensorProto.INT64, [1]))
    outputs = [port("pooled", "one", tower.widths[0]), *(port(name, name) for name in layers)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, tower.name, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)],
        ir_version=8,
    )
    path.write_bytes(model.SerializeToString())
