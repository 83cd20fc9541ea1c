"""The names that ship with Leafwise, and the vectors that a names network always has.

Those of SigLIP ship too. After a change to the list or to a prompt, run
`python -m benchmarks.starter_vectors`. Other networks compute theirs once, into the cache.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from leafwise.arrays import Floats
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import Vectors
from leafwise.models.networks.specs import NamesNetwork

CHECKLIST = Path(__file__).with_name("species.csv")


@dataclass(frozen=True, eq=False)
class Shipped:
    """A text encoder's vectors, of unit length, or a classifier's rows."""

    texts: list[str]  # of the starter's species or the classifier's, as `name_texts` writes them
    species: Floats
    plants: Floats  # of captions for plants in general,
    things: Floats  # and for what else people photograph; a classifier has neither


@cache
def shipped(network: NamesNetwork) -> Shipped:
    with np.load(network.vectors) as stored:
        vectors = (stored[name].astype(np.float32) for name in ("species", "plants", "things"))
        return Shipped(stored["texts"].tolist(), *vectors)


def has_vectors(model: Model) -> bool:
    """Not if it knows no names, or has yet to compute them from weights that are missing."""
    return model.names is not None and model.names.vectors.is_file()


def shipped_vectors(model: Model) -> Mapping[str, Vectors]:
    """By text."""
    if model.names is None or not has_vectors(model):
        return {}
    found = shipped(model.names)
    return dict(zip(found.texts, found.species.astype(np.float16), strict=True))
