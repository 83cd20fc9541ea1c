"""A library in a pack: the server's scorers and weights, over a bounded set of exemplars.

An exemplar is a photo's embedding or, once a library outgrows the budget, the mean of a few that
are alike. So a pack's size does not depend on the number of photos.
"""

from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.cluster import hierarchy

from leafwise.arrays import Floats, Ints
from leafwise.errors import ConflictError
from leafwise.index.fitted import Index, fit_index
from leafwise.index.references import References
from leafwise.index.scorers.leaves import Leaves
from leafwise.index.scorers.scenes import Exemplars, Scenes, looks_of
from leafwise.index.vectors import group_means, unit
from leafwise.index.verdicts import SUREST
from leafwise.index.weights import weighted
from leafwise.models.descriptor import EMBEDDED, HEADER, has_scene
from leafwise.pack.describing import Described
from leafwise.pack.graph_arithmetic import GraphArithmetic
from leafwise.pack.graph_builder import Value

EXEMPLAR_BYTES = 2_600_000
# `confident` needs at least these, and `unknown_species` is below that.
VERDICTS = {"confident": {"score": 0.5, "closeness": 1.0}, "unknown_species": {"closeness": 0.0}}
_MOST_CLUSTERED = 1500  # photos of one species
_BOOKKEEPING_BYTES = 12  # of an exemplar: its scale, kind and species


@dataclass(frozen=True)
class Classifier:
    index: Index
    prior: Floats
    budget: int

    @classmethod
    def fit(
        cls, library: References, listed: Collection[int] = (), budget: int = EXEMPLAR_BYTES
    ) -> Self:
        """`listed` species count as the region's own, as do those of its own specimens.

        Only an outline can compare a silhouette with a photo, and the graph measures none. So
        silhouettes count only in a library that has nothing else.
        """
        headers = library.read(HEADER)
        usable = has_scene(headers) if has_scene(headers).any() else headers[:, EMBEDDED] > 0
        if not usable.any():
            raise ConflictError("The library has no photos to pack. Import some.", "empty_library")
        library = library.take(usable)
        # What the graph cannot measure must not vary in the fit either.
        layout, matrix = library.model.layout, library.read(slice(None))
        matrix[:, HEADER.stop : layout.margin.start] = matrix[:, layout.petiole] = 0
        index = fit_index(replace(library, matrix=matrix, rows=np.arange(len(library))))
        return cls(index, index.prior(listed), budget)

    @property
    def species(self) -> Ints:
        return self.index.species

    @property
    def of_silhouettes(self) -> bool:
        return not len(self.index.scorers["scenes"].species)

    def answer(self, photo: Described) -> tuple[Value, Value]:
        """The scores, and the closeness: below 0 the species is not held, and from 1 it is sure."""
        by = GraphArithmetic(photo.vector.graph)
        said = {
            name: self._measures(name, photo, by)
            for name in (["silhouettes"] if self.of_silhouettes else ["leaves", "scenes"])
            if len(self.index.scorers[name].species)
        }
        if self.of_silhouettes:
            scores, closeness = self._judged(said, "silhouette", by)
            return scores, photo.is_traced.choose(closeness, -1.0)
        untraced = self._judged({"scenes": said["scenes"]}, "outdoors", by)
        scores, closeness = map(photo.is_traced.choose, self._judged(said, "leaf", by), untraced)
        return scores, closeness

    def _measures(self, name: str, photo: Described, by: GraphArithmetic) -> dict[str, Value]:
        """A scorer's, for each of the pack's species."""
        scorer, layout = self.index.scorers[name], self.index.model.layout
        if isinstance(scorer, Leaves):
            found = scorer.compare(photo.vector.part(scorer.columns.start, scorer.columns.stop), by)
        else:
            assert isinstance(scorer, Scenes)
            parts = (
                photo.vector.part(each.start, each.stop) for each in (layout.close_up, layout.scene)
            )
            look, paper = by.unit(photo.on_paper.choose(*parts)), photo.on_paper.cast().reshape(1)
            looks, kinds, places = _exemplars(scorer, self.budget)
            among = Exemplars(by.matrix(looks), by.floats(kinds), by.integers(places), len(looks))
            found = scorer.compare(look, paper, among, scorer.to_looks(look, paper, by), by)
        own, zeros = (
            by.integers(np.searchsorted(self.species, scorer.species)),
            np.zeros(len(scorer.species)),
        )
        return {
            f"{name}.{key}": by.totals(
                each if isinstance(each, Value) else by.floats(each + zeros), own, len(self.species)
            )
            for key, each in found.items()
        }

    def _judged(
        self, said: Mapping[str, Mapping[str, Value]], kind: str, by: GraphArithmetic
    ) -> tuple[Value, Value]:
        weights, measures = self.index.weights(kind), ChainMap(*map(dict, said.values()))
        leads, led = {}, np.zeros(len(self.species), bool)
        for name in said:
            own = np.isin(self.species, self.index.scorers[name].species) & ~led
            leads[name], led = by.floats(own), led | own
        logits = (weighted(weights[name].sum, measures) * own for name, own in leads.items())
        scores = sum(logits, by.floats(self.prior))("Softmax")
        first, share = scores.argmax(), scores.max()("Min", SUREST)
        odds = (share / (1.0 - share))("Log")
        seen: dict[str, Any] = {name: each[first] for name, each in measures.items()}
        seen |= {"bias": 1.0, "threshold": -1.0, "odds": odds, "genus_odds": odds}
        alike, *sure = (
            sum(
                (
                    weighted(getattr(weights[name], part), seen) * own[first]
                    for name, own in leads.items()
                ),
                by.graph.constant(0.0),
            )
            for part in ("alike", "held", "species", "genus")
        )
        return scores, (alike < 0.0).choose(alike, by.graph.op("Min", *sure)("Exp"))


def _exemplars(scorer: Scenes, budget: int) -> tuple[Any, Floats, Ints]:
    """Their embeddings, kinds and species. Ward's method merges the photos that are most alike."""
    library, (rows, places) = scorer.library, scorer.photos
    looks, paper = looks_of(library.model.layout, library.matrix, rows)
    cells, of_cell, counts = np.unique(2 * places + paper.astype(int), False, True, True)
    sizes = np.minimum.outer(np.arange(1, _MOST_CLUSTERED + 1), counts).sum(axis=1)
    most = max(int(np.sum(sizes * (looks.shape[1] + _BOOKKEEPING_BYTES) <= budget)), 1)
    merged = []
    for cell in range(len(cells)):
        own = looks[of_cell == cell][:: counts[cell] // _MOST_CLUSTERED + 1]
        if len(own) > most:
            clusters = hierarchy.fcluster(hierarchy.ward(own), most, "maxclust")
            own = unit(
                group_means(own, np.unique(clusters, return_inverse=True)[1], np.ones(len(own)))
            )
        merged.append(own)
    cells = np.repeat(cells, [len(each) for each in merged])
    return np.vstack(merged), cells % 2, cells // 2
