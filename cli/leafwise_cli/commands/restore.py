"""`leafwise restore`."""

from contextlib import closing
from dataclasses import asdict
from typing import IO

import click

from leafwise.settings import Settings
from leafwise_cli.output import json_option, print_json, say


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--check", is_flag=True, help="Only read the backup and check it.")
@json_option
def command(file: IO[bytes], check: bool, as_json: bool) -> None:
    """Restore a backup, or standard input with `-`, into the install that the settings name.

    That install must be unused. Its database and store may be of another kind than the backup's.
    """
    from leafwise_db.backup import restoring
    from leafwise_db.state import State

    if check:
        contents = restoring.check(file)
    else:
        with closing(State(Settings())) as state:
            contents = restoring.restore(state, file)
    if as_json:
        print_json(asdict(contents))
    else:
        say(
            f"{'Checked' if check else 'Restored'} {contents.rows:,} rows and "
            f"{contents.files:,} files, backed up at {contents.created_at}."
        )
