"""`leafwise gather`."""

from pathlib import Path

import click

from leafwise.sources.inaturalist.photo_search import DEFAULT_PER_SPECIES
from leafwise.sources.inaturalist.places import DEFAULT_RADIUS_KM
from leafwise.sources.inaturalist.species import DEFAULT_MAX_SPECIES
from leafwise.sources.licences import parse_licences
from leafwise_cli.import_reports import licences_option, print_findings, require_photos, say_notes
from leafwise_cli.install import run_job
from leafwise_cli.output import json_option
from leafwise_cli.replies import print_document, print_list
from leafwise_db.library import gatherings
from leafwise_db.operations import leaf_sets as operations
from leafwise_db.schema.tables import Document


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
    help=f"Default: {DEFAULT_MAX_SPECIES}, or all of --species.",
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
def command(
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
        gatherings.read_species(species_file, species_column) if species_file else ([], [])
    )
    order = gatherings.GatherOrder(
        region,
        lat,
        lon,
        radius,
        place,
        species=names,
        taxa=gatherings.split_names(",".join(taxa)),
        max_species=max_species,
        per_species=per_species,
        licences=parse_licences(licences),
        dry_run=dry_run,
        notes=notes,
    )
    report = run_job("Gathering", operations.gather, order)
    say_notes(report)
    if as_json:
        print_document(report)
    else:
        _print(report, dry_run)
    require_photos(report)


def _print(report: Document, dry_run: bool) -> None:
    print_list(report["by_species"], "name common_name photos", title=report["place"])
    print_findings(report)
    if dry_run:
        click.echo(
            f"Would gather up to {report['photos']:,} photos of {report['species']} species: "
            f"about {report['megabytes']:g} MB and {report['minutes']} min."
        )
    else:
        click.echo(
            f"Gathered {report['imported']:,} photos; skipped {len(report['skipped'])}. "
            f"The region has photos of {report['species']} of these species."
        )
