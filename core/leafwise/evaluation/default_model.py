"""The service's own recogniser, under evaluation."""

from collections.abc import Iterator

import numpy as np

from leafwise.arrays import Ints
from leafwise.evaluation.descriptions import Library
from leafwise.evaluation.rankers import Guess
from leafwise.index.fitted import Index, fit_index
from leafwise.splits import folds, group_members

LEAVE_ONE_OUT_FITS = 10


class DefaultRanker:
    def __init__(self, library: Library, depth: int) -> None:
        self.library, self.depth, self.failures = library, depth, library.failures
        self.genus_of = dict(enumerate(library.pool.genus_names))

    def rank(self, train: Ints, test: Ints) -> Iterator[Guess]:
        index = fit_index(self.library.references(train))
        return (self._guess(index, row) for row in test.tolist())

    def leave_one_out(self, rows: Ints) -> Iterator[Guess]:
        """Search all other groups, under a metric and calibration fitted on nine tenths of them.

        A fit for every leaf would take hours, and one fit on all would have seen the test leaf.
        The last tenth joins without a refit, as new leaves do in the service.
        """
        pool, nothing = self.library.pool, rows[:0]
        fits = min(LEAVE_ONE_OUT_FITS, len(set(pool.groups[rows])))
        for fitted, held in folds(pool.species[rows], pool.groups[rows], fits, seed=1):
            index = fit_index(self.library.references(rows[fitted]))
            index = index.updated(self.library.references(rows[held]), nothing)
            for members in group_members(pool.groups[rows[held]]):
                group = rows[held][members]
                without = index.updated(self.library.references(nothing), group)
                yield from (self._guess(without, row) for row in group.tolist())

    def details(self) -> dict[str, object]:
        why = self.library.why_no_weights
        return {"weights_used": why is None, "weights_missing": why}

    def _guess(self, index: Index, row: int) -> Guess:
        answer = index.answer([self.library.queries[row]], self.depth, genus_of=self.genus_of)
        similar = answer.candidates[0].similar if answer.candidates else []
        return Guess(
            row,
            species=np.array([candidate.species for candidate in answer.candidates], np.intp),
            nearest=similar[0] if similar else None,
            probabilities=np.array([candidate.score for candidate in answer.candidates]),
            verdict=answer.verdict,
        )
