"""Running a protocol: which photos are tested against which, and how each test ends."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from leafwise.arrays import Ints, Mask, Progress
from leafwise.computing.splits import group_members
from leafwise.errors import InputError
from leafwise.evaluation.protocols import Protocol, divide
from leafwise.evaluation.rankers import Guess, Ranker
from leafwise.leafsets.labelled_photos import LabelledPhotos

_PROGRESS_EVERY = 16


class Outcome(NamedTuple):
    row: int
    truth: int  # a taxon
    known: bool  # the taxon is in training
    given: int | None = None  # None: the photo failed
    place: int | None = None  # of the truth in the ranking, from 1
    nearest: int | None = None
    probability: float | None = None
    verdict: str | None = None


@dataclass
class Run:
    seed: int | None
    n_train: float
    outcomes: list[Outcome] = field(default_factory=list)


class Trials:
    """Tests of one model. `taxa` gives the taxon that is scored, for each species."""

    def __init__(
        self, labelled: LabelledPhotos, ranker: Ranker, taxa: Ints, progress: Progress | None = None
    ) -> None:
        self.labelled, self.ranker, self.taxa, self.progress = labelled, ranker, taxa, progress
        self.truths = taxa[labelled.species]
        self.usable = np.ones(len(labelled.photos), dtype=bool)
        self.usable[list(ranker.failures)] = False
        self.duplicates: dict[int, int] = {}  # a dropped row, and the row that it repeats
        self.trained_species: set[int] = set()
        self.notes: list[str] = []

    def across(self, train: Ints, test: Ints) -> list[Run]:
        train = self._without_copies(train)
        test = self._without_copies(test, of=train)
        if not test.size:
            raise InputError(
                "Every test photo is an exact copy of a training photo. To evaluate within one "
                "set, give a protocol in place of the test set.",
                "too_few_photos",
            )
        if shared := np.isin(self.labelled.groups[test], self.labelled.groups[train]).sum():
            self.notes.append(
                f"{shared} test photos share a group with training photos. "
                "If they show the same plants, the figures are too high."
            )
        return self._run([(None, [(train, test)])])

    def within(self, rows: Ints, protocol: Protocol, seeds: int) -> list[Run]:
        rows = self._without_copies(rows)
        if protocol.kind == "loo":
            return self._leave_one_out(rows)
        species, groups = self.labelled.species[rows], self.labelled.groups[rows]
        if protocol.kind == "split":
            counts = np.unique(species, return_counts=True)[1]
            if short := (counts < sum(protocol.numbers)).sum():
                self.notes.append(
                    f"{short} of {len(counts)} species have fewer than {sum(protocol.numbers)} "
                    "distinct photos. They fill training first, and are tested on what is left."
                )
        return self._run(
            [
                (seed, [(rows[a], rows[b]) for a, b in divide(protocol, species, groups, seed)])
                for seed in range(1, seeds + 1)
            ]
        )

    def _without_copies(self, rows: Ints, of: Ints | None = None) -> Ints:
        """Drop exact copies: of a row in `of` if that is given, or else of an earlier row."""
        photos = self.labelled.photos
        originals = [int(row) for row in (rows if of is None else of) if self.usable[row]]
        first = {photos[row].digest: row for row in reversed(originals)}
        copies = {int(row): first.get(photos[row].digest, int(row)) for row in rows}
        self.duplicates |= {row: original for row, original in copies.items() if row != original}
        return np.array([row for row, original in copies.items() if row == original], np.intp)

    def _run(self, plans: Sequence[tuple[int | None, list[tuple[Ints, Ints]]]]) -> list[Run]:
        total = sum(len(test) for _, splits in plans for _, test in splits)
        done = itertools.count(1)
        runs = []
        for seed, splits in plans:
            run = Run(seed, float(np.mean([self.usable[train].sum() for train, _ in splits])))
            for train, test in splits:
                known = np.isin(self.truths, self.truths[train])
                fit, asked = self._trainable(train), test[self.usable[test]]
                guesses = self.ranker.rank(fit, asked) if asked.size else iter(())
                for outcome in self._outcomes(test, guesses, known):
                    run.outcomes.append(outcome)
                    self._advance(next(done), total)
            runs.append(run)
        return runs

    def _leave_one_out(self, rows: Ints) -> list[Run]:
        fit = self._trainable(rows)
        if len(set(self.labelled.groups[fit])) < 2:
            raise InputError(
                "Leave-one-out needs at least two usable photos that are not of one group.",
                "too_few_photos",
            )
        known = np.zeros(len(self.truths), dtype=bool)
        for members in group_members(self.truths[rows]):
            known[rows[members]] = len(set(self.labelled.groups[rows[members]])) > 1
        run = Run(None, len(fit) - len(fit) / len(set(self.labelled.groups[fit])))
        for outcome in self._outcomes(rows, self.ranker.leave_one_out(fit), known):
            run.outcomes.append(outcome)
            self._advance(len(run.outcomes), len(rows))
        return [run]

    def _trainable(self, rows: Ints) -> Ints:
        if not self.usable[rows].any():
            file, reason = self.labelled.photos[rows[0]].file, self.ranker.failures[int(rows[0])]
            raise InputError(f"No training photo can be used. {file}: {reason}", "too_few_photos")
        rows = rows[self.usable[rows]]
        self.trained_species.update(self.labelled.species[rows].tolist())
        return rows

    def _outcomes(self, test: Ints, guesses: Iterator[Guess], known: Mask) -> Iterator[Outcome]:
        for row in test[~self.usable[test]]:
            yield Outcome(int(row), int(self.truths[row]), bool(known[row]))
        for guess in guesses:
            truth, taxa = int(self.truths[guess.row]), self.taxa[guess.species]
            outcome = Outcome(guess.row, truth, bool(known[guess.row]), verdict=guess.verdict)
            if taxa.size:
                hits = np.flatnonzero(taxa == truth)
                shares = guess.probabilities
                outcome = outcome._replace(
                    given=int(taxa[0]),
                    place=len(set(taxa[: hits[0]].tolist())) + 1 if hits.size else None,
                    nearest=guess.nearest,
                    probability=None if shares is None else float(shares[taxa == taxa[0]].sum()),
                )
            yield outcome

    def _advance(self, done: int, total: int) -> None:
        if self.progress and (done % _PROGRESS_EVERY == 1 or done == total):
            self.progress(done, total)
