"""Pictures inside a graph: float tensors of 1 × channels × height × width."""

from typing import Any

import numpy as np

from leafwise.pack.graph_builder import INT, Value

FAR = 1e6


def size_of(plane: Value) -> Value:
    """Its height and width, as floats."""
    return plane("Shape", start=2).cast()


def resized(plane: Value, size: Any, mode: str = "linear", *, antialias: bool = True) -> Value:
    whole = plane.graph.constant(size).cast()("Round")("Max", 1.0).cast(INT)
    # With all four sizes, and their count known: ONNX Runtime's optimiser trips over `axes`.
    sizes = plane.graph.row(plane("Shape", end=2), whole).reshape(4)
    return plane("Resize", None, None, sizes, mode=mode, antialias=int(antialias))


def grown(plane: Value, reach: int) -> Value:
    side = 2 * reach + 1
    tall = plane("MaxPool", kernel_shape=[side, 1], pads=[reach, 0, reach, 0])
    return tall("MaxPool", kernel_shape=[1, side], pads=[0, reach, 0, reach])


def shrunk(plane: Value, reach: int) -> Value:
    return grown(plane("Neg"), reach)("Neg")


def blurred(plane: Value, reach: int) -> Value:
    return plane("AveragePool", kernel_shape=[2 * reach + 1] * 2, pads=[reach] * 4)


def mixed(plane: Value, weights: Any) -> Value:
    """A channel for each row of weights."""
    return plane("Conv", np.atleast_2d(weights)[:, :, None, None])


def average(plane: Value, weights: Value) -> Value:
    """Of each channel."""
    return (plane * weights).sum(2, 3) / (weights.sum() + 1e-6)


def coordinates(plane: Value) -> tuple[Value, Value]:
    """The x and the y of its pixels' middles, from −1 to 1 across the picture."""
    height, width = (size_of(plane)[axis] for axis in (0, 1))
    y, x = ((2.0 * plane.graph.op("Range", 0.5, n, 1.0) / n - 1.0) for n in (height, width))
    return x.reshape(1, 1, 1, -1), y.reshape(1, 1, -1, 1)


def grid(side: int) -> tuple[Any, Any]:
    """`coordinates` of a square of a known size."""
    steps = (2 * np.arange(side) + 1) / side - 1
    return steps.reshape(1, 1, 1, -1), steps.reshape(1, 1, -1, 1)


def sampled(plane: Value, x: Value, y: Value, outside: str = "border", **options: str) -> Value:
    """Its values at those coordinates."""
    pairs = plane.graph.op("Concat", x + 0.0 * y, y + 0.0 * x, axis=1).transposed(0, 2, 3, 1)
    return plane("GridSample", pairs, padding_mode=outside, **options)


def span(mask: Value, along: Value) -> tuple[Value, Value]:
    """The middle and half the length of a mask along a coordinate. Both are 0 if it is empty."""
    outside, present = (mask - 1.0) * FAR, mask.max()
    high, low = (along + outside).max(), (outside - along).max()("Neg")
    return present * (high + low) / 2.0, present * (high - low) / 2.0
