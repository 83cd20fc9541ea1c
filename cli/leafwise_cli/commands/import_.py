"""`leafwise import`."""

from pathlib import Path

import click

from leafwise.sources.licences import parse_licences
from leafwise.sources.url_rows import DEFAULT_CAP
from leafwise_cli.import_reports import licences_option, print_findings, require_photos, say_notes
from leafwise_cli.install import run_job
from leafwise_cli.output import json_option
from leafwise_cli.replies import print_document, print_list
from leafwise_db.library import leaf_sets
from leafwise_db.operations import leaf_sets as operations
from leafwise_db.schema.tables import Document


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--set", "name", help="The set's name; one that exists is added to. Default: PATH's.")
@click.option("--region", metavar="SLUG", help="Default: an export's own, or the global library.")
@click.option("--credit", default="", help="Whom to credit for the set.")
@click.option("--licence", "--license", default="", help="Such as 'CC BY 4.0'.")
@click.option("--species-column", metavar="HEADER", help="Where a manifest names the species.")
@click.option("--each-leaf", is_flag=True, help="Make a specimen of each leaf of a photo.")
@click.option("--fetch", is_flag=True, help="Download the photos that a table names by URL.")
@licences_option
@click.option(
    "--per-species",
    type=click.IntRange(1),
    metavar="N",
    help=f"The most photos to fetch of a species. Default: {DEFAULT_CAP}.",
)
@click.option("--dry-run", is_flag=True, help="Check every photo and name, and import nothing.")
@json_option
def command(
    path: Path,
    name: str | None,
    region: str | None,
    credit: str,
    licence: str,
    species_column: str | None,
    each_leaf: bool,
    fetch: bool,
    licences: str | None,
    per_species: int | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add leaves from a folder per species, a manifest, or a ZIP or tar of either.

    With --fetch also from a Darwin Core Archive, an iNaturalist export or a manifest of URLs.
    """
    if (licences or per_species) and not fetch:
        raise click.UsageError("--licences and --per-species choose what to download. Add --fetch.")
    path = path.resolve()
    order = leaf_sets.ImportOrder(
        name or path.stem,
        credit=credit,
        licence=licence,
        dry_run=dry_run,
        path=str(path),
        species_column=species_column,
        follows_export=region is None,
        each_leaf=each_leaf,
        fetch=fetch,
        licences=parse_licences(licences),
        per_species=per_species or DEFAULT_CAP,
    )
    report = run_job("Checking" if dry_run else "Importing", operations.start_import, order, region)
    say_notes(report)
    if as_json:
        print_document(report)
    else:
        _print(report, dry_run)
    require_photos(report)


def _print(report: Document, dry_run: bool) -> None:
    print_findings(report)
    if dry_run:
        print_list([{"name": each} for each in report["new_species"]], "name", title="New species")
    done = f"Would import {report['would_import']}" if dry_run else f"Imported {report['imported']}"
    rows = sum(each["rows"] for each in report["left_out"])
    click.echo(
        f"{done} leaves, with {len(report['new_species'])} new species; "
        f"skipped {len(report['skipped'])} files." + (f" Left out {rows:,} rows." if rows else "")
    )
