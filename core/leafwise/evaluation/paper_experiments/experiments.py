"""The studies of Reul et al. (2016), on any leaf sets. Each gives one row for each trial."""

from collections.abc import Sequence

from leafwise.evaluation.evaluator import Evaluator
from leafwise.evaluation.report.scores import TOPS, Report
from leafwise.features import CLASSES

FULL = "reul2016-full"
FIGURES = ("n", *(f"top{top}" for top in TOPS), "standard_error", "n_unknown", "n_failed")

# Table 5 is the first row, Table 6 the next three, and Table 7 the rest.
_SUSPECTS = ("colour", "bp")
LEFT_OUT = (
    (),
    ("colour",),
    ("bp",),
    _SUSPECTS,
    *((*_SUSPECTS, kind) for kind in CLASSES if kind not in _SUSPECTS),
)


def figures(report: Report) -> Report:
    return {key: report[key] for key in FIGURES}


def each_class(evaluator: Evaluator, train: Sequence[int], protocol: str = "loo") -> list[Report]:
    """Table 2: each feature class alone, then all six."""
    choices = [*([kind] for kind in CLASSES), list(CLASSES)]
    return [_trial(evaluator, train, None, protocol, classes) for classes in choices]


def greedy(evaluator: Evaluator, train: Sequence[int], protocol: str = "loo") -> list[Report]:
    """Table 3: at each step, try every class that is left and keep the one that adds most."""
    chosen: list[str] = []
    rows: list[Report] = []
    for step in range(1, len(CLASSES) + 1):
        left = [kind for kind in CLASSES if kind not in chosen]
        tried = [_trial(evaluator, train, None, protocol, [*chosen, kind]) for kind in left]
        best = max(tried, key=lambda row: row["top1"])
        rows += [{"step": step, "kept": row is best, **row} for row in tried]
        chosen = best["classes"]
    return rows


def leave_out(
    evaluator: Evaluator,
    train: Sequence[int],
    test: int | None = None,
    protocol: str | None = None,
    left_out: Sequence[Sequence[str]] = LEFT_OUT,
) -> list[Report]:
    """Tables 5 to 7: the full system, less the classes suspected of harm."""
    rows = []
    for without in left_out:
        classes = [kind for kind in CLASSES if kind not in without]
        rows.append({"without": list(without), **_trial(evaluator, train, test, protocol, classes)})
    return rows


def add_sets(
    evaluator: Evaluator,
    train: Sequence[int],
    added: Sequence[int],
    test: int,
    model: str = "reul2016",
) -> list[Report]:
    """Tables 9 and 11: one test set, before and after more leaves join the training."""
    rows = []
    for sets in (train, [*train, *added]):
        report = evaluator.evaluate(sets, test, model=model)
        sizes = {key: report[key] for key in ("train", "n_train", "n_species")}
        weights = {key: value for key, value in report.items() if key.startswith("weights")}
        rows.append(sizes | figures(report) | weights)
    return rows


def _trial(
    evaluator: Evaluator,
    train: Sequence[int],
    test: int | None,
    protocol: str | None,
    classes: list[str],
) -> Report:
    report = evaluator.evaluate(train, test, protocol=protocol, model=FULL, classes=classes)
    return {"classes": classes, **figures(report)}
