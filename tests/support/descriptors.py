"""Generated descriptors: each species is a random point, and its leaves scatter about it."""

import numpy as np

from leafwise.index.references import References
from leafwise.models import vectors
from leafwise.models.extractor import Description
from leafwise.models.vectors import Kind


def generated(species, seed=0, noise=0.5, kind=Kind.PHOTO, embedded=True):
    """A vector for each entry of `species`."""
    rng = np.random.default_rng([seed, 1])
    means = {one: np.random.default_rng(one).normal(size=vectors.SIZE) for one in set(species)}
    rows = []
    for one in species:
        point = 0.5 * (means[one] + noise * rng.normal(size=vectors.SIZE))
        embedding = np.r_[point[vectors.MARGIN], point[vectors.APPEARANCE]] + 0.3
        outline = (0.5 + 0.1 * point[vectors.OUTLINE]) ** 2
        parts = outline, 0.3 * point[vectors.FORM], 0.3 * point[vectors.PETIOLE]
        rows.append(vectors.pack(kind, 200, *parts, embedding if embedded else None))
    return np.array(rows).reshape(-1, vectors.SIZE)


def library(species, matrix=None, *, groups=None, collections=None, local=None):
    """References whose specimen ids are their rows."""
    species = np.asarray(species, np.int64)
    rows = np.arange(len(species))
    return References(
        matrix=generated(species.tolist()) if matrix is None else matrix,
        rows=rows,
        specimens=rows,
        species=species,
        groups=rows if groups is None else np.asarray(groups),
        collections=np.zeros_like(rows) if collections is None else np.asarray(collections),
        local=np.zeros(len(rows), bool) if local is None else np.asarray(local),
    )


def described(vector, flaws=()):
    return Description(None, vector, vector is None or bool(vector[vectors.EMBEDDED]), flaws)
