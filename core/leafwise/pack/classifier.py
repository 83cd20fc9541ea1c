"""A library's heads together: from a descriptor to one probability for each species."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from leafwise.arrays import Ints, Mask
from leafwise.index.references import References
from leafwise.models.model import Model
from leafwise.pack import heads
from leafwise.pack.describing import Described
from leafwise.pack.graph_builder import Value
from leafwise.pack.head_graph import floats, integers, score
from leafwise.pack.trust import Trust, confident_score, measure_trust

_NEVER = -50.0  # the log-probability of a species that a head does not know
_LEAST_STRANGE = 0.1


class _Opinion(NamedTuple):
    logs: Value  # for each of the pack's species
    closeness: Value
    strangeness: Value


@dataclass(frozen=True)
class Classifier:
    model: Model
    species: Ints  # sorted
    local: Mask
    judges: Mapping[str, tuple[heads.Head, Trust]]  # by channel

    @classmethod
    def fit(
        cls, library: References, listed: Collection[int] = (), budget: int = heads.EXEMPLAR_BYTES
    ) -> Self:
        """`listed` species count as the region's own, as do those of its own specimens."""
        library, channels = heads.packed_part(library.compact())
        most, judges = heads.quota(library, channels, budget), {}
        for channel in channels:
            if head := heads.fit_head(channel, library, most):
                judges[channel.name] = head, measure_trust(head, library, most)
        species = np.unique(library.species).astype(np.int64)
        local = np.isin(species, np.append(library.species[library.local], list(listed)))
        return cls(library.model, species, local, judges)

    @property
    def of_silhouettes(self) -> bool:
        return "silhouette" in self.judges

    @property
    def verdicts(self) -> dict[str, dict[str, float]]:
        """`confident` needs at least these, and `unknown_species` is below that."""
        trusts = [trust for _, trust in self.judges.values()]
        least = max(head.fit.channel.tuned.doubt.confident for head, _ in self.judges.values())
        return {
            "confident": {"score": confident_score(trusts, least), "closeness": 1.0},
            "unknown_species": {"closeness": 0.0},
        }

    def answer(self, photo: Described) -> tuple[Value, Value]:
        """The scores, and how close the likeliest species is."""
        graph = photo.vector.graph
        said = {name: self._opinion(name, photo) for name in self.judges}
        ignorant = _Opinion(*map(graph.constant, (np.zeros(len(self.species)), -1.0, 1.0)))
        plants = said.pop("outdoors", None)
        traced = said.get("fused") or said.get("silhouette") or said.get("frame") or ignorant
        pairs = zip(traced, said.get("frame", ignorant), strict=True)
        leaves = _Opinion(*(photo.is_traced.choose(*pair) for pair in pairs))
        logs, closeness, _ = leaves if plants is None else plants
        if said and plants is not None:
            logs, closeness = self._mixed(leaves, plants, photo)
        prior = floats(graph, np.log(self.model.tuning.local_odds) * self.local)
        return (logs + prior)("Softmax"), closeness

    def _opinion(self, channel: str, photo: Described) -> _Opinion:
        (head, trust), graph = self.judges[channel], photo.vector.graph
        found = score(head, photo.vector)
        sharpness = photo.on_paper.choose(head.fit.channel.tuned.paper_trust * 1.0, 1.0)
        logs = (found.scores * (sharpness * trust.sharpness))("LogSoftmax")
        known = head.fit.species
        places = np.where(np.isin(self.species, known), np.searchsorted(known, self.species), -1)
        return _Opinion(
            graph.row(logs, _NEVER)[integers(graph, places)],
            (found.assurance - trust.unknown) / (trust.confident - trust.unknown),
            found.distance / trust.typical,
        )

    def _mixed(self, leaves: _Opinion, plants: _Opinion, photo: Described) -> tuple[Value, Value]:
        """The two sides of a library, weighed as `leafwise.index.ranking` does."""
        tuned = self.model.tuning.sides
        single, outdoors = (self.judges[name][0].fit.species for name in ("frame", "outdoors"))
        off_paper = photo.is_traced.choose(tuned.off_paper, tuned.untraced)
        odds = (
            photo.on_paper.choose(tuned.on_paper, off_paper)
            + float(np.log(len(outdoors) / len(single)))
            + tuned.strange_to_leaves * leaves.strangeness("Max", _LEAST_STRANGE)("Log")
            + tuned.strange_to_plants * (plants.strangeness - 1.0)
        )
        shared = floats(odds.graph, np.isin(self.species, np.intersect1d(single, outdoors)))
        shares = []
        for side, own_odds in ((leaves, odds("Neg")), (plants, odds)):
            weight = (own_odds("Sigmoid") + 1e-9)("Log")
            weaker = 2.0 * (weight + float(np.log(2)))("Min", 0.0)
            shares.append((side.logs + weight + weaker * shared)("Exp"))
        closeness = (shares[0].max() > shares[1].max()).choose(leaves.closeness, plants.closeness)
        return (shares[0] + shares[1] + 1e-30)("Log"), closeness
