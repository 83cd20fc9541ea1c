"""`leafwise packs`."""

import click

from leafwise_api.schemas.packs import ListedPack
from leafwise_cli.install import (
    default_region_option,
    perform,
    reading,
    run_job,
)
from leafwise_cli.output import json_option, say
from leafwise_cli.replies import print_list
from leafwise_db.library import packs
from leafwise_db.operations import packs as operations


@click.group()
def command() -> None:
    """Offer a region's library to phones for offline use, or stop offering it."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the packs that are turned on."""
    with reading() as tx:
        replies = [ListedPack.with_status(tx, each) for each in packs.listing(tx)]
    print_list(replies, "name status version species size built_at problem", as_json)


@command.command()
@default_region_option
def on(region: str | None) -> None:
    """Turn a region's pack on, or build it again.

    Anyone with a key can then download what the region's library knows.
    """
    report = run_job("Packing", operations.turn_on, region)
    if "pack" in report:
        say(f"Pack {report['pack']} has {report['species']} species in {report['megabytes']} MB.")
    for note in report["notes"]:
        say(note)


@command.command()
@default_region_option
def off(region: str | None) -> None:
    """Turn a region's pack off, and delete its files."""
    name = perform(operations.turn_off, region).name
    say(f"{name}: the pack is off. The web app removes its copy when it next has a connection.")
