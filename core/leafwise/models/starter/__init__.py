"""The names that ship with Leafwise, and their vectors by each of the catalogue's names networks.

After a change to the list or to a prompt, run `python -m benchmarks.starter_vectors`.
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
    """Each vector is of unit length."""

    texts: list[str]  # of the starter's species, as `name_text` writes them
    species: Floats
    plants: Floats  # of captions for plants in general,
    things: Floats  # and for what else people photograph


def vectors_file(network: NamesNetwork) -> Path:
    return CHECKLIST.with_name(f"{network.text.name}.npz")


@cache
def shipped(network: NamesNetwork) -> Shipped:
    with np.load(vectors_file(network)) as stored:
        vectors = (stored[name].astype(np.float32) for name in ("species", "plants", "things"))
        return Shipped(stored["texts"].tolist(), *vectors)


def shipped_vectors(model: Model) -> Mapping[str, Vectors]:
    """By text. There are none for a model that knows no names."""
    if model.names is None:
        return {}
    found = shipped(model.names)
    return dict(zip(found.texts, found.species.astype(np.float16), strict=True))
