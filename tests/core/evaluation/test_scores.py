"""The arithmetic of a report, on answers that are given."""

from pathlib import Path

import numpy as np
import pytest

from leafwise.evaluation.rankers import Guess
from leafwise.evaluation.report.scores import calibration_error, score
from leafwise.evaluation.trials import Outcome, Run, Trials
from leafwise.leafsets.labelled_photos import LabelledPhoto, LabelledPhotos

NAMES = ["Acer mono", "Acer rubrum", "Betula nigra", "Tilia cordata"]


class Scripted:
    def __init__(self, guesses):
        self.guesses, self.failures = guesses, {}

    def rank(self, train, test):
        return iter(self.guesses)


def trials_of(tested, guesses, rank="species"):
    labels = NAMES + tested
    photos = [LabelledPhoto(str(row), Path(), name, 0, str(row)) for row, name in enumerate(labels)]
    pool = LabelledPhotos(photos, ["set"])
    taxa, names = pool.taxa(rank)
    return Trials(pool, Scripted(guesses), taxa), names


def report_of(tested, guesses, rank="species"):
    trials, names = trials_of(tested, guesses, rank)
    return score(trials, trials.across(np.arange(4), 4 + np.arange(len(tested))), names)


def guess(row, species, verdict):
    return Guess(row, np.array(species), 0, np.array([0.5, 0.3, 0.15, 0.05]), verdict)


TESTED = ["Acer rubrum", "Acer rubrum", "Betula nigra", "Tilia cordata"]
GUESSES = [
    guess(4, [1, 0, 2, 3], "confident"),
    guess(5, [0, 1, 2, 3], "confident"),
    guess(6, [0, 1, 2, 3], "uncertain"),
    guess(7, [0, 1, 2, 3], "uncertain"),
]


def test_top_x_confusions_and_verdicts():
    report = report_of(TESTED, GUESSES)
    assert [report[f"top{top}"] for top in (1, 2, 3, 5, 7, 10)] == [0.25, 0.5, 0.75, 1, 1, 1]
    assert report["by_species"][0] == {"species": "Acer rubrum", "n": 2, "top1": 0.5, "top5": 1}
    assert report["confused"][0] == {"true": "Acer rubrum", "given": "Acer mono", "count": 1}
    assert [mistake["place"] for mistake in report["mistakes"]] == [4, 3, 2]
    assert report["verdicts"]["confident"] == {"share": 0.5, "accuracy": 0.5}
    assert report["verdicts"]["no_leaf"] == {"share": 0, "accuracy": None}
    assert report["calibration_error"] == pytest.approx(0.25)


def test_genera_are_counted_once_in_a_ranking():
    report = report_of(TESTED, GUESSES, "genus")
    assert [report[f"top{top}"] for top in (1, 2, 3)] == [0.5, 0.75, 1]
    assert report["calibration_error"] == pytest.approx(0.8 - 0.5)


def test_overconfidence_and_underconfidence_do_not_cancel():
    outcomes = [Outcome(0, 0, True, 0, 1, probability=0.2), Outcome(1, 0, True, 1, 2, None, 0.8)]
    assert calibration_error(outcomes) == pytest.approx(0.8)


def test_runs_give_a_mean_and_its_standard_error():
    right, wrong = Outcome(0, 0, True, 0, 1), Outcome(1, 1, True, 0, 2)
    runs = [Run(1, 4, [right, right]), Run(2, 4, [right, wrong]), Run(3, 4, [wrong, wrong])]
    trials, names = trials_of([], [])
    report = score(trials, runs, names)
    assert (report["n"], report["top1"]) == (2, 0.5)
    assert report["standard_error"]["top1"] == pytest.approx(0.5 / 3**0.5)
