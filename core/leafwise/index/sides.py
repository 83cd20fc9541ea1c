"""The two sides of a library: single leaves, and plants as they stand.

They are fitted apart, so that neither can spoil the other. The side goes by a species' photos in
one collection together: among photos taken outdoors, what little gets traced is mostly buds and
twigs, and among leaves on paper, what does not is still a leaf on paper.
"""

import numpy as np

from leafwise.arrays import Mask
from leafwise.index.prototypes import cells_of
from leafwise.index.references import References
from leafwise.models.channels import Channel
from leafwise.models.layout import HEADER, is_traced, on_paper

_ENOUGH = 4  # photos that put a species on a side even where they are outnumbered


def served_by(channel: Channel, references: References) -> Mask:
    """Which leaves a channel holds. `references` must have all the leaves of their species."""
    headers = references.read(HEADER)
    served, traced, paper = channel.serves(headers), is_traced(headers), on_paper(headers)
    if traced.all():
        return served & (not channel.is_outdoors)
    _, cell, counts = cells_of(references.species, references.collections)
    untraced = np.bincount(cell, ~traced)
    leaves = ((2 * untraced < counts) | (np.bincount(cell, paper) >= _ENOUGH))[cell]
    plants = ((2 * untraced >= counts) | (untraced >= _ENOUGH))[cell]
    outdoors = plants & ~(leaves & paper)
    return np.asarray(served & (outdoors if channel.is_outdoors else ~outdoors))
