"""`leafwise specimens`."""

import click

from leafwise.errors import InputError
from leafwise.photos.hint import parse_hint
from leafwise_api.http.links import Links
from leafwise_api.schemas.specimens import Specimen, Suspect
from leafwise_cli.install import changing, operator, perform, reading, run_job
from leafwise_cli.new_species import new_species_option, settle_new_species
from leafwise_cli.output import json_option, print_json, print_list, say, say_index
from leafwise_db.library import regions, revisions, species, specimens, suspects
from leafwise_db.operations import specimens as operations
from leafwise_db.paging import EVERYTHING

id_argument = click.argument("specimen_id", metavar="ID", type=click.IntRange(1, 10**18))


@click.group()
def command() -> None:
    """List, audit, relabel, correct and remove single leaves."""


@command.command("list")
@click.option("--species", "name", metavar="NAME")
@click.option("--region", metavar="SLUG")
@click.option("--state", type=click.Choice(revisions.ACCEPTED))
@json_option
def list_(name: str | None, region: str | None, state: str | None, as_json: bool) -> None:
    """List specimens."""
    with reading() as tx:
        page = specimens.listing(
            tx,
            EVERYTHING,
            species_id=species.require(tx, name).id if name else None,
            region_ids=regions.visible(tx, operator(), region),
            state=state,
        )
        links = Links(tx)
        replies = [Specimen.of(each, links) for each in page.rows]
    print_list(replies, "id species state region leaf_set file", as_json)


@command.command()
@click.option("--region", metavar="SLUG", help="Only its own specimens. Default: all.")
@json_option
def audit(region: str | None, as_json: bool) -> None:
    """List the specimens that the rest of the library contradicts, the most doubtful first."""
    report = run_job("Auditing", operations.find_suspects, region)
    with reading() as tx:
        rows = suspects.listing(tx, EVERYTHING, regions.visible(tx, operator(), region)).rows
        links = Links(tx)
        found = [Suspect.of(tx, each, links) for each in rows]
    listed = [
        {
            "specimen": each.specimen.id,
            "file": each.specimen.file,
            "species": each.specimen.species.scientific_name,
            "looks_like": each.looks_like.scientific_name,
            "reason": each.reason,
        }
        for each in found
    ]
    say(f"Photos examined: {report['examined']}.")
    if as_json:
        print_json({"suspects": listed})
    else:
        print_list(listed, "specimen file species reason", title="Suspects")


@command.command()
@id_argument
def keep(specimen_id: int) -> None:
    """Stand by a suspect's label, so that audits pass it over until it is relabelled."""
    perform(operations.keep_label, specimen_id, kept=True)
    say(f"Kept specimen {specimen_id}.")


@command.command()
@id_argument
@click.argument("name")
@new_species_option
def relabel(specimen_id: int, name: str, new_species: bool | None) -> None:
    """Give a specimen another species. A contributed one takes its contribution along."""
    new_species = settle_new_species(name, new_species)
    with changing() as tx:
        operations.relabel(tx, operator(), specimen_id, name, new_species)
        label = species.require(tx, name).scientific_name
    say(f"Specimen {specimen_id} is now {label}.")


@command.command()
@id_argument
@click.option("--hint", metavar="JSON", help="As for `identify`. Without it, the hint is dropped.")
def refine(specimen_id: int, hint: str | None) -> None:
    """Correct a specimen's mask, and describe it again."""
    parsed = None if hint is None else parse_hint(hint)
    report = run_job("Describing", operations.correct_mask, specimen_id, parsed)
    if report["skipped"]:
        raise InputError(report["skipped"][0]["reason"])
    say_index(report.get("index"))


@command.command()
@id_argument
def remove(specimen_id: int) -> None:
    """Take a specimen out of the index and the store."""
    perform(operations.remove, specimen_id)
    say(f"Removed specimen {specimen_id}.")
