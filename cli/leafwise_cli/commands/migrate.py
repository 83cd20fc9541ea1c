"""`leafwise migrate`."""

from contextlib import closing

import click

from leafwise.settings import Settings
from leafwise_cli.install import open_state
from leafwise_cli.output import say
from leafwise_db.schema import migrate
from leafwise_db.state import State


@click.command()
def command() -> None:
    """Create the database's tables, or bring them up to this release."""
    with closing(State(Settings())) as state:
        migrate.upgrade(state)
    open_state().close()
    say("The database is up to date.")
