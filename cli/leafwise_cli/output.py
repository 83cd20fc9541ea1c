"""What commands print: results on standard output, everything else on standard error.

A result is what the HTTP API would reply: the same JSON, or a table of its main fields.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from textwrap import indent
from typing import Any

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from leafwise.arrays import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: object) -> None:
    click.echo(json.dumps(document, default=to_jsonable_python, indent=2, allow_nan=False))


def say(message: str) -> None:
    click.echo(message, err=True)


def write_whole(out: Path, parts: Iterable[bytes]) -> None:
    """A file that was cut off would pass for a smaller one, so it gets its name only at the end."""
    partial = out.with_name(f".{out.name}.partial")
    try:
        with partial.open("wb") as stream:
            stream.writelines(parts)
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    # Text objects, so that brackets in a user's names are not read as markup.
    table = Table(title=Text(title) if title else None, title_justify="left", box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    Console().print(table)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_each(replies: Iterable[BaseModel]) -> None:
    """What `print_json` prints of a list, as its items come."""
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
    replies: Sequence[BaseModel | dict[str, Any]],
    fields: str,
    as_json: bool = False,
    title: str | None = None,
) -> None:
    if as_json:
        print_json(replies)
    elif not replies:
        say(f"{title}: none." if title else "None.")
    else:
        names = fields.split()
        documents = (each.model_dump() if isinstance(each, BaseModel) else each for each in replies)
        rows = ([_cell(document[name]) for name in names] for document in documents)
        print_table([name.replace("_", " ") for name in names], rows, title)


def say_index(index: dict[str, Any] | None) -> None:
    """What became of the fit at the end of an import or a re-index."""
    if index is None:
        return
    check = index["check"]
    if index["status"] == "active":
        say(f"Index {index['id']} is active, with {index['specimens']} leaves. {check['reason']}")
    else:
        say(f"Index {index['id']} was held back. {check['reason']}")
        say_batches("It would have added", check["added"])
        say(f"To use it anyway: leafwise indexes activate {index['id']}")
    if index.get("note"):
        say(index["note"])
    say_batches("Still held, and left out", check["left_out"])


def say_batches(label: str, batches: Sequence[dict[str, Any]]) -> None:
    def named(batch: dict[str, Any]) -> str:
        source = "contributions" if batch["name"] is None else f"the set {batch['name']!r}"
        return f"{batch['leaves']} {'leaf' if batch['leaves'] == 1 else 'leaves'} from {source}"

    if batches:
        say(f"{label}: {'; '.join(map(named, batches))}.")
