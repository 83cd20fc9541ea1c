"""From the outcome of each test to the figures of a report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from leafwise.errors import InputError
from leafwise.evaluation.trials import Outcome, Run, Trials

TOPS = (1, 2, 3, 5, 7, 10)  # Table 8
VERDICTS = ("confident", "uncertain", "unknown_species", "no_leaf")
CALIBRATION_BINS = 10
MISTAKES = 12

Report = dict[str, Any]


def score(trials: Trials, runs: Sequence[Run], names: Sequence[str]) -> Report:
    """The report's figures. Its counts are means over the runs, and its lists cover all runs."""
    scored = [[outcome for outcome in run.outcomes if outcome.known] for run in runs]
    if not all(scored):
        example = names[runs[scored.index([])].outcomes[0].truth]
        raise InputError(
            f"Nothing can be scored: no test photo's taxon (such as {example!r}) is in training. "
            "Check that the names agree, and that a species has more than one leaf or plant.",
            "nothing_to_score",
        )
    rates = [_top_rates(outcomes) for outcomes in scored]
    every = [outcome for outcomes in scored for outcome in outcomes]
    unknown = [outcome for run in runs for outcome in run.outcomes if not outcome.known]
    files = [photo.file for photo in trials.labelled.photos]
    report: Report = {
        "n": round(len(every) / len(runs)),
        **{top: float(np.mean([rate[top] for rate in rates])) for top in rates[0]},
        "standard_error": {top: _standard_error([rate[top] for rate in rates]) for top in rates[0]},
        "n_unknown": round(len(unknown) / len(runs)),
        "n_failed": round(sum(outcome.given is None for outcome in every) / len(runs)),
        "n_duplicates": len(trials.duplicates),
        "n_train": round(float(np.mean([run.n_train for run in runs]))),
        "n_species": len(trials.trained_species),
    }
    if any(outcome.verdict for outcome in every):
        report |= {"calibration_error": calibration_error(every), "verdicts": _verdicts(every)}
    return report | {
        "runs": [
            {"seed": run.seed, "n": len(outcomes), **rate}
            for run, outcomes, rate in zip(runs, scored, rates, strict=True)
        ],
        "by_species": _by_taxon(every, names),
        "confused": _confused(every, names),
        "mistakes": _mistakes(every, names, files),
        "unknown_species": sorted({names[outcome.truth] for outcome in unknown}),
        "duplicates": [
            {"file": files[row], "same_as": files[first]}
            for row, first in trials.duplicates.items()
        ],
        "notes": trials.notes,
    }


def calibration_error(outcomes: Sequence[Outcome]) -> float:
    """The mean gap between the first score and being right, over ten bins of equal width."""
    stated = np.array([outcome.probability or 0.0 for outcome in outcomes])
    right = np.array([outcome.place == 1 for outcome in outcomes])
    bins = np.minimum((stated * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, stated - right)).sum() / len(outcomes))


def _rate(outcomes: Sequence[Outcome], top: int) -> float:
    return sum(one.place is not None and one.place <= top for one in outcomes) / len(outcomes)


def _top_rates(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {f"top{top}": _rate(outcomes, top) for top in TOPS}


def _standard_error(rates: Sequence[float]) -> float | None:
    return float(np.std(rates, ddof=1) / len(rates) ** 0.5) if len(rates) > 1 else None


def _verdicts(outcomes: Sequence[Outcome]) -> Report:
    report = {}
    for verdict in VERDICTS:
        given = [outcome for outcome in outcomes if (outcome.verdict or "no_leaf") == verdict]
        accuracy = _rate(given, 1) if given else None
        report[verdict] = {"share": len(given) / len(outcomes), "accuracy": accuracy}
    return report


def _by_taxon(outcomes: Sequence[Outcome], names: Sequence[str]) -> list[Report]:
    by_taxon = defaultdict(list)
    for outcome in outcomes:
        by_taxon[outcome.truth].append(outcome)
    return [
        {"species": names[taxon], "n": len(own), "top1": _rate(own, 1), "top5": _rate(own, 5)}
        for taxon, own in sorted(by_taxon.items())
    ]


def _confused(outcomes: Sequence[Outcome], names: Sequence[str]) -> list[Report]:
    pairs = Counter(
        (names[one.truth], names[one.given])
        for one in outcomes
        if one.given is not None and one.place != 1
    )
    ordered = sorted(pairs.items(), key=lambda pair: (-pair[1], pair[0]))
    return [{"true": true, "given": given, "count": count} for (true, given), count in ordered]


def _mistakes(
    outcomes: Sequence[Outcome], names: Sequence[str], files: Sequence[str]
) -> list[Report]:
    """The photos whose taxon was ranked lowest; among equals, the surest wrong answers.

    Each taxon is shown twice at most, so that one hard species cannot fill the list.
    """
    wrong = (one for one in outcomes if one.place != 1)
    worst: dict[int, Report] = {}
    shown: Counter[int] = Counter()
    for one in sorted(wrong, key=lambda one: (-(one.place or np.inf), -(one.probability or 0))):
        if one.given is not None and one.row not in worst and shown[one.truth] < 2:
            shown[one.truth] += 1
            worst[one.row] = {
                "file": files[one.row],
                "true": names[one.truth],
                "given": names[one.given],
                "place": one.place,
                "nearest": None if one.nearest is None else files[one.nearest],
            }
    return list(worst.values())[:MISTAKES]
