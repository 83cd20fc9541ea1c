"""An immutable fit to a library, which answers queries."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError
from leafwise.index import verdicts
from leafwise.index.place import Place
from leafwise.index.ranking import Opinion, Ranking, fused
from leafwise.index.references import COLUMNS, Names, References
from leafwise.index.scorers import SCORERS
from leafwise.index.scorers.means import QUICK_FIT_PHOTOS
from leafwise.index.scorers.scenes import looks_of
from leafwise.index.scorers.scorer import Scorer
from leafwise.index.vectors import widen
from leafwise.index.verdicts import Answer, Candidate
from leafwise.index.weights import (
    BACKDROP_ODDS,
    LOCAL_ODDS,
    ByKind,
    Weights,
    is_shipped,
    kind_of,
    weights_of,
)
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import (
    FORM,
    HEADER,
    OUTLINE_SIZE,
    Description,
    Vectors,
    has_scene,
    on_paper,
)

FORMAT = 3  # of an index's arrays
SIMILAR = 8
FIT_PHOTOS = 8000  # a metric is fitted to a sample of this many,
TRIAL_PHOTOS = 4000  # or this many where the fit only tests the library
# A metric fitted to fewer photos says little about new ones, and is quickly fitted again.
FEW_PHOTOS = 64


class OutdatedIndexError(InputError):
    """An index is derived from its specimens, so one of an earlier release is fitted again."""


@dataclass(frozen=True, eq=False)
class Index:
    references: References
    scorers: Mapping[str, Scorer]
    _outline_columns: Ints  # empty for all
    _fitted: int  # how many photos the library had at the fit
    own_weights: ByKind = field(default_factory=dict)  # for a model that ships with none

    @property
    def model(self) -> Model:
        return self.references.model

    @cached_property
    def species(self) -> Ints:
        """All that it can answer with, sorted."""
        return np.union1d(self.references.species, self.references.names.species).astype(np.int64)

    @property
    def knows_scenes(self) -> bool:
        """Otherwise only a traced outline can be compared with what it knows."""
        return bool(len(self.references.names.species) or len(self.scorers["scenes"].species))

    @cached_property
    def _places(self) -> dict[str, Ints]:
        return {name: np.searchsorted(self.species, s.species) for name, s in self.scorers.items()}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Without the names, which follow the library and not the fit."""
        arrays = {name: getattr(self.references, name) for name in COLUMNS}
        arrays |= {"outline_columns": self._outline_columns, "fitted": np.array([self._fitted])}
        arrays |= {"model": np.array(self.model.version), "format": np.array(FORMAT)}
        if self.own_weights:
            arrays["weights"] = np.array(json.dumps(self.own_weights))
        for name, scorer in self.scorers.items():
            arrays |= {f"{name}.{key}": array for key, array in scorer.to_arrays().items()}
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], model: Model, matrix: Vectors
    ) -> "Index":
        if arrays.get("format") != FORMAT:
            raise OutdatedIndexError("The index was made by another release of Leafwise.")
        if (made_by := str(arrays["model"])) != model.version:
            raise InputError(f"The index is of the model {made_by}, not {model.version}.")
        columns: dict[str, Any] = {name: arrays[name] for name in COLUMNS}
        references = References(model, matrix, **columns)
        scorers = {}
        for name in model.scorers:
            own = {
                key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{name}.")
            }
            scorers[name] = SCORERS[name].from_arrays(references, own)
        fitted, weights = int(arrays["fitted"][0]), json.loads(str(arrays.get("weights", "{}")))
        return cls(references, scorers, arrays["outline_columns"], fitted, weights)

    def with_names(self, names: Names) -> "Index":
        return self._for(replace(self.references, names=names), np.empty(0, np.int64))

    def updated(self, added: References, removed: Ints) -> "Index":
        """Without the `removed` specimens, then with the `added` ones, under the same metrics."""
        old = self.references
        gone = np.concatenate([np.asarray(removed, np.int64), added.specimens.astype(np.int64)])
        kept = ~np.isin(old.specimens, gone)
        references = old.take(kept).joined(added)
        changed = np.union1d(old.species[~kept], added.species)
        if len(changed) and self._fitted < FEW_PHOTOS:
            return self.refitted(references, QUICK_FIT_PHOTOS)
        return self._for(references, changed)

    def refitted(self, references: References, most: int = FIT_PHOTOS) -> "Index":
        """The scorers fitted anew to these, with the same outline columns and weights."""
        index = fit_index(references, outline_columns=self._outline_columns, most=most)
        return replace(index, own_weights=self.own_weights)

    def _for(self, references: References, changed: Ints) -> "Index":
        scorers = {name: each.updated(references, changed) for name, each in self.scorers.items()}
        return replace(self, references=references, scorers=scorers)

    def rank(self, photo: Vectors) -> Ranking:
        opinions = [
            Opinion(
                name, self._places[name], {f"{name}.{key}": each for key, each in found.items()}
            )
            for name, scorer in self.scorers.items()
            if len(scorer.species) and (found := scorer.measure(photo))
        ]
        if not is_shipped(self.model):
            opinions = [each.standardised() for each in opinions]
        return Ranking(self.species, opinions, self.weights(kind_of(photo)))

    def weights(self, kind: str) -> dict[str, Weights]:
        return weights_of(self.model, kind, self.own_weights)

    def prior(self, local_species: Collection[int] = ()) -> Floats:
        """The log-odds of each species before any photo is seen."""
        library, names = self.references, self.references.names
        local = np.isin(
            self.species, np.append(library.species[library.local], list(local_species))
        )
        backdrop = np.isin(self.species, names.species[names.backdrop]) & ~self._has_photos
        return np.log(np.where(local, LOCAL_ODDS, np.where(backdrop, BACKDROP_ODDS, 1)))

    @cached_property
    def _has_photos(self) -> NDArray[np.bool_]:
        return np.isin(self.species, self.references.species)

    def answer(
        self,
        photos: Sequence[Description],
        top_k: int,
        *,
        genus_of: Mapping[int, str],
        local_species: Collection[int] = (),
        place: Place | None = None,
        month: int | None = None,
    ) -> Answer:
        """One answer for the photos of one plant. Photos that show no plant are passed over.

        The `place`'s counts change the ranking. The verdict rests on the photos alone, so wrong
        counts cannot make an answer confident.
        """
        if top_k < 1:
            raise InputError(f"top_k must be at least 1, not {top_k}.", "invalid_top_k")
        unembedded = not any(photo.embedded for photo in photos)
        found = [(photo, photo.vector) for photo in photos if photo.vector is not None]
        if not found:
            return verdicts.no_leaf(unembedded)
        ranked = [(*each, ranking) for each in found if (ranking := self.rank(each[1])).opinions]
        if not ranked:
            return verdicts.nothing_to_compare(unembedded, empty=not len(self.species))
        described, vectors, rankings = zip(*ranked, strict=True)
        prior = self.prior(local_species)
        by_photos = fused(rankings) + prior
        logits = by_photos + (place.log_odds(self.species, month) if place else 0)
        scores = softmax(logits)
        best = [at for at in np.argsort(-logits, kind="stable")[:top_k] if logits[at] > -np.inf]
        candidates = [self._candidate(at, float(scores[at]), vectors[0]) for at in best]
        odds = verdicts.standing(self.species, softmax(by_photos), best[0], prior, genus_of)
        return verdicts.judge(
            candidates,
            verdicts.margins(rankings, best[0], odds),
            genus_of.get(candidates[0].species),
            described,
            outline_only={each.scorer for one in rankings for each in one.opinions} == {"outlines"},
        )

    def _candidate(self, place: int, score: float, photo: Vectors) -> Candidate:
        species = int(self.species[place])
        if not self._has_photos[place]:
            return Candidate(species, score, [], "name")
        own = self.references.take(np.flatnonzero(self.references.species == species))
        nearest = np.argsort(-_nearness(own, photo), kind="stable")[:SIMILAR]
        return Candidate(species, score, own.specimens[nearest].tolist())


def _nearness(specimens: References, photo: Vectors) -> Floats:
    """For choosing reference pictures. Those of the photo's own kind come first."""
    headers, layout = specimens.read(HEADER), specimens.model.layout
    is_alike = on_paper(headers) == on_paper(photo[None])
    if has_scene(photo[None])[0] and has_scene(headers).any():
        look = looks_of(layout, photo[None], np.zeros(1, np.intp))[0][0]
        return np.asarray(looks_of(layout, specimens.matrix, specimens.rows)[0] @ look + is_alike)
    distances = np.linalg.norm(widen(specimens.read(FORM)) - photo[FORM], axis=1)
    return np.asarray(1 / (1 + distances) + is_alike)


def fit_index(
    references: References,
    *,
    outline_columns: Sequence[int] | Ints | None = None,
    most: int = FIT_PHOTOS,
) -> Index:
    """Fit to a library. `outline_columns` picks among the 170 outline features; None keeps all."""
    if len(references) and references.matrix.shape[1] != references.model.layout.size:
        raise InputError("The descriptors come from another model. Run `leafwise reindex`.")
    columns = np.unique(np.array([] if outline_columns is None else outline_columns, np.int64))
    if ((columns < 0) | (columns >= OUTLINE_SIZE)).any():
        raise InputError(f"Outline columns run from 0 to {OUTLINE_SIZE - 1}.")
    references = references.compact()
    scorers = {
        name: SCORERS[name].fit(references, columns, most) for name in references.model.scorers
    }
    return Index(references, scorers, columns, len(references))


def held_out_rankings(
    library: References,
    tests: References,
    folds: Ints,
    outline_columns: Sequence[int] | None = None,
    refine: Callable[[Index], Index] = lambda index: index,
) -> Iterator[tuple[int, Ranking]]:
    """Places among `tests`, each with its ranking by the library less the plants of its fold.

    The starter's names take no part in any figure of a library.
    """
    library = library.without_backdrop()
    for fold in np.unique(folds):
        rest = library.take(~np.isin(library.groups, tests.groups[folds == fold]))
        index = refine(fit_index(rest, outline_columns=outline_columns, most=TRIAL_PHOTOS))
        for place in np.flatnonzero(folds == fold).tolist():
            if (ranking := index.rank(np.asarray(tests.matrix[tests.rows[place]]))).opinions:
                yield place, ranking
