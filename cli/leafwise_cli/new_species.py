"""A species' name as typed into a command, where a slip must not add a species unnoticed."""

import sys

import click

from leafwise_cli.install import reading
from leafwise_cli.output import say
from leafwise_db.library import species

new_species_option = click.option(
    "--new-species/--no-new-species",
    default=None,
    help="Whether an unknown name may add a species. Default: ask, or in a script say so.",
)


def settle_new_species(name: int | str, chosen: bool | None) -> bool | None:
    if chosen is not None or isinstance(name, int):
        return chosen
    species.require_a_name(name)
    with reading() as tx:
        if species.find_in_use(tx, name):
            return None
        near = ", ".join(each.scientific_name for each in species.near_misses(tx, name))
    say(f"{name} is a new species." + (f" The library has {near}." if near else ""))
    return click.confirm("Add it?", abort=True, err=True) if sys.stdin.isatty() else None
