"""Kernel ridge regression, fitted for each photo to its nearest leaves alone.

A species' bark, flowers and leaves have no useful mean, but each has neighbours. Fitting at the
time of the question leaves nothing to store or to update, at a cost that no library's size raises.
"""

import numpy as np
from scipy.linalg import lapack

from leafwise.arrays import Floats
from leafwise.models.tuning import Kernel


def neighbour_weights(kernel: Kernel, neighbours: Floats, query: Floats) -> Floats:
    """Each neighbour's vote for its species. Look-alikes share one. All are of unit length."""
    gram = np.exp(kernel.decay * (neighbours @ neighbours.T - 1))
    gram[np.diag_indices_from(gram)] += kernel.ridge
    towards = np.exp(kernel.decay * (neighbours @ query - 1))
    return np.asarray(lapack.sposv(gram.T, towards, overwrite_a=True)[1])
