"""What the scenes of all leaves on paper share, whatever their species: that they are on paper.

Left in, it draws such a photo to whichever plants outdoors happen to stand before a white wall.
The package ships it for the catalogue's models, as the mean scene of drawn leaves. For a new one,
run `python -m benchmarks.paper_bias`.
"""

from functools import cache
from pathlib import Path

import numpy as np

from leafwise.arrays import Floats

FILE = Path(__file__).with_suffix(".npz")


@cache
def paper_bias(version: str) -> Floats | float:
    """For scenes of unit length. It is 0 for a model that has none."""
    with np.load(FILE) as stored:
        return stored.get(version, 0.0)  # type: ignore[no-any-return]
