"""`leafwise doctor`."""

import logging
from dataclasses import asdict, astuple

import click

from leafwise.settings import Settings
from leafwise_cli.output import json_option, print_json, print_table


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Check the install that the settings name, and say how to mend what is wrong.

    Exits with 1 if it finds an error; a warning alone leaves 0.
    """
    from leafwise_cli import diagnosis

    # The findings say what the database's warnings would.
    logging.getLogger("leafwise_db").addHandler(logging.NullHandler())
    findings = list(diagnosis.examine(Settings()))
    healthy = all(each.status != "error" for each in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(each) for each in findings]})
    else:
        print_table(("Check", "Status", "Detail"), [astuple(each) for each in findings])
    if not healthy:
        raise SystemExit(1)
