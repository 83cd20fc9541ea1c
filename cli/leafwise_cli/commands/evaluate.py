from pathlib import Path
from typing import Any

import click

from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say

LEAF_SET = click.Path(exists=True, path_type=Path)
SHOWN = 10  # rows of each list; --json and --html hold them all

train_option = click.option(
    "--train",
    type=LEAF_SET,
    multiple=True,
    required=True,
    metavar="DIR",
    help="A folder per species, a manifest or an archive. Repeat to combine sets.",
)
model_option = click.option(
    "--model",
    default="default",
    metavar="ID",
    help="One of `leafwise models list`, a folder, OWNER/NAME on the hub, or reul2016, "
    "reul2016-full or reul2016-svm.  [default: that of LEAFWISE_MODEL]",
)
group_option = click.option(
    "--group",
    metavar="COLUMN",
    help="The manifest column whose photos stay on one side of a split.  [default: plant_id]",
)


class SeveralSets(click.Command):
    """Reads `--train A B` as `--train A --train B`, so that a shell pattern works."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            further = spelled[-2:-1] == ["--train"] and not word.startswith("-")
            spelled += ["--train", word] if further else [word]
        return super().parse_args(ctx, spelled)


@click.command(cls=SeveralSets)
@train_option
@click.option("--test", type=LEAF_SET, metavar="DIR", help="A fixed test set.")
@click.option(
    "--protocol",
    metavar="P",
    help="Without --test: loo, half, split:TRAIN:TEST or cv:K.  [default: loo]",
)
@model_option
@click.option("--rank", type=click.Choice(["species", "genus"]), default="species")
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    metavar="N",
    help="Run a random protocol with seeds 1 to N.",
)
@group_option
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="NAME",
    help="Give a reul2016 model these feature classes in place of its own. Repeatable.",
)
@click.option("--method", default="auto", show_default=True, help="A reul2016 model's segmenter.")
@click.option("--grid-search", is_flag=True, help="Choose the SVM's γ and C on the training side.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a self-contained page, with the worst mistakes as pictures.",
)
@json_option
def command(
    train: tuple[Path, ...],
    test: Path | None,
    protocol: str | None,
    model: str,
    rank: str,
    seeds: int,
    group: str | None,
    classes: tuple[str, ...],
    method: str,
    grid_search: bool,
    html: Path | None,
    as_json: bool,
) -> None:
    """Measure accuracy within a leaf set, or from some sets to another."""
    from leafwise.evaluation import evaluate

    with progress_bar("Evaluating") as progress:
        report = evaluate(
            train,
            test,
            protocol=protocol,
            model=model,
            rank=rank,
            seeds=seeds,
            group=group,
            classes=classes or None,
            method=method,
            grid_search=grid_search,
            html=html,
            progress=progress,
        )
    if as_json:
        print_json(report)
        if report.get("weights_missing"):
            say(f"Ranked by outline alone. {report['weights_missing']}")
    else:
        _print_report(report)
    _say_unused(report["failed"] + report["skipped"])
    if html:
        say(f"Wrote {html}")


def _print_report(report: dict[str, Any]) -> None:
    from leafwise.evaluation.report.wording import percent, summary, title

    click.echo("\n".join([title(report), *summary(report)]))
    print_table(
        ["Among the first", "Right"],
        (
            (top.removeprefix("top"), percent(report[top], error, 2))
            for top, error in report["standard_error"].items()
        ),
    )
    if "verdicts" in report:
        verdicts = report["verdicts"].items()
        print_table(
            ["Verdict", "Share", "Right"],
            ((name, percent(one["share"]), percent(one["accuracy"])) for name, one in verdicts),
        )
    hardest = sorted(report["by_species"], key=lambda row: (row["top1"], row["top5"]))[:SHOWN]
    print_table(
        [f"Hardest {report['rank']}", "Tests", "Top 1", "Top 5"],
        ((row["species"], row["n"], percent(row["top1"]), percent(row["top5"])) for row in hardest),
    )
    if pairs := report["confused"][:SHOWN]:
        print_table(
            ["Most confused", "Taken for", "Times"],
            ((pair["true"], pair["given"], pair["count"]) for pair in pairs),
        )


def _say_unused(files: list[dict[str, str]]) -> None:
    for one in files[:SHOWN]:
        say(f"{one['file']}: {one['reason']}")
    if len(files) > SHOWN:
        say(f"{len(files) - SHOWN} more files failed or were skipped; --json lists them.")
