"""`leafwise species`."""

from pathlib import Path

import click

from leafwise.leafsets import read_checklist
from leafwise_api.schemas.species import ChecklistReport, CountedSpecies
from leafwise_cli.install import changing, reading
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_document, print_list
from leafwise_db.library import checklists, regions, species, species_lists
from leafwise_db.paging import EVERYTHING


@click.group()
def command() -> None:
    """Search, rename and merge species. Name one by its id, scientific name or synonym."""


@command.command("list")
@click.argument("search", required=False)
@click.option("--region", metavar="SLUG")
@click.option("--fewer-than", type=click.IntRange(1, 10**9), help="Only those with fewer leaves.")
@click.option("--lang", default="en", show_default=True)
@json_option
def list_(
    search: str | None, region: str | None, fewer_than: int | None, lang: str, as_json: bool
) -> None:
    """List species, or those with SEARCH in any name."""
    with reading() as tx:
        region_id = regions.resolve(tx, region) if region else None
        found = species_lists.listing(tx, EVERYTHING, search, region_id, fewer_than).rows
        replies = CountedSpecies.each(tx, found, lang, region_id)
    local = " local_specimens" if region else ""
    print_list(replies, f"id scientific_name common_name family specimens{local}", as_json)


@command.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Rename a species. The old name stays as a synonym."""
    with changing(old=old, new=new) as tx:
        found = species.require(tx, old)
        species.rename(tx, found, new)
    say(f"Species {found.id} is now {found.scientific_name}.")


@command.command()
@click.argument("name")
@click.argument("into")
def merge(name: str, into: str) -> None:
    """Give the leaves and names of NAME to INTO."""
    with changing(name=name, into=into) as tx:
        species.merge(tx, species.require(tx, name), species.require(tx, into))
    say(f"Merged {name} into {into}.")


@command.command()
@click.argument("name")
@click.argument("synonym")
def synonym(name: str, synonym: str) -> None:
    """Let SYNONYM stand for the species NAME."""
    with changing(name=name, synonym=synonym) as tx:
        species.add_synonym(tx, species.require(tx, name), synonym)
    say(f"{synonym} now stands for {name}.")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--region", metavar="SLUG", help="Also add its species to this region's list.")
@click.option("--lang", default="en", show_default=True, help="Of names that give no language.")
@json_option
def checklist(file: Path, region: str | None, lang: str, as_json: bool) -> None:
    """Import families, synonyms, common names and ids from a CSV, TSV or XLSX file."""
    taxa, skipped = read_checklist(file, language=lang)
    with changing(region=region, species=len(taxa)) as tx:
        applied = checklists.apply(tx, taxa, regions.resolve(tx, region))
    report = ChecklistReport.of(applied, skipped)
    if as_json:
        print_document(report)
        return
    for problem in (*report.conflicts, *(f"{each.file}: {each.reason}" for each in skipped)):
        click.echo(problem)
    click.echo(f"Read {report.species} species, {report.created} of them new.")
