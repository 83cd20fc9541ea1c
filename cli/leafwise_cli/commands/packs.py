"""`leafwise packs`, which offers offline packs to phones, and `pack`, which writes one to disk."""

import json
from pathlib import Path

import click

from leafwise_api.schemas.packs import ListedPack
from leafwise_cli.install import default_region_option, perform, reading, run_job, working
from leafwise_cli.output import json_option, print_json, print_list, say
from leafwise_db.library import packs, regions
from leafwise_db.operations import packs as operations


@click.group()
def command() -> None:
    """Offer a region's library to phones for offline use, or stop offering it."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the packs that are turned on."""
    with reading() as tx:
        replies = [ListedPack.with_status(tx, each) for each in packs.listing(tx)]
    print_list(replies, "name status version species size built_at problem", as_json)


@command.command()
@default_region_option
def on(region: str | None) -> None:
    """Turn a region's pack on, or build it again.

    Anyone with a key can then download what the region's library knows.
    """
    report = run_job("Packing", operations.turn_on, region)
    if "pack" in report:
        say(f"Pack {report['pack']} has {report['species']} species in {report['megabytes']} MB.")
    for note in report["notes"]:
        say(note)


@command.command()
@default_region_option
def off(region: str | None) -> None:
    """Turn a region's pack off, and delete its files."""
    name = perform(operations.turn_off, region).name
    say(f"{name}: the pack is off. The web app removes its copy when it next has a connection.")


@click.command()
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write its files to.",
)
@default_region_option
@json_option
def pack(out: Path, region: str | None, as_json: bool) -> None:
    """Write a library as an ONNX model, for an app to answer with offline.

    This does not offer it to the service's users: see `leafwise packs`.
    """
    from leafwise_worker.jobs.pack import network_of
    from leafwise_worker.search import pack_sources

    out.mkdir(parents=True, exist_ok=True)
    report = run_job("Describing", operations.prepare_export, region)
    with working() as context:
        with context.state.read() as tx:
            source = pack_sources.Source.read(tx, regions.for_photo(tx, region))
        network = network_of(context)
        files, contents = pack_sources.build(context.state, context.matrices, source, network)
    for name, content in files.items():
        (out / name).write_bytes(content)
    size = sum(map(len, files.values()))
    if as_json:
        print_json(json.loads(files["pack.json"]) | contents | {"size": size})
    for each in report["skipped"]:
        say(f"Left out {each['file']}: {each['reason']}")
    say(f"Wrote a pack of {contents['species']} species, {size / 1e6:.1f} MB, to {out}.")
    for note in pack_sources.notes(contents):
        say(note)
