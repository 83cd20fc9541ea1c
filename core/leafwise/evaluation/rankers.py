"""What an evaluation asks of a model, and how the paper's models answer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.computing.splits import group_members, small_classes_allowed
from leafwise.evaluation.paper_features import columns_of
from leafwise.evaluation.reul2016.estimators import SVM_MODEL, paper_model, search_svm
from leafwise.evaluation.reul2016.neighbours import NearestLeaf
from leafwise.leafsets.labelled_photos import LabelledPhotos

_ROWS_AT_ONCE = 128  # an SVM holds a number for each pair of species, for each row


@dataclass(frozen=True)
class Guess:
    """A model's answer for one row of the labelled photos."""

    row: int
    species: Ints  # best first
    nearest: int | None = None  # the row of a training leaf of the first species
    probabilities: Floats | None = None
    verdict: str | None = None


class Ranker(Protocol):
    """Rows in `failures` are never passed to the methods."""

    @property
    def failures(self) -> Mapping[int, str]: ...

    def rank(self, train: Ints, test: Ints) -> Iterator[Guess]: ...

    def leave_one_out(self, rows: Ints) -> Iterator[Guess]:
        """Rank each row against the rows of all other groups."""

    def details(self) -> dict[str, object]:
        """What a report should say about the model, once it has ranked."""


@dataclass
class NearestRanker:
    """Species in the order of their nearest leaf."""

    labelled: LabelledPhotos
    values: Floats
    failures: Mapping[int, str]
    classes: Sequence[str]

    def rank(self, train: Ints, test: Ints) -> Iterator[Guess]:
        model = self._fit(train)
        return _guesses(model, model.search(self._values(test)), train, test)

    def leave_one_out(self, rows: Ints) -> Iterator[Guess]:
        model = self._fit(rows)
        return _guesses(model, model.search_left_out(self.labelled.groups[rows]), rows, rows)

    def details(self) -> dict[str, object]:
        return {"classes": list(self.classes)}

    def _values(self, rows: Ints) -> Floats:
        return self.values[rows[:, None], columns_of(self.classes)]

    def _fit(self, rows: Ints) -> NearestLeaf:
        with small_classes_allowed():
            return NearestLeaf().fit(self._values(rows), self.labelled.species[rows])


def _guesses(
    model: NearestLeaf, found: Iterator[tuple[Floats, Ints]], train: Ints, test: Ints
) -> Iterator[Guess]:
    answers = (answer for part in found for answer in zip(*part, strict=True))
    for row, (distances, nearest) in zip(test, answers, strict=True):
        order = distances.argsort(kind="stable")[: np.isfinite(distances).sum()]
        yield Guess(int(row), model.classes_[order], int(train[nearest]))


@dataclass
class SvmRanker(NearestRanker):
    """Species in the order of their one-against-one votes."""

    grid_search: bool = False
    settings: Counter[tuple[float, float]] = field(default_factory=Counter)  # fits by γ and C

    def rank(self, train: Ints, test: Ints) -> Iterator[Guess]:
        values, species = self.values[train], self.labelled.species[train]
        if len(set(species)) < 2:
            yield from super().rank(train, test)
            return
        with small_classes_allowed():
            if self.grid_search:
                search = search_svm(
                    values, species, self.labelled.groups[train], classes=self.classes
                )
                model = search.best_estimator_
            else:
                model = paper_model(SVM_MODEL, self.classes).fit(values, species)
        self.settings[model[-1].gamma, model[-1].C] += 1
        for start in range(0, len(test), _ROWS_AT_ONCE):
            rows = test[start : start + _ROWS_AT_ONCE]
            scores = model.decision_function(self.values[rows])
            if scores.ndim == 1:
                scores = np.stack([-scores, scores], axis=1)
            for row, order in zip(rows, np.argsort(-scores, kind="stable"), strict=True):
                yield Guess(int(row), model.classes_[order])

    def leave_one_out(self, rows: Ints) -> Iterator[Guess]:
        for members in group_members(self.labelled.groups[rows]):
            yield from self.rank(np.delete(rows, members), rows[members])

    def details(self) -> dict[str, object]:
        used = self.settings.most_common()
        fits = [{"gamma": gamma, "C": cost, "fits": count} for (gamma, cost), count in used]
        return {**super().details(), "svm": fits}
