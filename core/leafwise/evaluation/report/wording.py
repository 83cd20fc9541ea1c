"""A report in words, for the terminal and the page alike."""

from leafwise.evaluation.report.scores import Report

_PROTOCOLS = {
    "loo": "leave-one-out",
    "half": "half of each species to train",
    "split": "{} to train and {} to test for each species",
    "cv": "{}-fold cross-validation",
}


def percent(rate: float | None, error: float | None = None, digits: int = 1) -> str:
    if rate is None:
        return "–"
    return f"{100 * rate:.{digits}f}%" + ("" if error is None else f" ± {100 * error:.{digits}f}")


def title(report: Report) -> str:
    sets = " + ".join(report["train"])
    if report["test"] is not None:
        return f"{report['model']}: {sets} → {report['test']}"
    kind, *numbers = report["protocol"].split(":")
    return f"{report['model']}: {sets}, {_PROTOCOLS[kind].format(*numbers)}"


def summary(report: Report) -> list[str]:
    """What was counted, and whatever a reader must know before trusting the figures."""
    runs = len(report["runs"])
    lines = [
        f"{_photos(report['n'])} scored by {report['rank']} against {report['n_train']:,}"
        + (f"; mean and standard error of seeds 1–{runs}." if runs > 1 else ".")
    ]
    counts = {
        "n_unknown": f"left out, since their {report['rank']} is not in training",
        "n_failed": "failed and counted as misses",
        "n_duplicates": "dropped as exact duplicates",
    }
    lines += [f"{_photos(report[key])} {words}." for key, words in counts.items() if report[key]]
    if report.get("weights_missing"):
        lines.append(f"Ranked by outline alone. {report['weights_missing']}")
    elif report.get("weights_used"):
        lines.append("Ranked by outline and appearance.")
    for fit in report.get("svm", ()):
        lines.append(f"γ = {fit['gamma']:.3g}, C = {fit['C']:g} in {fit['fits']} of the fits.")
    if "calibration_error" in report:
        lines.append(f"Calibration error: {report['calibration_error']:.3f}.")
    return [*lines, *report["notes"]]


def _photos(count: int) -> str:
    return f"{count:,} photo{'' if count == 1 else 's'}"
