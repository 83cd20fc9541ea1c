"""`leafwise identify`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwise.errors import InputError
from leafwise.hint import Hint, parse_hint
from leafwise.organs import ORGANS, Organ, organ_of_each
from leafwise_api.schemas.fields import Failure
from leafwise_api.schemas.identifications import IdentifiedFiles, IdentifiedPhoto
from leafwise_cli.install import region_option, working
from leafwise_cli.output import json_option, print_table, say
from leafwise_cli.replies import print_document
from leafwise_db.library import regions
from leafwise_db.schema.tables import Document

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
@click.option(
    "--organ", type=click.Choice(ORGANS), multiple=True, help="Once, or once for each photo."
)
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
    organ: tuple[str, ...],
    together: bool,
    as_json: bool,
) -> None:
    """Name the species in photos. Exits with 1 if one of them could not be read."""
    plants = [photos] if together else [(photo,) for photo in photos]
    parsed = parse_hint(hint, len(plants[0])) if hint else None
    organs = iter(organ_of_each(organ, len(photos)))
    replies = []
    with working() as context:
        with context.state.read() as tx:
            region_id = regions.resolve(tx, region, lat, lon)
        for plant in plants:
            own = [next(organs) for _ in plant]
            replies.append(_identify(context, plant, parsed, own, region_id, top, lang))
            if not as_json:
                _print(replies[-1])
    if as_json:
        print_document(replies)
    failures = [f"{reply.file}: {reply.error.detail}" for reply in replies if reply.error]
    for failure in failures:
        say(failure)
    if failures:
        raise SystemExit(1)


def _identify(
    context: "Context",
    paths: tuple[Path, ...],
    hint: Hint | None,
    organs: Sequence[Organ],
    region_id: int,
    top: int,
    lang: str,
) -> IdentifiedFiles:
    from leafwise_worker.jobs.identify import decode, identify

    file = ", ".join(click.format_filename(path) for path in paths)
    result: Document | Failure
    try:
        photos = decode(context, paths)
        hints = [hint if hint and hint.photo == at else None for at in range(len(photos))]
        outcome = identify(context, photos, hints, organs, region_id, top)
    except InputError as problem:
        result, found = Failure(code=problem.code, detail=str(problem)), []
    else:
        result = outcome.result
        found = [
            IdentifiedPhoto(
                outline=outline,
                leaves=leaves,
                organ=organ,
                width=photo.width,
                height=photo.height,
                url=None,
            )
            for photo, organ, outline, leaves in zip(
                photos, organs, outcome.outlines, result["leaves"], strict=True
            )
        ]
    with context.state.read() as tx:
        return IdentifiedFiles.of(tx, file, region_id, result, found, lang)


def _print(reply: IdentifiedFiles) -> None:
    if reply.verdict is None:
        return
    click.echo(f"{reply.file}: {reply.verdict.replace('_', ' ')}. {reply.reason}")
    rows = [
        (f"{each.score:.0%}", each.species.scientific_name, each.species.common_name)
        for each in reply.results
    ]
    if rows:
        print_table(["score", "species", "common name"], rows)
