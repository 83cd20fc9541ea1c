"""`leafwise keys`."""

import click

from leafwise_api.schemas.keys import CreatedKey, Key
from leafwise_cli.install import changing, operator, reading
from leafwise_cli.output import json_option, print_json, print_list, say
from leafwise_db.access import keys
from leafwise_db.operations import keys as operations
from leafwise_db.paging import EVERYTHING


@click.group()
def command() -> None:
    """Create, list, rotate and revoke API keys."""


@command.command()
@click.option(
    "--role",
    type=click.Choice(keys.ROLES),
    required=True,
    help="Pupils and the public get `identify`, or `app` if they may also share photos and trees.",
)
@click.option("--name", default="", help="What the key is for.")
@click.option(
    "--region",
    "slugs",
    metavar="SLUG",
    multiple=True,
    help="Answers its photos that name no region. A contributor or admin key is also limited to "
    "it, and may have several.",
)
@json_option
def create(role: str, name: str, slugs: tuple[str, ...], as_json: bool) -> None:
    """Create a key. It is printed once, and only its hash is kept."""
    with changing(with_library=False) as tx:
        key, secret = operations.create(tx, operator(), role, name, slugs)
        reply = CreatedKey.with_secret(Key.of(tx, key), secret)
    _reveal(reply, as_json)


@command.command()
@click.argument("key")
@json_option
def rotate(key: str, as_json: bool) -> None:
    """Replace a key's secret. The old one stops, and its users keep what is theirs.

    KEY is its id, or the key itself. The new one is printed once.
    """
    with changing(with_library=False) as tx:
        rotated, secret = operations.rotate(tx, operator(), _reference(key))
        reply = CreatedKey.with_secret(Key.of(tx, rotated), secret)
    _reveal(reply, as_json)


def _reveal(reply: CreatedKey, as_json: bool) -> None:
    if as_json:
        print_json(reply)
    else:
        click.echo(reply.key)


def _reference(key: str) -> int | str:
    return int(key) if key.isdecimal() and len(key) <= 18 else key


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List keys, without their secrets."""
    with reading() as tx:
        replies = [Key.of(tx, key) for key in keys.listing(tx, EVERYTHING).rows]
    print_list(replies, "id prefix role name regions created_at revoked_at", as_json)


@command.command()
@click.argument("key")
def revoke(key: str) -> None:
    """Revoke a key. KEY is its id, or the key itself.

    To replace one that has leaked or is lost, use `rotate` instead.
    """
    with changing(with_library=False) as tx:
        revoked = operations.revoke(tx, operator(), _reference(key))
        was_last = keys.can_manage_keys(revoked) and not keys.any_manages_keys(tx)
    say(f"Key {revoked.id} is revoked.")
    if was_last:
        say(
            "No admin key for all regions is left, so nobody can manage keys in the console. "
            "Make one with `leafwise keys create --role admin`."
        )
