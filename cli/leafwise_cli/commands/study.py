"""`leafwise study`: which features tell the classes of a table apart."""

import functools
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

import click

from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from leafwise.study.datasets.table import Table
    from leafwise.study.selectors import Selector
    from leafwise.study.trees.tree import Tree

Handler = Callable[..., None]

METHODS = click.Choice(["cfs", "wrapper", "tree", "infogain", "correlation"])
LEARNERS = {"nb": "NB", "mlp": "MLP", "knn": "KNN", "c45": "C4.5"}
EXISTING = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
POSITIVE = click.IntRange(min=1)


def _options(*options: Callable[[Handler], Handler]) -> Callable[[Handler], Handler]:
    return lambda handler: functools.reduce(lambda f, option: option(f), options[::-1], handler)


tree_options = _options(
    click.option(
        "--confidence",
        type=click.FloatRange(0, 0.5, min_open=True),
        default=0.25,
        help="Lower prunes harder.",
    ),
    click.option("--min-leaf", type=POSITIVE, default=2, help="Least cases in two branches."),
    click.option("--unpruned", is_flag=True, help="Do not prune."),
)
selection_options = _options(
    click.option("--top", type=POSITIVE, help="How many to keep, for a method that ranks."),
    click.option(
        "--locally-predictive/--no-locally-predictive", default=True, help="The last step of cfs."
    ),
    click.option(
        "--by",
        type=click.Choice(["feature", "class"]),
        default="feature",
        help="What the wrapper adds at a time. A feature's class is its name up to a dot.",
    ),
    click.option(
        "--learner",
        type=click.Choice(list(LEARNERS)),
        default="knn",
        help="What the wrapper cross-validates.",
    ),
)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, help="Of the splits.")


def reads_table(handler: Handler) -> Handler:
    """Turn the arguments that name and describe the input into the handler's first, a table."""

    @click.argument("path", metavar="[TABLE]", type=EXISTING, required=False)
    @click.option("--library", is_flag=True, help="Study the live library instead of TABLE.")
    @click.option("--region", metavar="SLUG", help="The library as this region sees it.")
    @click.option("--class", "target", metavar="COLUMN", help="The column to predict.")
    @click.option("--ignore", metavar="COLUMN", multiple=True, help="A column to leave out.")
    @click.option("--nominal", metavar="COLUMN", multiple=True, help="Its numbers are only codes.")
    @click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark.")
    @click.option("--group", metavar="COLUMN", help="Of a manifest: marks shots of one leaf.")
    @functools.wraps(handler)
    def wrapper(path: Path | None, library: bool, region: str | None, **options: Any) -> None:
        if (path is not None) == (library or region is not None):
            raise click.UsageError("Give either TABLE, or --library with an optional --region.")
        ignore = options.pop("ignore")
        of_files = [options.pop(name) for name in ("target", "nominal", "decimal", "group")]
        if path is None and any(of_files):
            raise click.UsageError("--class, --nominal, --decimal and --group describe a TABLE.")
        handler(_library(region, ignore) if path is None else _read(path), **options)

    return wrapper


def _read(path: Path, *, grouped: bool = True) -> "Table":
    from leafwise.study.datasets.reading import holds_photos, read_table

    given = click.get_current_context().params
    with ExitStack() as stack:
        table = read_table(
            path,
            target=given["target"],
            ignore=given["ignore"],
            nominal=given["nominal"],
            decimal={"point": ".", "comma": ","}.get(given["decimal"]),
            group=given["group"] if grouped else None,
            progress=stack.enter_context(progress_bar("Photos")) if holds_photos(path) else None,
        )
    for note in table.notes:
        say(note)
    return table


def _library(region: str | None, ignore: tuple[str, ...]) -> "Table":
    from leafwise.study.datasets.reading import without
    from leafwise.study.datasets.table import Table
    from leafwise_db.library import regions
    from leafwise_worker.jobs.study import library_table
    from leafwise_worker.runtime.startup import open_install

    with closing(open_install()) as context:
        with context.state.read() as tx:
            region_id = regions.resolve(tx, region)
        leaves = library_table(context, region_id)
    if leaves.left_out:
        say(f"Photos left out, since they have no traced outline: {leaves.left_out:,}.")
    table = Table.of_numbers(leaves.values, leaves.names, leaves.species, leaves.groups)
    return without(table, ignore)


def _tree(table: "Table", confidence: float, min_leaf: int, unpruned: bool) -> "Tree":
    from leafwise.study.trees.c45 import build_tree

    pruning = None if unpruned else confidence
    return build_tree(
        table.values, table.labels, table.levels, confidence=pruning, min_leaf=min_leaf
    )


def _selector(
    table: "Table", method: str, top: int | None, locally_predictive: bool, by: str, learner: str
) -> "Selector":
    from leafwise.study import classifiers, selectors
    from leafwise.study.datasets.table import feature_class

    if top is not None and method in ("cfs", "wrapper"):
        raise click.UsageError(f"{method} finds its own number of features: leave out --top.")
    if by == "class" and method != "wrapper":
        raise click.UsageError("Only the wrapper selects by class.")
    if method == "cfs":
        return selectors.CFSSelector(locally_predictive=locally_predictive)
    if method == "tree":
        return selectors.TreeSelector(k=top)
    if method == "wrapper":
        owners = [feature_class(name) for name in table.names] if by == "class" else None
        return selectors.WrapperSelector(classifiers.LEARNERS[learner](), feature_classes=owners)
    return selectors.RankingSelector(by=method, k=top)


@click.group(context_settings={"show_default": True})
def command() -> None:
    """Find out which features matter, with decision trees.

    TABLE is an ARFF, CSV, TSV or XLSX file, or a folder or archive of leaf photos.
    """


@command.command()
@reads_table
@tree_options
@click.option("--rules", "as_rules", is_flag=True, help="List the rules, best first.")
@click.option("--svg", type=NEW_FILE, help="Draw the rule network into this file.")
@click.option("--svg-rules", type=POSITIVE, default=25, help="How many rules to draw.")
@json_option
def tree(
    table: "Table", as_rules: bool, svg: Path | None, svg_rules: int, as_json: bool, **growth: Any
) -> None:
    """Build a C4.5 tree, and read its rules."""
    from leafwise.study.trees.rule_network import network_svg
    from leafwise.study.trees.rules import describe_rule, extract_rules, tree_text, unused_features

    built = _tree(table, **growth)
    rules, root = extract_rules(built), built.nodes[0]
    unused = unused_features(rules, table.names)
    if svg:
        svg.write_text(network_svg(rules, table, svg_rules), encoding="utf-8")
    if as_json:
        print_json(
            {
                "leaves": built.leaves,
                "size": built.size,
                "root": table.names[root.feature] if root.children else None,
                "rules": [describe_rule(rule, table) for rule in rules],
                "unused": unused,
            }
        )
        return
    if as_rules:
        rows = (
            (r.text(table), f"{r.covered:.1f}", f"{r.confidence:.1%}", f"{r.j_measure:.4f}")
            for r in sorted(rules, key=lambda rule: -rule.rank)
        )
        print_table(["Rule", "Cases", "Confidence", "J-measure"], rows)
    else:
        click.echo(tree_text(built, table) + "\n")
    click.echo(f"Leaves: {built.leaves}. Size: {built.size}. Features in no rule: {len(unused)}.")


@command.command()
@reads_table
@tree_options
@json_option
def importance(table: "Table", as_json: bool, **growth: Any) -> None:
    """Rank the features by the rules that use them (Eq. 4)."""
    from leafwise.study.trees.rules import extract_rules, ranked_features, unused_features

    rules = extract_rules(_tree(table, **growth))
    features, unused = ranked_features(rules, table.names), unused_features(rules, table.names)
    if as_json:
        print_json({"features": features, "unused": unused})
        return
    used = features[: len(features) - len(unused)]
    print_table(["Feature", "Importance"], ((f["name"], f"{f['importance']:.1f}") for f in used))
    if unused:
        click.echo(f"In no rule: {', '.join(unused)}")


@command.command()
@reads_table
@click.option("--method", type=METHODS, default="cfs", help="How to select.")
@selection_options
@json_option
def select(table: "Table", method: str, as_json: bool, **selection: Any) -> None:
    """Select features with a filter, a wrapper or the tree."""
    from leafwise.study.liu2017 import comparison

    columns = comparison.select(table, _selector(table, method, **selection)).tolist()
    # A subset has no order of its own; a ranking has.
    selected = [table.names[c] for c in (sorted(columns) if method == "cfs" else columns)]
    if as_json:
        print_json({"selected": selected})
        return
    for name in selected:
        click.echo(name)
    say(f"Selected {len(selected)} of {len(table.names)} features.")


@command.command()
@reads_table
@click.option("--select", "method", type=METHODS, help="Also score after this selection.")
@selection_options
@click.option("--repeats", type=POSITIVE, default=10, help="How many 70:30 splits.")
@seed_option
@json_option
def compare(
    table: "Table", method: str | None, repeats: int, seed: int, as_json: bool, **selection: Any
) -> None:
    """Score naive Bayes, MLP, KNN and C4.5 on random 70:30 splits."""
    from leafwise.study.liu2017 import comparison

    selector = _selector(table, method, **selection) if method else None
    with progress_bar("Splits") as progress:
        result = comparison.compare(table, selector, repeats=repeats, seed=seed, progress=progress)
    if as_json:
        after = {"after_selection": result.after, "n_selected": result.selected} if method else {}
        print_json({**result.before, **after})
        return
    rows = [(f"all {len(table.names)}", result.before)]
    if result.after:
        rows.append((f"{result.selected:.1f} by {method}", result.after))
    print_table(
        ["Features", *LEARNERS.values()],
        ([label, *(f"{scores[name]:.1%}" for name in LEARNERS)] for label, scores in rows),
    )


@command.command()
@reads_table
@click.option("--test", type=EXISTING, help="Test on this table, not on the other 30%.")
@click.option(
    "--learner",
    "learners",
    type=click.Choice(list(LEARNERS)),
    multiple=True,
    default=["knn", "nb"],
    help="What to score the subsets with.",
)
@click.option("--repeats", type=click.IntRange(min=2), default=10, help="How many 70:30 splits.")
@seed_option
@json_option
def experiment(table: "Table", test: Path | None, as_json: bool, **options: Any) -> None:
    """Set selection by Eq. 4 against CFS, information gain and chance."""
    from leafwise.study.liu2017.experiment import RIVALS, selection_experiment

    other = _read(test, grouped=False) if test else None
    with progress_bar("Splits") as progress:
        report = selection_experiment(table, other, progress=progress, **options)
    if as_json:
        print_json(report)
        return
    rows = (
        [
            LEARNERS[result["learner"]],
            f"{result['size']:.1f}",
            *(f"{result['accuracy'][method]:.1%}" for method in ("all", "tree")),
            *("{mean:+.1%} ± {margin:.1%}".format(**result["lead"][rival]) for rival in RIVALS),
        ]
        for result in report["results"]
    )
    print_table(["Learner", "Kept", "All", "Eq. 4", *(f"over {rival}" for rival in RIVALS)], rows)


@command.command()
@reads_table
@click.option("--out", type=NEW_FILE, help="The file to write; by default, standard output.")
@click.option("--format", "form", type=click.Choice(["arff", "csv"]), help="By default, --out's.")
def export(table: "Table", out: Path | None, form: str | None) -> None:
    """Write the features as ARFF or CSV."""
    from leafwise.study.datasets.writing import FORMATS, export_table

    form = form or (out.suffix.lower().lstrip(".") if out else "csv")
    if form not in FORMATS:
        raise click.UsageError("End --out with .arff or .csv, or give --format.")
    source = click.get_current_context().params["path"]
    if out and source and out.exists() and out.samefile(source):
        raise click.UsageError("--out is the table itself. Name another file.")
    export_table(out or cast(TextIO, click.open_file("-", "w", encoding="utf-8")), table, form)
    say(f"Wrote {len(table.labels):,} rows of {len(table.names):,} features.")
