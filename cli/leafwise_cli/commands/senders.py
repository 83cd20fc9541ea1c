"""`leafwise senders`."""

from contextlib import closing
from dataclasses import asdict

import click

from leafwise_api.schemas.senders import SenderData
from leafwise_cli.install import open_state, operator
from leafwise_cli.output import json_option, print_json, say
from leafwise_db.operations import erasure
from leafwise_db.submissions import senders


@click.group()
def command() -> None:
    """Count or erase one person's data.

    REFERENCE is the one that their app shows under Settings, or the id of an identification,
    contribution or observation of theirs.
    """


def _in_words(counts: senders.Counts) -> str:
    return ", ".join(f"{n:,} {name[:-1] if n == 1 else name}" for name, n in asdict(counts).items())


@command.command()
@click.argument("reference")
@json_option
def show(reference: str, as_json: bool) -> None:
    """Count what is stored of one person."""
    with closing(open_state(with_library=False)) as state, state.read() as tx:
        found = senders.find(tx, reference)
        counts = senders.count(tx, found)
    if as_json:
        print_json(SenderData.of(found, counts))
    else:
        click.echo(_in_words(counts))


@command.command()
@click.argument("reference")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def erase(reference: str, yes: bool, as_json: bool) -> None:
    """Erase one person's data, at their request. It cannot be undone."""
    with closing(open_state(with_library=False)) as state:
        with state.read() as tx:
            found = senders.find(tx, reference)
            question = f"Erase {_in_words(senders.count(tx, found))}? This cannot be undone."
        if not yes:
            click.confirm(question, abort=True, err=True)
        with state.write() as tx:
            counts = erasure.erase(tx, operator(), found)
    if as_json:
        print_json(SenderData.of(found, counts))
    say(
        f"Erased {_in_words(counts)}. Older backups still hold them, but a restore leaves them out."
    )
