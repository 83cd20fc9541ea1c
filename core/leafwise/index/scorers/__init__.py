"""The ways to score a photo against each species. A model's entry lists those that it uses.

A new scorer is a subclass of `Scorer` and a line here. `python -m benchmarks.recognition.fit` then
finds the weights of its measures.
"""

from leafwise.index.scorers.leaves import Leaves, Outlines, Silhouettes
from leafwise.index.scorers.names import SpeciesNames
from leafwise.index.scorers.scenes import Scenes
from leafwise.index.scorers.scorer import Scorer

SCORERS: dict[str, type[Scorer]] = {
    "names": SpeciesNames,
    "scenes": Scenes,
    "leaves": Leaves,
    "silhouettes": Silhouettes,
    "outlines": Outlines,
}
