"""`leafwise pack`."""

import json
from pathlib import Path

import click

from leafwise_cli.install import default_region_option, run_job, working
from leafwise_cli.output import json_option, print_json, say
from leafwise_db.library import regions
from leafwise_db.operations import packs as operations
from leafwise_worker.jobs.pack import network_of
from leafwise_worker.search import pack_sources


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
def command(out: Path, region: str | None, as_json: bool) -> None:
    """Write a library as an ONNX model, for an app to answer with offline.

    This does not offer it to the service's users: see `leafwise packs`.
    """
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
