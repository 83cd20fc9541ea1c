"""Looking after an install: `leafwise backup`, `restore`, `migrate` and `doctor`."""

import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from leafwise.settings import Settings
from leafwise_cli.install import open_state
from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say
from leafwise_db.schema import migrate
from leafwise_db.state import TOMBSTONES_FOLDER, State, sqlite_file

if TYPE_CHECKING:
    from leafwise_db.backup.replaying import Replayed
    from leafwise_db.backup.saving import Contents

_RISK = (
    "A restore may bring back people who were erased since, what was deleted, and keys that were "
    "revoked or rotated."
)
_NO_TOMBSTONES = (
    f"The record of deletions since this backup, the old install's folder `{TOMBSTONES_FOLDER}`, "
    f"was not found. {_RISK} Name it with --tombstones, or go on without it with --yes."
)
_CARRIED_ON = (
    "The record of deletions in {place} may be out of date: an earlier restore carried it on in "
    f"{{later}}. {_RISK} Name the install's latest with --tombstones, or go on with --yes."
)
_OLDER_THAN_TOMBSTONES = (
    f"This backup is from a release that kept no record of deletions. {_RISK} --tombstones "
    "applies those made since the upgrade, and --yes goes on."
)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Write the database, the photo store and any model of your own to one file.

    With `-`, it goes to standard output. The service can keep running.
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
        contents = saving.write(state, stream, progress, partial(_model_files, state))
    _say_missing_models(contents)
    if as_json:
        print_json({"file": str(file), **asdict(contents)})
    else:
        say(f"Backed up {contents.rows:,} rows and {contents.files:,} files.")


def _model_files(state: State, version: str) -> list[Path]:
    from leafwise_worker.search import own_models

    return own_models.files_of(state, version)


def _say_missing_models(contents: "Contents") -> None:
    for model in contents.missing_models:
        say(
            f"The backup lacks your model {model}. A restored install needs its files at that "
            "place, as they were when the library was indexed, or `leafwise reindex --model`."
        )


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def _whole_file(file: Path) -> Iterator[IO[bytes]]:
    """The file appears complete or not at all, and only its owner can read it."""
    if not file.parent.is_dir():
        raise click.ClickException(f"There is no folder {file.parent}. Create it first.")
    unfinished = file.with_name(f".{file.name}.{secrets.token_hex(4)}.partial")
    unfinished.touch(mode=0o600)
    try:
        with unfinished.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--check", is_flag=True, help="Only read the backup and check it.")
@click.option(
    "--tombstones",
    "place",
    metavar="PLACE",
    help="The old install's record of deletions: a folder or an s3:// URL. "
    "Default: this install's, or the folder where it was at the backup.",
)
@click.option("--yes", is_flag=True, help="Go on without that record, and do not ask.")
@json_option
def restore(file: IO[bytes], check: bool, place: str | None, yes: bool, as_json: bool) -> None:
    """Restore a backup, or standard input with `-`, into the install that the settings name.

    That install must be unused. Its database and store may be of another kind than the backup's.
    What was erased, deleted or revoked since the backup stays so.
    """
    from leafwise_db.backup.restoring import Backup

    settings, saved, replayed = Settings(), Backup(file), None
    if place and Path(place, TOMBSTONES_FOLDER).is_dir():
        place = str(Path(place, TOMBSTONES_FOLDER))
    doubt = _OLDER_THAN_TOMBSTONES if saved.predates_tombstones else _NO_TOMBSTONES
    is_complete = bool(place and saved.has_all_since(place))
    if not place and (place := saved.find_tombstones(settings)):
        later = saved.carried_on_in(place, settings)
        doubt, is_complete = _CARRIED_ON.format(place=place, later=later), not later
    if is_complete:
        say(f"What was erased, deleted or revoked since the backup is on record in {place}.")
    else:
        say(doubt)
        if not (check or yes):
            if getattr(file, "name", "<stdin>") == "<stdin>":
                raise click.ClickException("Nothing was restored.")
            click.confirm("Restore it all the same?", abort=True, err=True)
    if check:
        saved.check()
    else:
        with closing(State(settings)) as state:
            replayed = saved.restore(state, place)
    contents = saved.contents
    _say_missing_models(contents)
    if replayed:
        _say_replayed(replayed)
    if as_json:
        found = {"tombstones": place if is_complete else None}
        print_json(asdict(contents) | found | {"replayed": replayed and asdict(replayed)})
    else:
        say(
            f"{'Checked' if check else 'Restored'} {contents.rows:,} rows and "
            f"{contents.files:,} files, backed up at {contents.created_at}."
        )


def _say_replayed(replayed: "Replayed") -> None:
    if replayed.erased or replayed.deleted:
        say(f"People erased again: {replayed.erased:,}. Deleted again: {replayed.deleted:,}.")
    for key_id in replayed.revoked_keys:
        say(f"Key {key_id} stays revoked.")
    for key_id in replayed.keys_to_rotate:
        say(
            f"Key {key_id} was rotated after the backup, so neither secret works. "
            f"For a new one: leafwise keys rotate {key_id}"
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
