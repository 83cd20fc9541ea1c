"""`leafwise models`."""

from contextlib import closing

import click

from leafwise_api.schemas.models import Model
from leafwise_cli.install import open_state
from leafwise_cli.output import json_option
from leafwise_cli.replies import print_list


@click.group()
def command() -> None:
    """The models that turn a photo into a descriptor."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the models. `leafwise reindex --model ID` moves the library to one."""
    with closing(open_state(with_library=False)) as state, state.read() as tx:
        print_list(Model.every(tx), "id active about", as_json)
