"""The page that sets our figures beside those of Reul et al. (2016). Every number is measured."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from string import Template

from leafwise.arrays import Progress
from leafwise.errors import InputError
from leafwise.evaluation.evaluator import Evaluator, open_evaluator
from leafwise.evaluation.paper_experiments import experiments, published
from leafwise.evaluation.report.scores import TOPS, Report

FLAVIA, SWEDISH, UCI, KEW = "flavia-grey", "swedish", "uci-leaf", "kew-silhouettes"
LAB, FIELD, REGIONAL = "leafsnap-lab", "leafsnap-field", "leafsnap-regional"
SETS = (FLAVIA, SWEDISH, UCI, KEW, LAB, FIELD, REGIONAL)
CLEAR_POINTS = 0.5  # a smaller change in top-1 is called no effect

_SUSPECTS = {"colour": "Colour", "bp": "Binary patterns"}
UNPUBLISHED = (
    (SWEDISH, "split:25:50", "reul2016"),
    (FLAVIA, "split:40:10", "reul2016"),
    (KEW, "half", "reul2016"),
    (UCI, "half", "reul2016"),
)


def reproduction_page(data: Path, progress: Progress | None = None) -> str:
    if absent := [name for name in SETS if not (data / name).exists()]:
        raise InputError(
            f"{data} lacks {', '.join(absent)}. docs/research/reul2016.md lists the sets.",
            "leaf_set_not_found",
        )
    with open_evaluator([data / name for name in SETS], progress=progress) as evaluator:
        sections = {
            "sizes": _sizes(evaluator),
            "within": _within(evaluator),
            "alone": _alone(evaluator),
            "greedy": _greedy(evaluator),
            "left_out": _left_out(evaluator),
            **_suspects(evaluator),
            "top_x": _top_x(evaluator),
        }
    source = resources.files(__package__).joinpath("reproduction.md").read_text(encoding="utf-8")
    return Template(source).substitute(sections)


def finding(name: str, within: Sequence[float], across: Sequence[float]) -> str:
    """Say in words what a class does, from the points of top-1 that it adds in each trial."""

    def effect(gains: Sequence[float]) -> str:
        helps = sum(gain >= CLEAR_POINTS for gain in gains)
        harms = sum(gain <= -CLEAR_POINTS for gain in gains)
        span = f"{min(gains):+.1f} to {max(gains):+.1f} points"
        if helps and harms:
            return f"**mixed** (better in {helps} of {len(gains)}, worse in {harms}; {span})"
        if not helps and not harms:
            return f"**no clear effect** ({span})"
        return f"**{'help' if helps else 'harm'}** (in {helps or harms} of {len(gains)}; {span})"

    sentence = f"- {name}: within a set, {effect(within)}; across sets, {effect(across)}."
    return textwrap.fill(sentence, 100, subsequent_indent="  ")


def _sets(*names: str) -> list[int]:
    return [SETS.index(name) for name in names]


def _figure(row: Report, top: int = 1) -> str:
    error = row["standard_error"][f"top{top}"]
    return f"{100 * row[f'top{top}']:.2f}" + ("" if error is None else f" ± {100 * error:.2f}")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        shown = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join(shown)} |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def _sizes(evaluator: Evaluator) -> str:
    labelled, (_, failures) = evaluator.labelled, evaluator.features
    rows = []
    for index, name in enumerate(SETS):
        own = labelled.rows_of([index]).tolist()
        copies = len(own) - len({labelled.photos[row].digest for row in own})
        failed = sum(row in failures for row in own)
        rows.append((f"`{name}`", len(set(labelled.species[own])), len(own), copies, failed))
    return _table(["Set", "Species", "Photos", "Exact duplicates", "No leaf found"], rows)


def _within(evaluator: Evaluator) -> str:
    rows = []
    for trial in (*published.WITHIN, *UNPUBLISHED):
        name, protocol, model = trial
        ours = _figure(evaluator.evaluate(_sets(name), protocol=protocol, model=model))
        rows.append((*(f"`{part}`" for part in trial), ours, published.WITHIN.get(trial, "–")))
    return _table(["Set", "Protocol", "Model", "Ours", "Paper"], rows)


def _alone(evaluator: Evaluator) -> str:
    ours = [experiments.each_class(evaluator, _sets(name)) for name in (FLAVIA, SWEDISH, UCI)]
    rows = [
        (kind, *map(_figure, trials), *theirs)
        for (kind, theirs), *trials in zip(published.ALONE.items(), *ours, strict=True)
    ]
    return _table(
        ["Class", f"`{FLAVIA}`", f"`{SWEDISH}`", f"`{UCI}`", "Paper: Flavia", "Paper: MEW"], rows
    )


def _greedy(evaluator: Evaluator) -> str:
    ours = [
        [
            f"{row['classes'][-1]} {_figure(row)}"
            for row in experiments.greedy(evaluator, _sets(name))
            if row["kept"]
        ]
        for name in (FLAVIA, SWEDISH)
    ]
    rows = [
        (step, *cells, *(f"{kind} {rate:.2f}" for kind, rate in theirs))
        for step, (theirs, *cells) in enumerate(zip(published.GREEDY, *ours, strict=True), start=1)
    ]
    return _table(["Step", f"`{FLAVIA}`", f"`{SWEDISH}`", "Paper: Flavia", "Paper: MEW"], rows)


def _left_out(evaluator: Evaluator) -> str:
    ours = [
        experiments.leave_out(evaluator, _sets(train), SETS.index(FIELD))
        for train in (LAB, REGIONAL)
    ]
    rows = [
        (", ".join(without) or "nothing", *map(_figure, trials), *published.LEFT_OUT[without])
        for without, *trials in zip(experiments.LEFT_OUT, *ours, strict=True)
    ]
    header = ["lab → field", "regional → field", "Paper: MEW → Paper", "Paper: Paper → Tree"]
    return _table(["Without", *header], rows)


def _suspects(evaluator: Evaluator) -> dict[str, str]:
    """What colour and binary patterns each add to the four other classes, and both together."""
    within = [(name, None) for name in (SWEDISH, FLAVIA, UCI, FIELD)]
    across = [(LAB, FIELD), (FIELD, LAB)]
    left_out = (("colour", "bp"), ("bp",), ("colour",), ())
    rows, gains = [], []
    for train, test in (*within, *across):
        tested = None if test is None else SETS.index(test)
        trials = experiments.leave_out(evaluator, _sets(train), tested, left_out=left_out)
        base, *others = (100 * trial["top1"] for trial in trials)
        gains.append([other - base for other in others])
        label = f"within `{train}`" if test is None else f"`{train}` → `{test}`"
        rows.append((label, base, *(f"{gain:+.2f}" for gain in gains[-1])))
    findings = [
        finding(name, added[: len(within)], added[len(within) :])
        for name, added in zip(_SUSPECTS.values(), zip(*gains, strict=True), strict=False)
    ]
    header = ["Trial", "Without both", "+ colour", "+ binary patterns", "+ both"]
    return {"findings": "\n".join(findings), "suspects": _table(header, rows)}


def _top_x(evaluator: Evaluator) -> str:
    field = SETS.index(FIELD)
    lab, larger = experiments.add_sets(evaluator, _sets(LAB), _sets(FLAVIA, UCI, KEW), field)
    _, regional = experiments.add_sets(evaluator, _sets(LAB), _sets(REGIONAL), field)

    def ours(label: str, row: Report) -> tuple[object, ...]:
        return (label, row["n_species"], *(_figure(row, top) for top in TOPS))

    def theirs(label: str, species: int, rates: Mapping[int, float]) -> tuple[object, ...]:
        return (f"Paper: {label}", species, *(rates.get(top, "–") for top in TOPS))

    rows = [
        ours("lab → field", lab),
        theirs("MEW → Paper", 153, published.MEW_TO_PAPER),
        ours("lab + Flavia + UCI + Kew → field", larger),
        theirs("AC → Paper", 430, published.COMBINED_TO_PAPER),
        ours("lab + regional → field", regional),
        theirs("AC → EvalPaper", 430, published.COMBINED_TO_EVALUATION),
        theirs("AC + Paper → EvalPaper", 430, published.WITH_REGIONAL_TO_EVALUATION),
    ]
    return _table(["Train → test", "Species", *(f"Top {top}" for top in TOPS)], rows)
