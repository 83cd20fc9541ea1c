"""`leafwise sets`."""

from contextlib import closing
from pathlib import Path

import click

from leafwise_api.schemas.leaf_sets import LeafSet
from leafwise_cli.install import changing, open_state, operator, perform, reading
from leafwise_cli.output import json_option, print_list, say, write_whole
from leafwise_db.library import leaf_sets, regions
from leafwise_db.operations import leaf_sets as operations
from leafwise_db.paging import EVERYTHING
from leafwise_db.schema import tables
from leafwise_db.state import Transaction

which_region = click.option("--region", metavar="SLUG", help="If several regions have that name.")


def _named(tx: Transaction, name: str, region: str | None) -> tables.LeafSet:
    return leaf_sets.named(tx, name, regions.resolve(tx, region) if region else None)


@click.group()
def command() -> None:
    """List, export and remove leaf sets. `leafwise import` adds one."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List leaf sets."""
    with reading() as tx:
        found = leaf_sets.listing(tx, EVERYTHING).rows
        replies = [LeafSet.of(tx, each) for each in found]
    print_list(replies, "id name region specimens species held licence credit", as_json)


@command.command()
@click.argument("name")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@which_region
def export(name: str, out: Path, region: str | None) -> None:
    """Write a set to OUT: a ZIP that imports elsewhere or, if OUT ends in .csv, its manifest."""
    if out.suffix.lower() not in ("", ".zip", ".csv"):
        raise click.UsageError(f"A set is written as .zip or .csv, and not as {out.suffix}.")
    with closing(open_state()) as state:
        with state.read() as tx:
            found = _named(tx, name, region)
        as_csv = out.suffix.lower() == ".csv"
        write_whole(
            out, operations.export(state, operator(), found.id, "csv" if as_csv else "zip")[1]
        )
    say(f"Wrote {out}.")


@command.command()
@click.argument("name")
@which_region
def remove(name: str, region: str | None) -> None:
    """Take a set's leaves out of the index and the store. The built-in names are 'starter'."""
    with changing() as tx:
        operations.remove(tx, operator(), _named(tx, name, region).id)
    say(f"Removed the set {name}.")


@command.command("add-starter")
def add_starter() -> None:
    """Load the starter's names, if they were removed or left out."""
    perform(operations.add_starter)
    say("Loaded the starter.")
