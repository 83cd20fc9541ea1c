"""`leafwise specimens`."""

import click

from leafwise_api.http.links import Links
from leafwise_api.schemas.specimens import Specimen
from leafwise_cli.install import changing, reading
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_list
from leafwise_db.library import regions, revisions, species, specimens
from leafwise_db.paging import EVERYTHING

id_argument = click.argument("specimen_id", metavar="ID", type=click.IntRange(1, 10**18))


@click.group()
def command() -> None:
    """List, relabel and remove single leaves."""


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
            region_ids=[regions.resolve(tx, region)] if region else None,
            state=state,
        )
        links = Links(tx)
        replies = [Specimen.of(each, links) for each in page.rows]
    print_list(replies, "id species state region leaf_set file", as_json)


@command.command()
@id_argument
@click.argument("name")
def relabel(specimen_id: int, name: str) -> None:
    """Give a specimen another species."""
    with changing(id=specimen_id, species=name) as tx:
        specimens.relabel(tx, specimens.get(tx, specimen_id), name)
    say(f"Specimen {specimen_id} is now {name}.")


@command.command()
@id_argument
def remove(specimen_id: int) -> None:
    """Take a specimen out of the index and the store."""
    with changing(id=specimen_id) as tx:
        specimens.remove(tx, specimens.get(tx, specimen_id))
    say(f"Removed specimen {specimen_id}.")
