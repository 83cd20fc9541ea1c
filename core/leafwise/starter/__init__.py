"""The library that ships with Leafwise: descriptors of Kew's silhouettes of 100 species."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafwise.errors import UnavailableError
from leafwise.models.extractor import EXTRACTOR_VERSION
from leafwise.models.vectors import Vectors

__all__ = ["CHECKLIST", "Starter", "load_starter"]

CHECKLIST = Path(__file__).with_name("species.csv")
DESCRIPTORS = Path(__file__).with_name("descriptors.npz")
CREDIT = (
    "Computed from the One-hundred plant species leaves data set, of leaves from the Royal Botanic "
    "Gardens, Kew, by James Cope, Thibaut Beghin, Paolo Remagnino and Sarah Barman "
    "(Mallah, Cope and Orwell, 2013; doi:10.24432/C5RG76)"
)
LICENCE = "CC BY 4.0"


@dataclass(frozen=True)
class Starter:
    names: list[str]  # each specimen's species
    vectors: Vectors
    credit: str = CREDIT
    licence: str = LICENCE


def load_starter(version: str = EXTRACTOR_VERSION) -> Starter:
    """The starter's descriptors. Raises UnavailableError if another extractor made them."""
    with np.load(DESCRIPTORS) as stored:
        if (made_by := str(stored["version"])) != version:
            raise UnavailableError(
                f"The starter library was made by extractor {made_by}, not {version}. "
                "Make it again with `leafwise build-starter`.",
                "starter_outdated",
            )
        return Starter(stored["names"].tolist(), stored["vectors"])


def save_starter(names: Sequence[str], vectors: Vectors, path: Path = DESCRIPTORS) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, version=EXTRACTOR_VERSION, names=names, vectors=vectors)
    partial.replace(path)
