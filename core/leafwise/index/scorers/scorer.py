"""What every scorer does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Floats, Ints
from leafwise.index.references import References
from leafwise.models.descriptor import Vectors

Arrays = Mapping[str, NDArray[Any]]
# By name, a number for each of a scorer's species, or one for them all.
Measures = Mapping[str, Floats | float]


class Scorer(ABC):
    """Fitted to what a library has. It says nothing of the species that it does not know."""

    species: Ints  # those that it knows

    @classmethod
    @abstractmethod
    def fit(cls, library: References, outline_columns: Ints, most: int) -> Self:
        """What is costly to fit is fitted to at most `most` photos."""

    @abstractmethod
    def updated(self, library: References, changed: Ints) -> Self:
        """For the library as it is now, in which only the `changed` species have other photos."""

    @abstractmethod
    def measure(self, photo: Vectors) -> Measures | None:
        """None if the descriptor lacks what this scorer compares."""

    def to_arrays(self) -> Arrays:
        return {}

    @classmethod
    def from_arrays(cls, library: References, arrays: Arrays) -> Self:
        return cls.fit(library, np.empty(0, np.int64), 0)
