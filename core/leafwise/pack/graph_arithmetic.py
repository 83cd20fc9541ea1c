"""The scorers' arithmetic as nodes of a graph, so that a pack runs the server's own scorers."""

from typing import Any

import numpy as np

from leafwise.index.vectors import Arithmetic
from leafwise.models.descriptor import Vectors
from leafwise.pack.graph_builder import INT, Graph, Value

FILE = "library.bin"
_SOLVER_STEPS = 40


class GraphArithmetic(Arithmetic):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def floats(self, values: Any) -> Value:
        return self.graph.stored(FILE, np.asarray(values, np.float32))

    def integers(self, values: Any) -> Value:
        return self.graph.stored(FILE, np.asarray(values, np.int32)).cast(INT)

    def matrix(self, rows: Vectors) -> Value:
        """Kept as int8, with a scale for each row."""
        steps = np.abs(rows).max(axis=1, keepdims=True).astype(np.float32).clip(1e-12) / 127
        whole = self.graph.stored(FILE, np.rint(rows / steps).astype(np.int8))
        return whole.cast() * self.floats(steps)

    def products(self, rows: Vectors, vector: Value) -> Value:
        return self.matrix(rows) @ vector

    def unit(self, rows: Value, padding: float = 1e-18) -> Value:
        return rows / ((rows * rows).sum(-1) + padding)("Sqrt")

    def exp(self, values: Value) -> Value:
        return values("Exp")

    def top(self, values: Value, count: int) -> Value:
        return values.top(count)[1]

    def solve(self, gram: Value, ridge: float, targets: Value) -> Value:
        """By conjugate gradients, since ONNX has no solver."""

        def improve(_turn: Value, found: Value, rest: Value, way: Value) -> tuple[Value, ...]:
            turned, error = gram @ way + ridge * way, (rest * rest).sum()
            step = error / ((way * turned).sum() + 1e-30)
            rest = rest - step * turned
            left = (rest * rest).sum()
            return left > 1e-10, found + step * way, rest, rest + left / (error + 1e-30) * way

        return self.graph.repeat(_SOLVER_STEPS, improve, targets * 0.0, targets, targets)[0]

    def totals(self, values: Value, places: Value, count: int) -> Value:
        return self._scattered(values, places, count, "add")

    def largest(self, values: Value, places: Value, count: int) -> Value:
        return self._scattered(values, places, count, "max")

    def _scattered(self, values: Value, places: Value, count: int, reduction: str) -> Value:
        empty = self.graph.row(count)("ConstantOfShape")
        return empty("ScatterND", places.reshape(-1, 1), values, reduction=reduction)
