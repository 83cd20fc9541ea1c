"""Looking after an install: `leafwise backup`, `restore`, `migrate` and `doctor`."""

import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple
from pathlib import Path
from typing import IO

import click

from leafwise.settings import Settings
from leafwise_cli.install import open_state
from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say
from leafwise_db.schema import migrate
from leafwise_db.state import State, sqlite_file


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Write the database and the photo store to one file, or to standard output with `-`.

    The service can keep running.
    """
    from leafwise_db.backup import saving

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


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--check", is_flag=True, help="Only read the backup and check it.")
@json_option
def restore(file: IO[bytes], check: bool, as_json: bool) -> None:
    """Restore a backup, or standard input with `-`, into the install that the settings name.

    That install must be unused. Its database and store may be of another kind than the backup's.
    """
    from leafwise_db.backup import restoring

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


@click.command()
def migrate_() -> None:
    """Create the database's tables, or bring them up to this release."""
    with closing(State(Settings())) as state:
        migrate.upgrade(state)
    open_state().close()
    say("The database is up to date.")


@click.command()
@json_option
def doctor(as_json: bool) -> None:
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
