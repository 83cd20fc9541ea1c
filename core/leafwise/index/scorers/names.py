"""What a species is called, compared with the photo. It needs no library photo."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp

from leafwise.arrays import Ints
from leafwise.index.references import References
from leafwise.index.scorers.scorer import Measures, Scorer
from leafwise.index.vectors import NUMPY, unit
from leafwise.models.descriptor import Vectors
from leafwise.models.starter import has_vectors, shipped

_SCALE = 100  # from a cosine to a logit, about as SigLIP and CLIP learnt it


@dataclass(frozen=True, eq=False)
class SpeciesNames(Scorer):
    library: References
    species: Ints

    @classmethod
    def fit(cls, library: References, outline_columns: Ints, most: int) -> Self:
        return cls(library, library.names.species)

    def updated(self, library: References, changed: Ints) -> Self:
        return type(self)(library, library.names.species)

    def measure(self, photo: Vectors) -> Measures | None:
        """`fit` is the log of how much better the name fits than the average tree's does.

        That average is over the names that the network always has, whether or not they are in the
        ranking. So a name fits badly if one that the library lacks fits better.
        """
        model = self.library.model
        seen = photo[model.layout.names].astype(np.float32)
        if model.names is None or not (seen.any() and has_vectors(model)):
            return None
        if not model.names.is_classifier:
            seen = _SCALE * unit(seen)
        others = shipped(model.names).species @ seen
        average = logsumexp(others) - np.log(len(others))
        logits = NUMPY.products(self.library.names.vectors, seen)
        return {"known": 1.0, "fit": logits - average}
