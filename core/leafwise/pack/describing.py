"""From pixels to a descriptor inside the graph. It has the embeddings, and no outline features."""

from typing import NamedTuple

import numpy as np

from leafwise.models.catalogue import Model
from leafwise.pack import framing
from leafwise.pack.graph_builder import BYTE, INT, Graph, Value
from leafwise.pack.leaf_finder import seek_leaf, trace_leaf
from leafwise.pack.planes import resized
from leafwise.pack.portable_network import Built, PortableNetwork

_LONGEST_SIDE = 1024.0


class Described(NamedTuple):
    vector: Value  # in the model's layout
    is_traced: Value  # otherwise its scene alone means anything
    on_paper: Value


def read_image(graph: Graph) -> Value:
    """The input as a picture. It is reduced while its values are still bytes."""
    image = graph.input("image", BYTE, ["height", "width", 3])
    size = image("Shape", end=2).cast()
    size = size * (_LONGEST_SIDE / size.max())("Min", 1.0)
    return resized(image("Unsqueeze", [0]).transposed(0, 3, 1, 2), size).cast()


def describe(graph: Graph, model: Model, built: Built, *, as_silhouette: bool) -> Described:
    layout, views = model.layout, model.views
    network, photo = PortableNetwork(graph, built), read_image(graph)
    canvas, seen = framing.Canvas(network, model.backbone.patch), seek_leaf(photo)

    def of_frame(*before: Value) -> list[Value]:
        return _joined(*before, framing.frame(canvas, photo, views.frame))

    def of_leaf() -> list[Value]:
        leaf = trace_leaf(photo, seen)
        cut_out = framing.cut_out(canvas, leaf, views.cut_out, as_silhouette=as_silhouette)
        both = cut_out, framing.close_up(canvas, leaf, views.close_up)
        return graph.either(seen.on_paper, lambda: _joined(*both), lambda: of_frame(*both))

    rows, ends = graph.either(seen.is_plain, of_leaf, of_frame)
    first, second, last = _embedded(network, rows, ends.cast(INT), 3 * canvas.patch**2)
    width = network.width
    cut_out, close_up, frame = (_sized(each.part(0, width)) for each in (first, second, last))
    close_up = _sized(close_up + views.cut_out_share * cut_out)
    outline, petiole = (np.zeros(n) for n in (layout.margin.start, 2))
    parts = (outline, first.part(2 * width), petiole, first.part(0, 2 * width), close_up, frame)
    return Described(graph.row(*parts), seen.is_plain, seen.on_paper)


def _joined(*views: Value) -> list[Value]:
    """The rows of all, and where each begins and ends."""
    graph, ends = views[0].graph, [views[0].graph.constant(0)]
    for view in views:
        ends.append(ends[-1] + view("Shape")[0])
    return [graph.op("Concat", *views, axis=0), graph.row(*ends).cast()]


def _embedded(network: PortableNetwork, rows: Value, ends: Value, pixels: int) -> list[Value]:
    """Of the first, the second and the last view: embedding, texture, and margin at two depths.

    Of any view but the cut-out, only the embedding means anything. The views take turns, so that
    the graph holds the network once.
    """
    graph = rows.graph

    def embed(turn: Value, *before: Value) -> list[Value]:
        view = rows.part(ends[turn], ends[turn + 1])
        is_cut_out = (turn < 1) & (ends("Size") > 2)
        tokens = network.tokens(view.part(0, pixels, 1), view.part(pixels, -1, 1), is_cut_out)
        cover = view.part(-1, axis=1)
        edge = (cover * (1.0 - cover))("Relu")("Sqrt")
        blade, margin = (graph.row(0.0, (e + 1e-6) / (e + 1e-6).sum()) for e in (cover, edge))
        pairs = ((blade, tokens[0]), (margin, tokens[0]), (margin, tokens[1]))
        means = (shares.part(0, each("Shape")[0]) @ each for shares, each in pairs)
        pooled = graph.row(tokens[1][0], *means)
        early = ((turn > at).choose(before[at], pooled) for at in (0, 1))
        return [graph.constant(True), *early, pooled]

    nothing = graph.constant(np.zeros(4 * network.width))
    return graph.repeat(ends("Size") - 1, embed, nothing, nothing, nothing)


def _sized(embedding: Value) -> Value:
    return embedding / ((embedding * embedding).mean()("Sqrt") + 1e-9)
