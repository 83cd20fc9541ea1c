"""`leafwise contributions`."""

from typing import IO

import click

from leafwise_api.http.links import Links
from leafwise_api.schemas.contributions import Contribution
from leafwise_cli.install import (
    changing,
    default_region_option,
    operator,
    perform,
    reading,
    working,
)
from leafwise_cli.new_species import new_species_option, settle_new_species
from leafwise_cli.output import json_option, print_json, print_list, say
from leafwise_db.library import regions
from leafwise_db.operations import contributions as operations
from leafwise_db.operations import reviews
from leafwise_db.operations.identifications import Question
from leafwise_db.operations.reviews import Review
from leafwise_db.paging import EVERYTHING
from leafwise_db.submissions import contributions


@click.group()
def command() -> None:
    """Add, review and withdraw contributions."""


@command.command()
@click.argument("photos", nargs=-1, required=True, type=click.File("rb"))
@click.option("--species", metavar="NAME", required=True)
@default_region_option
@click.option("--credit", default="")
@click.option("--licence", "--license", default="")
@json_option
def add(
    photos: tuple[IO[bytes], ...],
    species: str,
    region: str | None,
    credit: str,
    licence: str,
    as_json: bool,
) -> None:
    """Contribute photos of one plant. They are accepted unless they look wrong."""
    from leafwise_worker.runtime import inline

    label = operations.Label(species, credit, licence)
    with working() as context:
        job = operations.submit(context.state, operator(), photos, label, Question(region=region))
        inline.finish(context, job.id)
        with context.state.read() as tx:
            added = contributions.get(tx, operator(), job.id)
            reply = Contribution.of(tx, operator(), added, Links(tx))
    if as_json:
        print_json(reply)
    else:
        click.echo(f"Contribution {added.id} is {added.status}. {added.reason or ''}".strip())


@command.command("list")
@click.option("--status", type=click.Choice(contributions.STATUSES))
@click.option("--region", metavar="SLUG")
@json_option
def list_(status: str | None, region: str | None, as_json: bool) -> None:
    """List contributions, oldest first."""
    with reading() as tx:
        region_id = regions.resolve(tx, region) if region else None
        found = contributions.listing(tx, operator(), EVERYTHING, status, region_id).rows
        replies = [Contribution.of(tx, operator(), each, Links(tx)) for each in found]
    print_list(replies, "id status given_name region reason", as_json)


@command.command()
@click.argument("contribution_id", metavar="ID")
@click.option("--species", metavar="NAME", help="Accept it under this name instead.")
@new_species_option
def accept(contribution_id: str, species: str | None, new_species: bool | None) -> None:
    """Accept a contribution."""
    with reading() as tx:
        sent = contributions.get(tx, operator(), contribution_id)
    new_species = settle_new_species(species or sent.species_id or sent.species_name, new_species)
    perform(reviews.decide, contribution_id, Review("accept", species, new_species))
    say("Accepted.")


@command.command()
@click.argument("contribution_id", metavar="ID")
@click.option("--reason", help="Its sender can read this.")
def reject(contribution_id: str, reason: str | None) -> None:
    """Reject a contribution. Its photos are deleted some days later."""
    perform(reviews.decide, contribution_id, Review("reject", reason=reason))
    say("Rejected.")


@command.command()
@click.argument("contribution_id", metavar="ID")
def undo(contribution_id: str) -> None:
    """Return an accepted or rejected contribution to the queue."""
    perform(reviews.decide, contribution_id, Review("undo"))
    say("It is waiting for review again.")


@command.command()
@click.argument("contribution_id", metavar="ID")
@click.option("--all-from-sender", is_flag=True, help="And every other from the same sender.")
def withdraw(contribution_id: str, all_from_sender: bool) -> None:
    """Take a contribution out of the index and the store."""
    with changing() as tx:
        sender = operations.withdraw(tx, operator(), contribution_id).sender
        others = operations.withdraw_all(tx, operator(), sender) if all_from_sender else 0
    say(f"Withdrew {1 + others}.")
