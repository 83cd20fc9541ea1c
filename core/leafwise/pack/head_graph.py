"""Scoring a descriptor by one head, inside the graph, in the way of `leafwise.index.matching`."""

from typing import Any, NamedTuple

import numpy as np

from leafwise.arrays import Floats
from leafwise.index.halves import widen
from leafwise.models.tuning import Kernel
from leafwise.pack.graph_builder import INT, Graph, Value
from leafwise.pack.heads import Head

FILE = "library.bin"
_SOLVER_STEPS = 40


class Scored(NamedTuple):
    scores: Value  # for each of the head's species
    assurance: Value  # of the best, as `leafwise.index.evidence` measures it
    distance: Value


def _matrix(graph: Graph, rows: Floats) -> Value:
    """Kept as int8, with a scale for each row."""
    steps = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / 127
    whole = graph.stored(FILE, np.rint(rows / steps).astype(np.int8))
    return whole.cast() * floats(graph, steps)


def floats(graph: Graph, values: Any) -> Value:
    return graph.stored(FILE, np.asarray(values, np.float32))


def integers(graph: Graph, values: Any) -> Value:
    return graph.stored(FILE, np.asarray(values, np.int32)).cast(INT)


def _totals(values: Value, places: Value, count: int, reduction: str = "add") -> Value:
    """Of the rows of each place. They start from 0."""
    empty = values.graph.row(count, values("Shape", start=1))("ConstantOfShape")
    return empty("ScatterND", places.reshape(-1, 1), values, reduction=reduction)


def _largest(values: Value, places: Value, count: int) -> Value:
    """Of the cosines of each place."""
    return _totals(values + 1.0, places, count, "max") - 1.0


def score(head: Head, vector: Value) -> Scored:
    graph, fit = vector.graph, head.fit
    channel, tuned, count = fit.channel, fit.channel.tuned, len(fit.species)
    places, looks = integers(graph, head.places), _matrix(graph, head.looks)
    # A column of zeros, since the metric of a single species has no directions.
    projection = _matrix(graph, np.pad(widen(fit.metric.projection), ((0, 0), (0, 1))))
    offset = floats(graph, np.append(fit.metric.offset, 0))

    def placed(features: Value) -> Value:
        points = features @ projection - offset
        return points / ((points * points).sum(-1) + (fit.metric.missing + 1e-6))("Sqrt")

    if head.directions is None:
        directions = placed(looks * head.looks.shape[1] ** 0.5)
    else:
        directions = _matrix(graph, np.pad(head.directions, ((0, 0), (0, 1))))
    direction = placed(vector.part(channel.columns.start, channel.columns.stop))
    look = vector.part(channel.embedding.start, channel.embedding.stop).unit()
    to_looks = looks @ look
    alike = _largest(to_looks, places, count)

    def to_means(weights: Value) -> Value:
        return _totals(directions * weights.reshape(-1, 1), places, count).unit() @ direction

    weights, prototypes = floats(graph, head.weights), fit.prototypes
    crowded = tuned.crowding_penalty * prototypes.crowding
    penalty = floats(graph, crowded - tuned.scarcity_bonus * prototypes.scarcity)
    to_mean = to_means(weights)
    if head.collections.any():  # the means lean towards the collections that the photo resembles
        ranked = to_mean - penalty
        listed = (ranked >= ranked.top(min(tuned.shortlist, count))[0][-1]).cast()[places]
        sets, how_many = integers(graph, head.collections), int(head.collections.max()) + 1
        usual = _totals(listed * to_looks, sets, how_many)
        usual = usual / _totals(listed, sets, how_many)("Max", 1.0)
        to_mean = to_means(weights * (tuned.favour * usual)("Exp")[sets])
    scores = tuned.mean_share * to_mean - penalty
    scores = scores + tuned.leaf_share * _largest(directions @ direction, places, count)
    scores = scores - tuned.resemblance_penalty * (alike.max() - alike)
    if tuned.kernel is not None:
        centre, nearest = floats(graph, fit.centre), min(tuned.kernel.neighbours, len(head.looks))
        votes, voters = _votes(
            tuned.kernel, (looks - centre).unit(), (look - centre).unit(), nearest
        )
        scores = scores + tuned.kernel.share * _totals(votes, places[voters], count)

    best, share = scores.max(), tuned.resemblance_share
    rival = scores.top(2)[0][1] if count > 1 else 0.0
    assurance = 2.0 * (best + alike[scores.argmax()]) - rival
    return Scored(scores, assurance, 1.0 - (1.0 - share) * best - share * alike.max())


def _votes(kernel: Kernel, exemplars: Value, query: Value, count: int) -> tuple[Value, Value]:
    """Kernel ridge regression among the nearest exemplars, solved by conjugate gradients."""
    nearness, voters = (exemplars @ query).top(count)
    near = exemplars[voters]
    gram = (kernel.decay * (near @ near.transposed() - 1.0))("Exp")
    towards = (kernel.decay * (nearness - 1.0))("Exp")

    def improve(_turn: Value, votes: Value, rest: Value, way: Value) -> tuple[Value, ...]:
        turned, error = gram @ way + kernel.ridge * way, (rest * rest).sum()
        step = error / ((way * turned).sum() + 1e-30)
        rest = rest - step * turned
        left = (rest * rest).sum()
        return left > 1e-10, votes + step * way, rest, rest + left / (error + 1e-30) * way

    return query.graph.repeat(_SOLVER_STEPS, improve, towards * 0.0, towards, towards)[0], voters
