"""`leafwise observations`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from pydantic import ValidationError

from leafwise.errors import InputError
from leafwise_api.http.links import Links
from leafwise_api.schemas.observations import Observation, ObservationExportQuery, ObservationFilter
from leafwise_api.schemas.real_use import Rate, Rates, RealUse
from leafwise_cli.install import changing, operator, reading
from leafwise_cli.new_species import new_species_option, settle_new_species
from leafwise_cli.output import json_option, print_json, print_list, print_table, say, write_whole
from leafwise_db.library import regions, species
from leafwise_db.observations import (
    exports,
    published,
    real_use,
    records,
    search,
    sensitive,
)
from leafwise_db.operations import observations as operations
from leafwise_db.operations.observations import Decision
from leafwise_db.paging import Window

_DEFAULT_URL = "http://127.0.0.1:8000"

Query = TypeVar("Query", bound=ObservationFilter)

region_option = click.option("--region", metavar="SLUG", help="Default: all regions.")


def _in_local_time(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    """The list shows local times, so a day begins at local midnight. `_parsed` explains a fault."""
    with suppress(ValueError, OverflowError):
        return text and datetime.fromisoformat(text).astimezone().isoformat()
    return text


def filter_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--since",
            metavar="DATE",
            callback=_in_local_time,
            help="Observed then or later, as 2026-05-17, by this machine's clock.",
        ),
        click.option("--status", type=click.Choice(get_args(records.Status))),
        click.option("--species", metavar="NAME"),
        click.option("--bbox", metavar="W,S,E,N", help="In degrees."),
        region_option,
    ):
        function = option(function)
    return function


def _parsed(model: type[Query], options: dict[str, Any]) -> Query:
    try:
        return model.model_validate({k: value for k, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--{fault['loc'][0]}: {fault['msg']}.") from error


@click.group()
def command() -> None:
    """List, confirm and export the trees that people recorded."""


@command.command("list")
@filter_options
@click.option("--doubtful", is_flag=True, help="The least likely names first, not the newest.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True)
@json_option
def list_(doubtful: bool, limit: int, as_json: bool, **options: Any) -> None:
    """List observations, with their exact places."""
    query = _parsed(ObservationFilter, options)
    with reading() as tx:
        wanted = query.wanted(regions.visible(tx, operator(), query.region))
        order: search.Order = "doubtful" if doubtful else "newest"
        page = search.listing(tx, operator(), wanted, Window(limit=limit), order)
        links, lists = Links(tx), sensitive.Lists(tx)
        replies = [Observation.of(tx, operator(), each, links, lists=lists) for each in page.rows]
    print_list(replies, "id status scientific_name region tree_id observed_at", as_json)
    if page.next_cursor:
        say("There are more. Raise --limit, or export them.")


def _decide(observation_id: str, decision: Decision) -> None:
    with changing() as tx:
        decided = operations.change(tx, operator(), observation_id, {}, decision)
        named = decided.confirmed_species_id
        as_what = f" as {species.get(tx, named).scientific_name}" if named else ""
    say(f"It is {decided.status}{as_what}.")


@command.command()
@click.argument("observation_id", metavar="ID")
@click.option("--species", "name", metavar="NAME", help="Correct it to this name.")
@new_species_option
def confirm(observation_id: str, name: str | None, new_species: bool | None) -> None:
    """Confirm or correct an observation."""
    with reading() as tx:
        seen = records.get(tx, operator(), observation_id)
    if named := name or seen.species_id or seen.given_name:
        new_species = settle_new_species(named, new_species)
    # The operator saw it some time before this command did, perhaps under another name.
    version = None if seen.is_renamed else records.version(seen)
    _decide(observation_id, Decision("confirmed", name, new_species, version))


@command.command()
@click.argument("observation_id", metavar="ID")
def reject(observation_id: str) -> None:
    """Reject an observation. Exports then leave it out."""
    _decide(observation_id, Decision("rejected"))


@command.command()
@click.argument("observation_id", metavar="ID")
def undo(observation_id: str) -> None:
    """Make it unconfirmed again. Undoing a confirmation also takes back its correction."""
    with reading() as tx:
        seen = records.get(tx, operator(), observation_id)
    version, was_confirmed = records.version(seen), seen.status == "confirmed"
    _decide(observation_id, Decision("unconfirmed", seen=version, as_recorded=was_confirmed))


@command.command("sensitive")
@click.argument("observation_id", metavar="ID")
@click.option("--clear", is_flag=True, help="Say that it is not, and publish its exact place.")
def mark_sensitive(observation_id: str, clear: bool) -> None:
    """Keep an observation's place coarse in exports, or clear one that only may be sensitive."""
    with changing() as tx:
        operations.change(tx, operator(), observation_id, {}, Decision(sensitive=not clear))
    say("Exports give its exact place." if clear else "Exports coarsen its place.")


def _format_of(suffix: str, chosen: str | None) -> str | None:
    """A file's name must not promise what it does not hold."""
    by_suffix = {each.suffix: name for name, each in exports.FORMATS.items()}
    meant = (by_suffix | {".json": "geojson"}).get(suffix)
    if chosen and meant not in (None, chosen):
        raise click.UsageError(f"A file that ends in {suffix} cannot hold --format {chosen}.")
    if suffix and not (chosen or meant):
        raise click.UsageError(
            f"Observations cannot be exported as {suffix}. End --out with "
            f"{', '.join(by_suffix)}, or give --format."
        )
    return chosen or meant


@command.command()
@click.option("--format", type=click.Choice(list(exports.FORMATS)), help="Default: by the suffix.")
@click.option("--out", required=True, type=click.Path(dir_okay=False, allow_dash=True))
@filter_options
@click.option("--lang", help="Of the common names. Default: en.")
@click.option("--title", help="Of a Darwin Core Archive.")
@click.option("--publisher", help="The organisation behind it.")
@click.option("--contact", metavar="EMAIL", help="Where its users can write to.")
@json_option
def export(out: str, as_json: bool, **options: Any) -> None:
    """Export observations. The places of sensitive species are coarsened."""
    options["format"] = _format_of(Path(out).suffix.lower(), options["format"])
    if as_json and out == "-":
        raise click.UsageError("With --json, give --out a file.")
    query = _parsed(ObservationExportQuery, options)
    with changing() as tx:
        origin = tx.state.settings.public_url or _DEFAULT_URL
        wanted = query.wanted(regions.visible(tx, operator(), query.region))
        found = operations.export(tx, operator(), wanted, query.format, query.region)
        link, dataset = partial(Links(tx, origin).to, lasting=True), query.dataset(tx, origin)
    counts = {"observations": 0, "coarsened": 0, "unnamed": 0}

    def counted(observations: published.Export) -> Iterator[published.Published]:
        for each in observations:
            counts["unnamed"] += not each.name
            if each.name or query.format != "dwca":
                counts["observations"] += 1
                counts["coarsened"] += each.is_coarsened
            yield each

    parts = exports.encode(query.format, counted(found), link, dataset, query.lang)
    with closing(tx.state) as state:
        if out == "-":
            sys.stdout.buffer.writelines(parts)
        else:
            write_whole(Path(out), parts)
    say(f"Exported {counts['observations']:,} observations, {counts['coarsened']:,} coarsened.")
    if counts["unnamed"] and query.format == "dwca":
        say(f"Left out {counts['unnamed']:,} that have no name. Confirm each as a species.")
    if found.withheld:
        say(
            f"Left out {found.withheld:,} sensitive ones, since the region would place them. "
            "An export without --region has them."
        )
    if not state.settings.public_url:
        say(f"Photos are linked at {origin}. Set LEAFWISE_PUBLIC_URL before you publish them.")
    if as_json:
        print_json({"file": out, "format": query.format, **counts, "withheld": found.withheld})


def _in_words(rate: Rate) -> str:
    if rate.rate is None:
        return "–"
    return f"{rate.rate:.1%} ({rate.low:.0%}–{rate.high:.0%}), {rate.right} of {rate.n}"


def _print_rates(heading: str, rows: list[tuple[str, Rates]]) -> None:
    cells = ((label, _in_words(each.top1), _in_words(each.top5)) for label, each in rows)
    print_table([heading, "first answer", "among five"], cells)


@command.command()
@region_option
@click.option("--confirmed", is_flag=True, help="Count only what admins confirmed.")
@json_option
def accuracy(region: str | None, confirmed: bool, as_json: bool) -> None:
    """How often the answers held what people then chose, or admins confirmed."""
    with reading() as tx:
        found = RealUse.of(
            tx,
            real_use.report(tx, regions.visible(tx, operator(), region), confirmed_only=confirmed),
        )
    if as_json:
        print_json(found)
        return
    say("In real use, with 95% intervals. The library's score on itself is in `indexes list`.")
    totals = [("chosen or confirmed", found.overall), ("confirmed by admins", found.confirmed)]
    _print_rates("against", totals[confirmed:])
    if found.overall.top1.n:
        _print_rates("region", [(each.region or "global", each) for each in found.by_region])
        _print_rates("month", [(each.month, each) for each in found.by_month])
        _print_rates("species", [(each.scientific_name, each) for each in found.by_species])
