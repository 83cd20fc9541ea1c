"""The fitted numbers of a model: how its scorers' measures add up, and what a verdict needs.

`python -m benchmarks.recognition.fit` writes them to weights.json.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from leafwise.models.catalogue import DEFAULT, SMALL, Model
from leafwise.models.descriptor import EMBEDDED, KIND, Kind, Vectors

FILE = Path(__file__).with_name("weights.json")

# Priors, which no set of test photos can give. A region's own species are taken to be three times
# as likely as the library's others. One of the starter's 600 has a thirtieth of those odds, so
# together they weigh as much as a library of 20 species.
LOCAL_ODDS = 3.0
BACKDROP_ODDS = 1 / 30

Linear = Mapping[str, float]  # a weight for each measure, by "scorer.measure"


def weighted(weights: Linear, measures: Mapping[str, Any]) -> Any:
    """The measures are numbers, arrays, or the nodes of a pack's graph."""
    return sum((weights[name] * measures[name] for name in measures if name in weights), 0.0)


@dataclass(frozen=True)
class Weights:
    """For one kind of photo.

    The last three are logistic models over the first species' measures, its `odds` and those of its
    genus. Each is shifted by its `threshold`, so that it says yes above 0.
    """

    sum: Linear
    species: Linear  # the first species is right
    genus: Linear  # its genus is right
    held: Linear  # the plant's species is in the ranking at all


def kind_of(photo: Vectors) -> str:
    if not photo[EMBEDDED]:
        return "outline"
    return {Kind.UNTRACED: "outdoors", Kind.SILHOUETTE: "silhouette"}.get(Kind(photo[KIND]), "leaf")


@cache
def _stored() -> dict[str, dict[str, dict[str, Linear]]]:
    return dict(json.loads(FILE.read_bytes()))


def weights_of(model: Model, kind: str) -> Weights:
    """Where a model has none of its own, it takes those of the usual one with the same scorers."""
    stored, usual = _stored(), DEFAULT if model.names else SMALL
    return Weights(**stored.get(model.id, {}).get(kind) or stored[usual.id][kind])
