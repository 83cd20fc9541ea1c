"""`leafwise trees`."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from pydantic import ValidationError

from leafwise.errors import InputError
from leafwise.photo_check import Check
from leafwise.registers.columns import FIELDS, IGNORED, OTHER
from leafwise.registers.layers import with_parts
from leafwise.registers.records import Answers
from leafwise.registers.writing import MEDIA_TYPES
from leafwise_api.schemas.tree_files import RegisterReport, RowRemark, TreeExportQuery
from leafwise_api.schemas.trees import Tree, TreeFilter, TreeQuery
from leafwise_cli import output
from leafwise_cli.install import default_region_option, learn_names, open_state, operator
from leafwise_cli.output import json_option, say
from leafwise_cli.table_options import accept_option, column_option
from leafwise_db.library import regions
from leafwise_db.observations import sensitive
from leafwise_db.operations import tree_files as operations
from leafwise_db.paging import Window
from leafwise_db.state import State
from leafwise_db.trees import records, search

Query = TypeVar("Query", bound=TreeFilter)

_PAGE = 1000
_TABLE_ROWS = 100
_REASONS_SHOWN = 20
_LISTED = "tree_id scientific_name girth_cm state last_visit photo_check"


@click.group()
def command() -> None:
    """Import, list and export a register of trees."""


@command.command("import", epilog=f"The fields: {', '.join(FIELDS)}.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@default_region_option
@click.option("--crs", metavar="EPSG:N", help="The coordinate system. Default: the file's own.")
@column_option
@click.option("--layer", metavar="NAME", help="Of a GeoPackage or a ZIP that has several.")
@accept_option
@click.option(
    "--overwrite", is_flag=True, help="Let the file win over newer visits and corrections."
)
@click.option("--dry-run", is_flag=True, help="Only report what it would change.")
@json_option
def import_(
    file: Path,
    region: str | None,
    crs: str | None,
    columns: list[list[str]],
    layer: str | None,
    accept: tuple[str, ...],
    overwrite: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import CSV, XLSX, GeoJSON, a GeoPackage or a Shapefile. Trees are updated by number.

    A column's unit or order is a part of its field, as in --column diameter_in=dbh.
    It returns once the species answer by name.
    """
    answers = Answers(columns, crs, layer, accept)
    with closing(open_state()) as state:
        outcome = operations.import_register(
            state,
            operator(),
            with_parts(file),
            region,
            answers,
            dry_run=dry_run,
            overwrite=overwrite,
        )
    report = RegisterReport.of(outcome, dry_run=dry_run)
    if report.job is not None and (error := learn_names(report.job).error):
        report.notes.append(error["detail"])
    if as_json:
        output.print_json(report)
    else:
        click.echo("\n".join(_report_lines(report)))


def _report_lines(report: RegisterReport) -> Iterator[str]:
    for each in report.columns:
        if each.field not in (OTHER, IGNORED):
            yield f"{each.field:>14}  from  {each.heading}"
    for field, title in ((OTHER, "Kept as they are"), (IGNORED, "Not read")):
        if headings := [each.heading for each in report.columns if each.field == field]:
            yield f"{title}: {', '.join(headings)}."
    if report.bbox:
        west, south, east, north = report.bbox
        yield (
            f"The trees stand at latitudes {south:.4f} to {north:.4f} and longitudes {west:.4f} to "
            f"{east:.4f}.{f' The file is in {report.crs}.' if report.crs else ''}"
        )
    yield from report.notes
    if report.new_species:
        yield f"New species: {', '.join(report.new_species)}."
    yield from _remark_lines("Changes", report.changes, report.change_count)
    yield from _remark_lines("Warnings", report.warnings, report.warning_count)
    title = "Newer visits and corrections were kept; --overwrite lets the file win"
    yield from _remark_lines(title, report.conflicts, report.conflict_count)
    yield from _remark_lines("Skipped", report.skipped, report.skipped_count)
    yield (
        f"In {', '.join(report.regions)}: "
        f"{report.created:,} created, {report.updated:,} updated, {report.unchanged:,} unchanged, "
        f"{report.skipped_count:,} skipped.{' Nothing was changed.' if report.dry_run else ''}"
    )


def _remark_lines(title: str, remarks: Sequence[RowRemark], count: int) -> Iterator[str]:
    by_reason = defaultdict(list)
    for each in remarks:
        by_reason[each.reason].append(each)
    if remarks:
        yield f"{title}:"
    for reason, (first, *more) in islice(by_reason.items(), _REASONS_SHOWN):
        count -= 1 + len(more)
        tree = f", tree {first.tree_id}" if first.tree_id else ""
        yield f"  Line {first.line}{tree}{f', and {len(more):,} more' if more else ''}: {reason}"
    if count:
        yield f"  And {count:,} more."


def filter_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--lang", help="Of the common names. Default: en."),
        click.option("--state", type=click.Choice(get_args(records.TreeState))),
        click.option("--not-visited-since", metavar="DATE", help="Such as 2026-05-17."),
        click.option("--photo-check", type=click.Choice(get_args(Check))),
        click.option("--species", metavar="NAME", help="A species, a cultivar or a genus."),
        click.option("--tree-id", metavar="NUMBER"),
        click.option("--bbox", metavar="W,S,E,N", help="In degrees."),
        click.option("--region", metavar="SLUG", help="Default: all regions."),
    ):
        function = option(function)
    return function


def _parsed(model: type[Query], options: dict[str, Any]) -> Query:
    try:
        return model.model_validate({k: value for k, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        option = str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"--{option}: {fault['msg'].removeprefix('Value error, ')}.") from error


def _wanted(state: State, query: TreeFilter) -> search.Filter:
    with state.read() as tx:
        return query.wanted(regions.visible(tx, operator(), query.region))


def _trees(state: State, query: TreeQuery) -> Iterator[Tree]:
    wanted, cursor = _wanted(state, query), None
    while True:
        with state.read() as tx:
            window = Window(cursor=cursor, limit=_PAGE)
            page = search.listing(tx, operator(), wanted, window, query.position)
            context = (query.lang, sensitive.Lists(tx), query.position)
            found = [Tree.of(tx, operator(), each, *context) for each in page.rows]
        yield from found
        if (cursor := page.next_cursor) is None:
            return


@command.command("list")
@filter_options
@click.option("--near", metavar="LAT,LON", help="The nearest first.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), help=f"Default: {_TABLE_ROWS}; all as JSON."
)
@json_option
def list_(limit: int | None, as_json: bool, **options: Any) -> None:
    """List trees. As JSON, each has all its fields and its exact place."""
    query = _parsed(TreeQuery, options)
    with closing(open_state()) as state:
        trees = _trees(state, query)
        if as_json:
            output.print_each(islice(trees, limit))
            return
        rows = [each.model_dump() for each in islice(trees, limit or _TABLE_ROWS)]
        fields = f"{_LISTED} distance_m" if query.near else _LISTED
        plain = [{k: f"{v:.7g}" if type(v) is float else v for k, v in r.items()} for r in rows]
        output.print_list(list(plain), fields)
        if next(trees, None):
            say("There are more. Raise --limit, or export them.")


@command.command()
@click.option("--format", type=click.Choice(list(MEDIA_TYPES)), help="Default: by the suffix.")
@click.option("--out", required=True, type=click.Path(dir_okay=False, allow_dash=True))
@filter_options
@click.option("--exact", is_flag=True, help="Give the places of sensitive trees too.")
@json_option
def export(out: str, as_json: bool, **options: Any) -> None:
    """Export trees, with the photo check and the columns kept from their files."""
    suffix, chosen = Path(out).suffix.lower(), options["format"]
    meant = {".json": "geojson", **{f".{name}": name for name in MEDIA_TYPES}}.get(suffix)
    if chosen and meant not in (None, chosen):
        raise click.UsageError(f"A file that ends in {suffix} cannot hold --format {chosen}.")
    if suffix and not (chosen or meant):
        raise click.UsageError("End --out with .csv, .geojson or .gpkg, or give --format.")
    if as_json and out == "-":
        raise click.UsageError("With --json, give --out a file.")
    query = _parsed(TreeExportQuery, options | {"format": chosen or meant})
    with closing(open_state()) as state:
        wanted = _wanted(state, query)
        found = operations.export(
            state, operator(), wanted, query.format, query.region, query.lang, exact=query.exact
        )
        if out == "-":
            sys.stdout.buffer.writelines(found.encode(query.format))
        else:
            output.write_whole(Path(out), found.encode(query.format))
    say(f"Exported {found.trees:,} trees.")
    if found.withheld:
        say(f"Of those, {found.withheld:,} are sensitive and have no place. --exact gives it.")
    if as_json:
        output.print_json({"trees": found.trees, "withheld": found.withheld, "file": out})
