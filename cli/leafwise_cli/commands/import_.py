"""`leafwise import`."""

from pathlib import Path

import click

from leafwise_cli.install import region_option, run_job
from leafwise_cli.output import json_option
from leafwise_cli.replies import print_document, print_list, say_index
from leafwise_db.library import leaf_sets, regions


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--set", "name", help="The set's name; one that exists is added to. Default: PATH's.")
@region_option
@click.option("--credit", default="", help="Whom to credit for the set.")
@click.option("--licence", "--license", default="", help="Such as 'CC BY 4.0'.")
@click.option("--dry-run", is_flag=True, help="Only list new and near-miss species names.")
@json_option
def command(
    path: Path,
    name: str | None,
    region: str | None,
    credit: str,
    licence: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add leaves from a folder per species, a manifest, or a ZIP or tar of either."""
    path = path.resolve()
    order = leaf_sets.ImportOrder(name or path.stem, credit, licence, dry_run, str(path))
    report = run_job(
        "Importing",
        lambda tx: leaf_sets.queue_import(tx, order, regions.resolve(tx, region)),
        name=order.name,
        region=region,
    )
    say_index(report.get("index"))
    if as_json:
        print_document(report)
        return
    if report["skipped"]:
        print_list(report["skipped"], "file reason", title="Skipped")
    if report["near_misses"]:
        print_list(report["near_misses"], "name similar", title="New names that may be misspelt")
    if dry_run:
        print_list([{"name": each} for each in report["new_species"]], "name", title="New species")
    done = f"Would import {report['would_import']}" if dry_run else f"Imported {report['imported']}"
    click.echo(
        f"{done} leaves, with {len(report['new_species'])} new species; "
        f"skipped {len(report['skipped'])} files."
    )
