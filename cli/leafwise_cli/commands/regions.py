"""`leafwise regions`."""

import json
from pathlib import Path

import click

from leafwise.errors import InputError
from leafwise_api.schemas.regions import DefaultRegion, Region
from leafwise_api.schemas.species import Species
from leafwise_api.schemas.trees import Register
from leafwise_cli.install import changing, operator, perform, reading
from leafwise_cli.new_species import new_species_option, settle_new_species
from leafwise_cli.output import json_option, print_json, print_list, say
from leafwise_db.access.keys import PUBLIC_ROLES
from leafwise_db.library import regions, species
from leafwise_db.observations import sensitive
from leafwise_db.operations import regions as operations
from leafwise_db.operations import trees
from leafwise_db.paging import EVERYTHING
from leafwise_db.schema import tables

_FIELDS = "slug name is_default has_area specimens listed_species"

area_option = click.option(
    "--area", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A GeoJSON file."
)
species_option = click.option(
    "--species", metavar="NAME", multiple=True, help="A species that grows there; repeatable."
)


def _changes(name: str | None, area: Path | None, species: tuple[str, ...]) -> operations.Changes:
    try:
        geojson = dict(json.loads(area.read_bytes())) if area else ...
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{area} is not GeoJSON: {error}.") from error
    return operations.Changes(name, geojson, species or None)


@click.group()
def command() -> None:
    """Create, change and list regions."""


@command.command()
@click.argument("slug")
@click.option("--name", help="Default: the slug.")
@area_option
@species_option
def create(slug: str, name: str | None, area: Path | None, species: tuple[str, ...]) -> None:
    """Create a region."""
    perform(operations.create, slug, _changes(name, area, species))
    say(f"Created the region {slug}.")


@command.command()
@click.argument("slug")
@click.option("--name")
@area_option
@species_option
def update(slug: str, name: str | None, area: Path | None, species: tuple[str, ...]) -> None:
    """Replace a region's name, area or species list."""
    perform(operations.update, slug, _changes(name, area, species))
    say(f"Changed the region {slug}.")


@command.command("sensitive")
@click.argument("slug")
@click.option("--add", metavar="NAME", multiple=True, help="A species or a genus; repeatable.")
@click.option("--remove", metavar="NAME", multiple=True)
@new_species_option
@json_option
def sensitive_species(
    slug: str,
    add: tuple[str, ...],
    remove: tuple[str, ...],
    new_species: bool | None,
    as_json: bool,
) -> None:
    """List or change the species whose places exports coarsen."""
    chosen = {name: settle_new_species(name, new_species) for name in add}
    with changing() if add or remove else reading() as tx:
        region = regions.get(tx, slug)
        if add or remove:
            ids = {each.id for each in sensitive.listed(tx, region.id)}
            ids |= {species.find_or_create(tx, name, new).id for name, new in chosen.items()}
            ids -= {species.require(tx, name).id for name in remove}
            operations.update(tx, operator(), slug, operations.Changes(sensitive_species=[*ids]))
        replies = [Species.of(each) for each in sensitive.listed(tx, region.id)]
    print_list(replies, "id scientific_name common_name", as_json)


@command.command()
@click.argument("slug")
@click.option("--show/--hide", "shown", default=None, help="To app and contributor keys.")
@json_option
def register(slug: str, shown: bool | None, as_json: bool) -> None:
    """Show a region's trees to apps or hide them, or say which it is. SLUG may be `global`.

    An app key is public, so anyone can then read where they stand. Sensitive trees stay hidden.
    """
    if shown is not None:
        perform(trees.show_to_apps, slug, shown)
    with reading() as tx:
        reply = Register.of(tx, tx.get_one(tables.Region, regions.resolve(tx, slug)))
    if as_json:
        print_json(reply)
    else:
        how = "shown to" if reply.shown_to_apps else "hidden from"
        click.echo(f"The register of {reply.name} is {how} apps. Trees in it: {reply.trees:,}.")


@command.command()
@click.argument("slug", required=False)
@click.option("--automatic", is_flag=True, help="Take back an earlier choice.")
@json_option
def default(slug: str | None, automatic: bool, as_json: bool) -> None:
    """Show or choose the region that answers photos which name none. SLUG may be `global`.

    Until one is chosen, it is the global library if that has photos, and otherwise the first
    region that got species of its own.
    """
    if slug and automatic:
        raise click.UsageError("Give a region or --automatic, not both.")
    if slug or automatic:
        perform(operations.choose_default, slug)
    with reading() as tx:
        reply = DefaultRegion.of(regions.default(tx))
    if as_json:
        print_json(reply)
    else:
        how = "chosen by an admin" if reply.is_chosen else "automatic"
        click.echo(f"The default region is {reply.region or 'the global library'} ({how}).")


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List regions."""
    with reading() as tx:
        replies = [Region.of(tx, operator(), each) for each in regions.listing(tx, EVERYTHING).rows]
    print_list(replies, _FIELDS, as_json)


@command.command()
@click.argument("slug")
def remove(slug: str) -> None:
    """Remove a region that has no leaves. Its trees and observations pass to the global library."""
    with changing() as tx:
        region = operations.remove(tx, operator(), slug)
        limited = regions.limited_keys(tx, region.id)
    say(f"Removed the region {slug}.")
    for key in limited:
        if key.role in PUBLIC_ROLES:
            say(f"The key {key.name or key.prefix} (id {key.id}) now has the default region.")
            continue
        where = "no longer acts there" if key.region_ids != [region.id] else "now acts nowhere"
        say(f"The key {key.name or key.prefix} (id {key.id}) was limited to it, and {where}.")
