"""Printing what the HTTP API would reply: the same JSON, or a table of its main fields."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from textwrap import indent

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from leafwise_cli.output import print_json, print_table, say
from leafwise_db.schema.tables import Document


def print_document(reply: object) -> None:
    print_json(to_jsonable_python(reply))


def print_each(replies: Iterable[BaseModel]) -> None:
    """What `print_document` prints of a list, as its items come."""
    opening = "[\n"
    for reply in replies:
        text = json.dumps(to_jsonable_python(reply), indent=2, allow_nan=False)
        click.echo(opening + indent(text, "  "), nl=False)
        opening = ",\n"
    click.echo("[]" if opening == "[\n" else "\n]")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float):
        return f"{value:.0%}"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict) and "job" in value:
        return f"{value['kind']} {value['leaf_set'] or ''}".strip()
    if isinstance(value, dict):
        return value.get("scientific_name") or value.get("reason") or value.get("detail")
    return value


def print_list(
    replies: Sequence[BaseModel | Document],
    fields: str,
    as_json: bool = False,
    title: str | None = None,
) -> None:
    if as_json:
        print_document(replies)
    elif not replies:
        say(f"{title}: none." if title else "None.")
    else:
        names = fields.split()
        documents = (each.model_dump() if isinstance(each, BaseModel) else each for each in replies)
        rows = ([_cell(document[name]) for name in names] for document in documents)
        print_table([name.replace("_", " ") for name in names], rows, title)


def say_index(index: Document | None) -> None:
    """What became of the fit at the end of an import or a re-index."""
    if index is None:
        return
    check = index["check"]
    if index["status"] == "active":
        say(f"Index {index['id']} is active, with {index['specimens']} leaves.")
    else:
        say(f"Index {index['id']} was held back. {check['reason']}")
        say_batches("It would have added", check["added"])
        say(f"To use it anyway: leafwise indexes activate {index['id']}")
    say_batches("Still held, and left out", check["left_out"])


def say_batches(label: str, batches: Sequence[Document]) -> None:
    def named(batch: Document) -> str:
        source = "contributions" if batch["name"] is None else f"the set {batch['name']!r}"
        return f"{batch['leaves']} {'leaf' if batch['leaves'] == 1 else 'leaves'} from {source}"

    if batches:
        say(f"{label}: {'; '.join(map(named, batches))}.")
