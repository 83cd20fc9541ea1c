"""The fitted numbers of a model: how its scorers' measures add up, and what a verdict needs.

`python -m benchmarks.recognition.fit` writes them to weights.json. For a model that is not there,
each library fits its own, in `own_weights.py`.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from leafwise.models.catalogue import DEFAULT, SMALL, Model
from leafwise.models.descriptor import EMBEDDED, KIND, Kind, Vectors

FILE = Path(__file__).with_name("weights.json")

# Priors, which no set of test photos can give. A region's own species are taken to be three times
# as likely as the library's others. One of the starter's 600 has a hundredth of the others'
# odds, which is the most that costs a library's own species under a point.
LOCAL_ODDS = 3.0
BACKDROP_ODDS = 1 / 100

Linear = Mapping[str, float]  # a weight for each measure, by "scorer.measure"
ByKind = Mapping[str, Mapping[str, Mapping[str, Linear]]]  # then by lead, and by field of `Weights`

NEVER: Linear = {"bias": -math.inf}


def weighted(weights: Linear, measures: Mapping[str, Any]) -> Any:
    """The measures are numbers, arrays, or the nodes of a pack's graph."""
    return sum((weights[name] * measures[name] for name in measures if name in weights), 0.0)


@dataclass(frozen=True)
class Weights:
    """For one kind of photo, and the species that one scorer leads on.

    A species' lead is the first of a model's scorers to know it. Scorers partly repeat each other,
    so what one is worth depends on which others have spoken.

    The others are logistic models over the first species' measures, its `odds` and those of its
    genus. Each is shifted by its `threshold`, so that it says yes above 0.
    """

    sum: Linear
    species: Linear  # the first species is right, if the library holds the plant's
    genus: Linear  # its genus is right
    held: Linear  # the library holds the plant's species
    alike: Linear  # the first species is like the photo at all

    @classmethod
    def without_verdict(cls, summed: Linear) -> Self:
        """Nothing is sure by these, and nothing is turned away."""
        return cls(summed, NEVER, NEVER, NEVER, {})


def kind_of(photo: Vectors) -> str:
    if not photo[EMBEDDED]:
        return "outline"
    return {Kind.UNTRACED: "outdoors", Kind.SILHOUETTE: "silhouette"}.get(Kind(photo[KIND]), "leaf")


@cache
def stored() -> dict[str, ByKind]:
    return dict(json.loads(FILE.read_bytes()))


def is_shipped(model: Model) -> bool:
    return model.id in stored()


def weights_of(model: Model, kind: str, own: ByKind) -> dict[str, Weights]:
    """By lead: the model's shipped weights, or else a library's `own`.

    The usual model with the same scorers fills the gaps. To a model that no benchmark has seen it
    lends only its sum, as a prior. Any traced photo may meet a species by its outline alone.
    """
    lender = stored()[(DEFAULT if model.names else SMALL).id]
    usual = {"outlines": {"sum": lender["outline"]["outlines"]["sum"]}, **lender[kind]}
    if is_shipped(model):
        found = {**usual, **stored()[model.id].get(kind, {})}
    else:
        found = {lead: {"sum": each["sum"]} for lead, each in usual.items()} | {**own.get(kind, {})}
    return {
        lead: Weights(**each) if "species" in each else Weights.without_verdict(each["sum"])
        for lead, each in found.items()
    }
