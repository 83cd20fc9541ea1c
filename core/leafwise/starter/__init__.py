"""The library that ships with Leafwise: descriptors of Kew's silhouettes of 100 species."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafwise.models.catalogue import FIRST
from leafwise.models.layout import EMBEDDED, FORM, Vectors
from leafwise.models.model import Model

__all__ = ["CHECKLIST", "Starter", "load_starter"]

CHECKLIST = Path(__file__).with_name("species.csv")
DESCRIPTORS = Path(__file__).with_name("descriptors.npz")
CREDIT = (
    "Computed from the One-hundred plant species leaves data set, of leaves from the Royal Botanic "
    "Gardens, Kew, by James Cope, Thibaut Beghin, Paolo Remagnino and Sarah Barman "
    "(Mallah, Cope and Orwell, 2013; doi:10.24432/C5RG76)"
)
LICENCE = "CC BY 4.0"
MADE_BY = FIRST


@dataclass(frozen=True)
class Starter:
    names: list[str]  # each specimen's species
    vectors: Vectors
    credit: str = CREDIT
    licence: str = LICENCE


def load_starter(model: Model) -> Starter:
    """The starter in a model's layout. A silhouette has no scene, so one file serves them all.

    Its embeddings hold only for the backbone that made them. With any other, the outlines remain.
    """
    with np.load(DESCRIPTORS) as stored:
        names, shipped = stored["names"].tolist(), stored["vectors"]
    embedded = (model.backbone, model.tuning.views.cut_out) == (
        MADE_BY.backbone,
        MADE_BY.tuning.views.cut_out,
    )
    kept = MADE_BY.layout.margin.stop if embedded else FORM.stop
    vectors = np.zeros((len(names), model.layout.size), np.float16)
    vectors[:, :kept], vectors[:, EMBEDDED] = shipped[:, :kept], embedded
    return Starter(names, vectors)


def save_starter(names: Sequence[str], vectors: Vectors, path: Path = DESCRIPTORS) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, version=MADE_BY.version, names=names, vectors=vectors)
    partial.replace(path)
