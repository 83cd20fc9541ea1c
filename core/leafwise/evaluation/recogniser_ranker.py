"""The service's own recogniser, under evaluation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leafwise.arrays import Ints
from leafwise.computing.splits import folds, group_members
from leafwise.described import DescribedPhotos
from leafwise.evaluation.rankers import Guess
from leafwise.recogniser import Recogniser

LEAVE_ONE_OUT_FITS = 10


class RecogniserRanker:
    def __init__(self, library: DescribedPhotos, depth: int) -> None:
        self.library, self.depth, self.failures = library, depth, library.failures

    def rank(self, train: Ints, test: Ints) -> Iterator[Guess]:
        return self._guesses(Recogniser.of(self.library, train), test)

    def leave_one_out(self, rows: Ints) -> Iterator[Guess]:
        """Search all other groups, under a metric and calibration fitted on nine tenths of them.

        A fit for every leaf would take hours, and one fit on all would have seen the test leaf.
        The last tenth joins without a refit, as new leaves do in the service.
        """
        library, photos, nothing = self.library, self.library.photos, rows[:0]
        library.queries(rows)  # on all cores; the groups below then find them in the cache
        fits = min(LEAVE_ONE_OUT_FITS, len(set(photos.groups[rows])))
        for fitted, held in folds(photos.species[rows], photos.groups[rows], fits, seed=1):
            recogniser = Recogniser.of(library, rows[fitted])
            index = recogniser.index.updated(library.references(rows[held]), nothing)
            index = index.with_names(library.references(rows).names)
            for members in group_members(photos.groups[rows[held]]):
                group = rows[held][members]
                without = index.updated(library.references(nothing), group)
                yield from self._guesses(replace(recogniser, index=without), group)

    def details(self) -> dict[str, object]:
        why = self.library.why_no_weights
        return {
            "model_version": self.library.model.version,
            "weights_used": why is None,
            "weights_missing": why,
        }

    def _guesses(self, recogniser: Recogniser, rows: Ints) -> Iterator[Guess]:
        photos = self.library.queries(rows, guess=not recogniser.index.knows_scenes)
        for row, photo in zip(rows.tolist(), photos, strict=True):
            answer = recogniser.answer([photo], self.depth)
            similar = answer.candidates[0].similar if answer.candidates else []
            yield Guess(
                row,
                species=np.array([candidate.species for candidate in answer.candidates], np.intp),
                nearest=similar[0] if similar else None,
                probabilities=np.array([candidate.score for candidate in answer.candidates]),
                verdict=answer.verdict,
            )
