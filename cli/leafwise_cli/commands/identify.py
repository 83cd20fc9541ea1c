"""`leafwise identify`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwise.errors import InputError
from leafwise.hint import Hint, parse_hint
from leafwise_cli.documents import print_document
from leafwise_cli.install import region_option, working
from leafwise_cli.output import json_option, print_table, say
from leafwise_db.access.links import Links
from leafwise_db.library import regions
from leafwise_db.schema.tables import Document, Region
from leafwise_db.submissions import results

if TYPE_CHECKING:
    from leafwise_worker.context import Context


@click.command()
@click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--top", type=click.IntRange(1), default=5, show_default=True, help="Species to list."
)
@region_option
@click.option("--lat", type=click.FloatRange(-90, 90), help="With --lon, picks the region.")
@click.option("--lon", type=click.FloatRange(-180, 180))
@click.option("--lang", default="en", show_default=True, help="Of common names.")
@click.option("--hint", metavar="JSON", help="Where the leaf is, as in the HTTP API.")
@click.option("--together", is_flag=True, help="The photos show one plant: give one answer.")
@json_option
def command(
    photos: tuple[Path, ...],
    top: int,
    region: str | None,
    lat: float | None,
    lon: float | None,
    lang: str,
    hint: str | None,
    together: bool,
    as_json: bool,
) -> None:
    """Name the species in photos. Exits with 1 if one of them could not be read."""
    plants = [photos] if together else [(photo,) for photo in photos]
    parsed = parse_hint(hint, len(plants[0])) if hint else None
    documents = []
    with working() as context:
        with context.state.read() as tx:
            region_id = regions.resolve(tx, region, lat, lon)
        for plant in plants:
            documents.append(_identify(context, plant, parsed, region_id, top, lang))
            if not as_json:
                _print(documents[-1])
    if as_json:
        print_document(documents)
    failed = [document for document in documents if document["error"]]
    for document in failed:
        say(f"{document['file']}: {document['error']['detail']}")
    if failed:
        raise SystemExit(1)


def _identify(
    context: "Context",
    paths: tuple[Path, ...],
    hint: Hint | None,
    region_id: int,
    top: int,
    lang: str,
) -> Document:
    from leafwise_worker.jobs.identify import decode, identify

    result, error, found = None, None, []
    try:
        photos = decode(context, paths)
        hints = [hint if hint and hint.photo == at else None for at in range(len(photos))]
        outcome = identify(context, photos, hints, region_id, top)
    except InputError as problem:
        error = {"code": problem.code, "detail": str(problem)}
    else:
        result = outcome.result
        found = [
            {"outline": each.segmentation.outline(), "width": photo.width, "height": photo.height}
            for photo, each in zip(photos, outcome.descriptions, strict=True)
        ]
    with context.state.read() as tx:
        return {
            "id": None,
            "file": ", ".join(click.format_filename(path) for path in paths),
            "status": "failed" if error else "done",
            "region": regions.slug_of(tx.get_one(Region, region_id)),
            **results.answer_document(tx, result, lang, Links(tx)),
            "photos": found,
            "error": error,
        }


def _print(document: Document) -> None:
    if document["error"]:
        return
    click.echo(f"{document['file']}: {document['verdict'].replace('_', ' ')}. {document['reason']}")
    rows = [
        (f"{each['score']:.0%}", each["species"]["scientific_name"], each["species"]["common_name"])
        for each in document["results"]
    ]
    if rows:
        print_table(["score", "species", "common name"], rows)
