"""Generated descriptors: each species is a random point, and its leaves scatter about it."""

import numpy as np

from leafwise.index.references import References
from leafwise.models.catalogue import SMALL
from leafwise.models.descriptor import EMBEDDED, FORM, HEADER, OUTLINE, Description, Kind

LAYOUT = SMALL.layout


def generated(species, seed=0, noise=0.5, kind=Kind.PHOTO, embedded=True):
    """A vector for each entry of `species`."""
    rng = np.random.default_rng([seed, 1])
    means = {one: np.random.default_rng(one).normal(size=LAYOUT.size) for one in set(species)}
    points = np.array([means[one] for one in species]).reshape(-1, LAYOUT.size)
    points = 0.5 * (points + noise * rng.normal(size=points.shape))
    rows = embedded * (points + 0.3)
    rows[:, OUTLINE] = (0.5 + 0.1 * points[:, OUTLINE]) ** 2
    rows[:, FORM], rows[:, LAYOUT.petiole] = 0.3 * points[:, FORM], 0.3 * points[:, LAYOUT.petiole]
    rows[:, LAYOUT.scene] = rows[:, LAYOUT.close_up]
    if kind == Kind.SILHOUETTE:
        rows[:, LAYOUT.margin.stop :] = 0
    if kind == Kind.UNTRACED:
        rows[:, : LAYOUT.scene.start] = 0
    rows[:, HEADER] = kind, embedded, np.log(200)
    return rows.astype(np.float16)


def library(species, matrix=None, *, groups=None, collections=None, local=None):
    """References whose specimen ids are their rows."""
    species = np.asarray(species, np.int64)
    rows = np.arange(len(species))
    return References(
        model=SMALL,
        matrix=generated(species.tolist()) if matrix is None else matrix,
        rows=rows,
        specimens=rows,
        species=species,
        groups=rows if groups is None else np.asarray(groups),
        collections=np.zeros_like(rows) if collections is None else np.asarray(collections),
        local=np.zeros(len(rows), bool) if local is None else np.asarray(local),
    )


def described(vector, flaws=()):
    return Description(vector, vector is None or bool(vector[EMBEDDED]), flaws)
