"""`leafwise backup`."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO

import click

from leafwise.settings import Settings
from leafwise_cli.output import json_option, print_json, progress_bar, say


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def command(file: Path, force: bool, as_json: bool) -> None:
    """Write the database and the photo store to one file, or to standard output with `-`.

    The service can keep running.
    """
    from leafwise_db.backup import saving
    from leafwise_db.state import State, sqlite_file

    to_stdout = str(file) == "-"
    if to_stdout and (as_json or sys.stdout.isatty()):
        raise click.UsageError("With `-`, redirect standard output, and leave out --json.")
    if not to_stdout and file.exists() and not (force and file.is_file()):
        raise click.ClickException(f"{file} exists. Choose another name, or add --force.")
    settings = Settings()
    if (database := sqlite_file(settings)) and not database.is_file():
        raise saving.nothing_to_back_up()
    with (
        closing(State(settings)) as state,
        _standard_output() if to_stdout else _whole_file(file) as stream,
        progress_bar("Copying files") as progress,
    ):
        contents = saving.write(state, stream, progress)
    if as_json:
        print_json({"file": str(file), **asdict(contents)})
    else:
        say(f"Backed up {contents.rows:,} rows and {contents.files:,} files.")


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def _whole_file(file: Path) -> Iterator[IO[bytes]]:
    """The file appears complete or not at all, and only its owner can read it."""
    if not file.parent.is_dir():
        raise click.ClickException(f"There is no folder {file.parent}. Create it first.")
    partial = file.with_name(f".{file.name}.{secrets.token_hex(4)}.partial")
    partial.touch(mode=0o600)
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
