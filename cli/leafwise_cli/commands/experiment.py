from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from leafwise_cli.commands.evaluate import LEAF_SET, SeveralSets, group_option, train_option
from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say

Row = dict[str, Any]

_test_option = click.option("--test", type=LEAF_SET, required=True, metavar="DIR")
_model_option = click.option(
    "--model", metavar="ID", help="As for `evaluate`.", default="reul2016", show_default=True
)
_protocol_option = click.option(
    "--protocol", default="loo", show_default=True, metavar="P", help="As in `evaluate`."
)


@click.group()
def command() -> None:
    """Run the studies of Reul et al. (2016) on your own leaves."""


@command.command("classes", cls=SeveralSets)
@train_option
@_protocol_option
@group_option
@json_option
def classes(train: tuple[Path, ...], protocol: str, group: str | None, as_json: bool) -> None:
    """Each feature class alone (Table 2)."""
    from leafwise.evaluation.evaluator import open_evaluator
    from leafwise.evaluation.paper_experiments.experiments import each_class

    with progress_bar("Evaluating") as bar, open_evaluator(train, group, progress=bar) as evaluator:
        rows = each_class(evaluator, range(len(train)), protocol)
    _print(rows, as_json, "Classes", lambda row: " + ".join(row["classes"]))


@command.command("greedy", cls=SeveralSets)
@train_option
@_protocol_option
@group_option
@json_option
def build_greedily(
    train: tuple[Path, ...], protocol: str, group: str | None, as_json: bool
) -> None:
    """Build the system by adding the best class at each step (Table 3)."""
    from leafwise.evaluation.evaluator import open_evaluator
    from leafwise.evaluation.paper_experiments.experiments import greedy

    with progress_bar("Evaluating") as bar, open_evaluator(train, group, progress=bar) as evaluator:
        rows = greedy(evaluator, range(len(train)), protocol)
    _print(
        rows,
        as_json,
        "Step",
        lambda row: f"{row['step']}: + {row['classes'][-1]}{' (kept)' if row['kept'] else ''}",
    )


@command.command("leave-out", cls=SeveralSets)
@train_option
@click.option("--test", type=LEAF_SET, metavar="DIR", help="Without it, within the training sets.")
@click.option("--protocol", metavar="P", help="Without --test: as in `evaluate`.  [default: loo]")
@group_option
@json_option
def leave_classes_out(
    train: tuple[Path, ...],
    test: Path | None,
    protocol: str | None,
    group: str | None,
    as_json: bool,
) -> None:
    """Leave feature classes out, across sets (Tables 5 to 7)."""
    from leafwise.evaluation.evaluator import open_evaluator
    from leafwise.evaluation.paper_experiments.experiments import leave_out

    paths = [*train, test] if test else train
    with progress_bar("Evaluating") as bar, open_evaluator(paths, group, progress=bar) as evaluator:
        rows = leave_out(evaluator, range(len(train)), len(train) if test else None, protocol)
    _print(rows, as_json, "Without", lambda row: ", ".join(row["without"]) or "nothing")


@command.command("larger", cls=SeveralSets)
@train_option
@click.option(
    "--add", type=LEAF_SET, multiple=True, required=True, metavar="DIR", help="A further set."
)
@_test_option
@_model_option
@json_option
def larger(
    train: tuple[Path, ...], add: tuple[Path, ...], test: Path, model: str, as_json: bool
) -> None:
    """What a larger training set, with more species, costs (Table 9)."""
    _before_and_after(train, add, test, model, as_json)


@command.command("regional", cls=SeveralSets)
@train_option
@click.option(
    "--add",
    type=LEAF_SET,
    multiple=True,
    required=True,
    metavar="DIR",
    help="Leaves from the region of the test set.",
)
@_test_option
@_model_option
@json_option
def regional(
    train: tuple[Path, ...], add: tuple[Path, ...], test: Path, model: str, as_json: bool
) -> None:
    """What leaves from the test set's own region gain (Table 11)."""
    _before_and_after(train, add, test, model, as_json)


@command.command("reul2016")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="LEAFWISE_TEST_DATA",
    show_envvar=True,
    required=True,
    help="The folder of public data sets.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="docs/research/reul2016.md",
    show_default=True,
)
def reproduce(data: Path, out: Path) -> None:
    """Run every study, and write a page that sets the figures beside the paper's."""
    from leafwise.evaluation.paper_experiments.reproduction import reproduction_page
    from leafwise.evaluation.report.page import prepare_page

    prepare_page(out)
    with progress_bar("Evaluating") as bar:
        page = reproduction_page(data, bar)
    out.write_text(page, encoding="utf-8")
    say(f"Wrote {out}")


def _before_and_after(
    train: Sequence[Path], added: Sequence[Path], test: Path, model: str, as_json: bool
) -> None:
    from leafwise.evaluation.evaluator import open_evaluator
    from leafwise.evaluation.paper_experiments.experiments import add_sets

    last = len(train) + len(added)
    with (
        progress_bar("Evaluating") as bar,
        open_evaluator([*train, *added, test], progress=bar) as evaluator,
    ):
        rows = add_sets(evaluator, range(len(train)), range(len(train), last), last, model)
    if why := rows[0].get("weights_missing"):
        say(f"Ranked by outline alone. {why}")
    _print(
        rows,
        as_json,
        "Train",
        lambda row: f"{' + '.join(row['train'])} ({row['n_species']} species)",
    )


def _print(rows: list[Row], as_json: bool, heading: str, label: Callable[[Row], str]) -> None:
    from leafwise.evaluation.report.wording import percent

    if as_json:
        print_json({"rows": rows})
        return
    tops = (1, 2, 5, 10)
    print_table(
        [heading, "Tests", *(f"Top {top}" for top in tops)],
        (
            (
                label(row),
                row["n"],
                *(percent(row[f"top{top}"], row["standard_error"][f"top{top}"]) for top in tops),
            )
            for row in rows
        ),
    )
