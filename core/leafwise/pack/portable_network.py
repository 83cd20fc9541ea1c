"""The server's own int8 network, with its fused operators spelled out in standard ones.

It has the same weights, so it gives the descriptors that the library has stored.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from leafwise.arrays import Floats
from leafwise.models.networks.loading import open_tower
from leafwise.models.networks.specs import Backbone, Tower
from leafwise.models.networks.towers import GRAPH, POSITIONS
from leafwise.pack.graph_builder import Graph, Value
from leafwise.pack.planes import resized
from leafwise.settings import Settings

FILE = "network.bin"


class Built(NamedTuple):
    graph: onnx.GraphProto
    grid: Floats  # the position embeddings of training


def read_network(backbone: Backbone, settings: Settings) -> Built:
    """Raises UnavailableError (`weights_missing`)."""

    def read(folder: Path) -> Built:
        graph = onnx.load(folder / GRAPH).graph
        del graph.node[-2:]  # they pick the class token, as a pack does itself
        with np.load(folder / POSITIONS) as stored:
            return Built(graph, stored["grid"])

    assert isinstance(backbone, Tower)
    return open_tower(backbone, settings, read, download=True)


class PortableNetwork:
    def __init__(self, graph: Graph, built: Built) -> None:
        self._graph, self._source = graph, built.graph
        trained = built.grid.transpose(2, 0, 1)[None]
        self.width = int(trained.shape[1])
        self._trained = graph.stored(FILE, trained.astype(np.float16)).cast()

    def positions(self, rows: Value | int, columns: Value | int) -> Value:
        """A row for each patch of a grid."""
        grid = resized(self._trained, self._graph.row(rows, columns), "cubic", antialias=False)
        return grid.reshape(self.width, -1).transposed()

    def tokens(self, patches: Value, positions: Value, all_wanted: Value) -> tuple[Value, Value]:
        """The middle and the last tokens, the class token first. Each call stores the weights.

        Unless all are wanted, the last block computes only the class token.
        """
        graph = self._graph
        known = {"patches": patches("Unsqueeze", [0]), "positions": positions("Unsqueeze", [0])}
        known["wanted"] = all_wanted.choose(patches("Size"), 1).reshape(1)
        for tensor in self._source.initializer:
            array = numpy_helper.to_array(tensor)
            is_place = array.dtype == np.int64  # shapes cannot be worked out from a file
            known[tensor.name] = graph.constant(array) if is_place else graph.stored(FILE, array)
        for node in self._source.node:
            inputs = [known[name] for name in node.input if name]
            options = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            if node.op_type == "DynamicQuantizeMatMul":
                result = _int8_linear(*inputs)
            elif node.op_type == "MultiHeadAttention":
                result = _attention(inputs, options["num_heads"], self.width)
            elif node.op_type == "Gelu":
                result = inputs[0] * ((inputs[0] / 2**0.5)("Erf") + 1.0) * 0.5
            else:
                result = graph.op(node.op_type, *inputs, **options)
            known[node.output[0]] = result
        return known["middle"][0], known["last"][0]


def _int8_linear(source: Value, weights: Value, steps: Value, bias: Value) -> Value:
    whole, step, zero = source.graph.node("DynamicQuantizeLinear", [source], 3)
    return whole("MatMulInteger", weights, zero).cast() * (step * steps) + bias


def _attention(parts: list[Value], heads: int, width: int) -> Value:
    query, key, value = (each.reshape(-1, heads, width // heads) for each in parts)
    query = (query * float((width // heads) ** -0.5)).transposed(1, 0, 2)
    shares: Value = (query @ key.transposed(1, 2, 0))("Softmax")
    return (shares @ value.transposed(1, 0, 2)).transposed(1, 0, 2).reshape(1, -1, width)
