"""Adding photos to the library: `leafwise import` from files, and `gather` from iNaturalist."""

from pathlib import Path

import click

from leafwise.sources.inaturalist.photo_search import DEFAULT_PER_SPECIES
from leafwise.sources.inaturalist.places import DEFAULT_RADIUS_KM
from leafwise.sources.inaturalist.species import DEFAULT_MAX_SPECIES
from leafwise.sources.licences import parse_licences
from leafwise.sources.url_rows import DEFAULT_CAP
from leafwise_cli.install import reading, run_job
from leafwise_cli.output import json_option, print_json, print_list, say, say_index
from leafwise_cli.table_options import accept_option, column_option
from leafwise_db.library import gatherings, leaf_sets, regions
from leafwise_db.operations import leaf_sets as operations
from leafwise_db.schema.tables import Document

licences_option = click.option(
    "--licences",
    "--licenses",
    metavar="LIST",
    help="To take photos under. Others, such as CC-BY-NC, add to the default CC0,CC-BY,CC-BY-SA; "
    "a list with any of those three stands alone.",
)

_TABLES = {
    "skipped": ("Skipped", "file reason"),
    "left_out": ("Rows left out", "rows reason"),
    "several_leaves": ("Photos with several leaves", "file leaves"),
    "mapped_names": ("Names filed under another", "name species by"),
    "near_misses": ("New names that may be misspelt", "name similar"),
}


def _say_notes(report: Document) -> None:
    for note in report["notes"]:
        say(note)
    say_index(report.get("index"))
    if count := report.get("suspects"):
        say(f"The library contradicts {count} of the new photos. See: leafwise specimens audit")


def _print_findings(report: Document) -> None:
    for key, (title, fields) in _TABLES.items():
        if report.get(key):
            print_list(report[key], fields, title=title)


def _require_photos(report: Document) -> None:
    if not (report["imported"] or report.get("would_import") or report["already_there"]):
        reasons = [each["reason"] for each in report.get("left_out") or report["skipped"]]
        cause = reasons[0] if reasons else "No photo was found."
        raise click.ClickException(f"Nothing could be imported. {cause}")


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--set", "name", help="The set to make or add to. Default: an export's own, or PATH's."
)
@click.option("--region", metavar="SLUG", help="Default: an export's own, or the global library.")
@click.option("--credit", default="", help="Whom to credit for the set.")
@click.option("--licence", "--license", default="", help="Such as 'CC BY 4.0'.")
@click.option("--species-column", metavar="HEADER", help="Where a manifest names the species.")
@column_option
@accept_option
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
def import_(
    path: Path,
    name: str | None,
    region: str | None,
    credit: str,
    licence: str,
    species_column: str | None,
    columns: list[list[str]],
    accept: tuple[str, ...],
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
        is_named=bool(name),
        credit=credit,
        licence=licence,
        dry_run=dry_run,
        path=str(path),
        species_column=species_column,
        columns=columns,
        accept=accept,
        follows_export=region is None,
        each_leaf=each_leaf,
        fetch=fetch,
        licences=parse_licences(licences),
        per_species=per_species or DEFAULT_CAP,
    )
    report = run_job("Checking" if dry_run else "Importing", operations.start_import, order, region)
    _say_notes(report)
    if as_json:
        print_json(report)
    else:
        _print_imported(report, dry_run)
    _require_photos(report)


def _print_imported(report: Document, dry_run: bool) -> None:
    _print_findings(report)
    if dry_run:
        print_list([{"name": each} for each in report["new_species"]], "name", title="New species")
    done = f"Would import {report['would_import']}" if dry_run else f"Imported {report['imported']}"
    rows = sum(each["rows"] for each in report["left_out"])
    click.echo(
        f"{done} leaves, with {len(report['new_species'])} new species; "
        f"skipped {len(report['skipped'])} files." + (f" Left out {rows:,} rows." if rows else "")
    )


def _position(text: str | None) -> tuple[float, float] | tuple[None, None]:
    if text is None:
        return None, None
    try:
        lat, lon = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("Give it as LAT,LON: 48.14,11.58.", param_hint="--near") from None
    return lat, lon


@click.command()
@click.option("--region", required=True, metavar="SLUG", help="Created if it is new.")
@click.option("--near", metavar="LAT,LON", help="Default: the region's area.")
@click.option(
    "--radius",
    type=float,
    metavar="KM",
    help=f"Around --near. Default: {DEFAULT_RADIUS_KM:g}.",
)
@click.option("--place", metavar="NAME", help="A place as iNaturalist names it, or its number.")
@click.option(
    "--species",
    "species_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A checklist or a tree inventory, in place of the commonest trees and shrubs.",
)
@click.option("--species-column", metavar="HEADER", help="Where that file names the species.")
@click.option("--taxa", metavar="LIST", multiple=True, help="Genera or families to look within.")
@click.option(
    "--max-species",
    type=click.IntRange(1, gatherings.MAX_SPECIES),
    metavar="N",
    help=f"That get photos, trees first. Default: {DEFAULT_MAX_SPECIES}, or all of --species.",
)
@click.option(
    "--per-species",
    type=click.IntRange(1, gatherings.MAX_PER_SPECIES),
    default=DEFAULT_PER_SPECIES,
    metavar="N",
    show_default=True,
)
@licences_option
@click.option("--dry-run", is_flag=True, help="Only list the species, photos, size and time.")
@json_option
def gather(
    region: str,
    near: str | None,
    radius: float | None,
    place: str | None,
    species_file: Path | None,
    species_column: str | None,
    taxa: tuple[str, ...],
    max_species: int | None,
    per_species: int,
    licences: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Give a region a library of its trees, from iNaturalist's licensed photos."""
    lat, lon = _position(near)
    names, notes = (
        gatherings.read_species(species_file, species_column) if species_file else ({}, [])
    )
    order = gatherings.GatherOrder(
        region,
        lat,
        lon,
        radius,
        place,
        species=list(names),
        trees=names,
        taxa=gatherings.split_names(",".join(taxa)),
        max_species=max_species,
        per_species=per_species,
        licences=parse_licences(licences),
        dry_run=dry_run,
        notes=notes,
    )
    report = run_job("Gathering", operations.gather, order)
    _say_notes(report)
    if as_json:
        print_json(report)
    else:
        _print_gathered(report, dry_run)
    if not report.get("by_name"):
        _require_photos(report)
    with reading() as tx:
        default = regions.default(tx)
    if not dry_run and default.slug != region.lower():
        say(
            f"Photos that name no region and lie in none still go to {default.name}. "
            f"To change that: leafwise regions default {region}"
        )


def _print_gathered(report: Document, dry_run: bool) -> None:
    print_list(report["by_species"], "name common_name photos", title=report["place"])
    _print_findings(report)
    if dry_run:
        click.echo(
            f"Would gather up to {report['photos']:,} photos of {report['species']} species: "
            f"about {report['requests']:,} requests, {report['megabytes']:,g} MB and "
            f"{report['minutes']} min."
        )
    else:
        click.echo(
            f"Gathered {report['imported']:,} photos; skipped {len(report['skipped'])}. "
            f"The region has photos of {report['species']} of these species."
        )
    if count := report["by_name"]:
        answer = "would answer" if dry_run else "answer"
        click.echo(f"Species with no photo, which {answer} by their names: {count:,}.")
