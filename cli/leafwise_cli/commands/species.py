"""`leafwise species`."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

import click
from pydantic import ValidationError

from leafwise.errors import InputError
from leafwise.leafsets import stream_checklist
from leafwise_api.schemas.species import ChecklistReport, CountedSpecies, SpeciesChange
from leafwise_cli.install import learn_names, open_state, operator, perform, reading
from leafwise_cli.output import json_option, print_json, print_list, say
from leafwise_cli.table_options import accept_option, column_option
from leafwise_db.library import regions, species, species_lists
from leafwise_db.library.species_facts import Facts
from leafwise_db.operations import species as operations
from leafwise_db.paging import EVERYTHING


@click.group()
def command() -> None:
    """Search, edit, rename and merge species. Name one by its id, scientific name or synonym."""


@command.command("list")
@click.argument("search", required=False)
@click.option("--region", metavar="SLUG")
@click.option("--fewer-than", type=click.IntRange(1, 10**9), help="Only those with fewer leaves.")
@click.option("--by-need", is_flag=True, help="The fewest leaves first.")
@click.option("--no-starter", is_flag=True, help="Leave out those that only the starter names.")
@click.option("--lang", default="en", show_default=True)
@json_option
def list_(
    search: str | None,
    region: str | None,
    fewer_than: int | None,
    by_need: bool,
    no_starter: bool,
    lang: str,
    as_json: bool,
) -> None:
    """List species, or those with SEARCH in any name."""
    with reading() as tx:
        region_id = regions.resolve(tx, region) if region else None
        found = species_lists.listing(
            tx, EVERYTHING, search, region_id, fewer_than, by_need=by_need, starter=not no_starter
        ).rows
        replies = CountedSpecies.each(tx, found, lang, region_id)
    local = " local_specimens" if region else ""
    print_list(replies, f"id scientific_name common_name family specimens{local}", as_json)


@command.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Rename a species. The old name stays as a synonym, unless this undoes the last rename."""
    found = perform(operations.edit, old, new, Facts())
    say(f"Species {found.id} is now {found.scientific_name}.")


@command.command()
@click.argument("name")
@click.argument("into")
def merge(name: str, into: str) -> None:
    """Give the leaves and names of NAME to INTO."""
    say(f"Merged {name} into {perform(operations.merge, name, into).scientific_name}.")


@command.command()
@click.argument("name")
@click.argument("synonym")
@click.option("--remove", is_flag=True, help="Let it no longer stand for NAME.")
def synonym(name: str, synonym: str, remove: bool) -> None:
    """Let SYNONYM stand for the species NAME."""
    perform(operations.remove_synonym if remove else operations.add_synonym, name, synonym)
    say(f"{synonym} {'no longer' if remove else 'now'} stands for {name}.")


@command.command()
@click.argument("name")
@click.option("--family")
@click.option(
    "--common-name", "common", multiple=True, help="Repeatable; replaces those in --lang."
)
@click.option("--lang", default="en", show_default=True)
@click.option("--description")
@click.option("--description-source", metavar="CREDIT")
@click.option("--link", metavar="URL")
def edit(name: str, common: tuple[str, ...], lang: str, **texts: str | None) -> None:
    """Set facts of a species, which no checklist then replaces. An empty value removes one."""
    given = {**texts, "common_names": {lang: list(filter(None, common))} if common else None}
    try:
        facts = SpeciesChange.model_validate(given).facts
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"The {fault['loc'][0]} cannot be used. {cause}") from None
    say(f"Changed {perform(operations.edit, name, None, facts).scientific_name}.")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--region", metavar="SLUG", help="Add its species to this region's list.")
@click.option("--lang", default="en", show_default=True, help="Of names that give no language.")
@click.option("--species-column", metavar="HEADING", help="Default: chosen by what it holds.")
@column_option
@accept_option
@click.option("--dry-run", is_flag=True, help="Only report what it would change.")
@json_option
def checklist(
    file: Path,
    region: str | None,
    lang: str,
    species_column: str | None,
    columns: list[list[str]],
    accept: tuple[str, ...],
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import families, synonyms, common names, descriptions and ids from a table.

    It returns once the species answer by name.
    """
    with closing(open_state()) as state:
        with state.read() as tx:
            accepted = {*accept, *species.accepted_names(tx)}
        with stream_checklist(
            file, language=lang, species_column=species_column, columns=columns, accept=accepted
        ) as stream:
            applied = operations.import_checklist(
                state, operator(), stream.taxa, file.name, region, dry_run=dry_run
            )
            report = ChecklistReport.of(applied, stream, dry_run=dry_run)
    if report.job is not None and (error := learn_names(report.job).error):
        report.notes.append(error["detail"])
    elif report.job is None and not dry_run:
        say("The library's model cannot answer by name, so these species need photos.")
    if as_json:
        print_json(report)
        return
    renamed = (f"{each.old} becomes {each.new}." for each in report.renamed)
    places = defaultdict(list)
    for each in report.skipped:
        places[each.reason].append(each.file)
    skipped = [
        f"{first}{f' and {len(more):,} more' if more else ''}: {reason}"
        for reason, (first, *more) in places.items()
    ]
    if report.unused_columns:
        skipped.append(
            f"Columns not used: {', '.join(report.unused_columns)}. "
            "To read one, map it, as in --column common_name_de=HEADING."
        )
    new = [f"New: {', '.join(report.new_species)}."] if dry_run and report.created else []
    new += [f"{it.name} may be a slip for {' or '.join(it.similar)}." for it in report.near_misses]
    for line in (*report.notes, *new, *renamed, *report.changes, *report.conflicts, *skipped):
        click.echo(line)
    if report.left_out:
        click.echo(f"And {report.left_out:,} more lines like these.")
    outcome = " Nothing was changed." if dry_run else ""
    click.echo(f"Read {report.species} species, {report.created} of them new.{outcome}")
