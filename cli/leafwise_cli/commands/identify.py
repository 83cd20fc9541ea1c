"""`leafwise identify`, and `sample`, which draws a leaf to try it on."""

import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwise.arrays import Progress
from leafwise.formats.point_files import Csv, GeoJson, PointFormat, Row, writing
from leafwise.photos.hint import parse_hint
from leafwise.photos.organs import ORGANS, organ_of_each
from leafwise_api.schemas.identifications import IdentifiedFiles
from leafwise_cli.install import working
from leafwise_cli.output import json_option, print_each, print_table, progress_bar, say
from leafwise_db.library import regions

if TYPE_CHECKING:
    from leafwise_cli.photo_answers import Plant

_COLUMNS = (
    *("file", "leaf", "scientific_name", "common_name", "score", "verdict", "reason_code"),
    *("genus", "second_name", "second_score", "leaves", "region"),
    *("latitude", "longitude", "accuracy_m", "taken_at", "error", "known_by", "page"),
)
_FEW = 10  # named photos, which need no progress bar
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option(
    "--top", type=click.IntRange(1), default=5, show_default=True, help="Species to list."
)
@click.option(
    "--region",
    metavar="SLUG",
    help="Default: by each photo's position, or else the default region.",
)
@click.option("--lat", type=click.FloatRange(-90, 90), help="With --lon, picks the region.")
@click.option("--lon", type=click.FloatRange(-180, 180))
@click.option("--lang", default="en", show_default=True, help="Of common names.")
@click.option("--hint", metavar="JSON", help="Where the leaf is, as in the HTTP API.")
@click.option("--organ", type=click.Choice(ORGANS), multiple=True, help="Once, or once a PATH.")
@click.option("--together", is_flag=True, help="The photos show one plant: give one answer.")
@click.option("--each-leaf", is_flag=True, help="Name each separate leaf on plain paper.")
@click.option("--csv", "table", type=_OUTPUT, help="Write a row for each photo, or leaf, to FILE.")
@click.option("--geojson", type=_OUTPUT, help="Write the same rows as points on a map.")
@json_option
def command(
    paths: tuple[Path, ...],
    top: int,
    region: str | None,
    lat: float | None,
    lon: float | None,
    lang: str,
    hint: str | None,
    organ: tuple[str, ...],
    together: bool,
    each_leaf: bool,
    table: Path | None,
    geojson: Path | None,
    as_json: bool,
) -> None:
    """Name the species in photos. A PATH may be a folder.

    If a photo cannot be read, the others are still done and the exit status is 1.
    """
    from leafwise.models.networks.session import on_all_cores
    from leafwise_cli.photo_answers import Options, answer_all

    if each_leaf and (together or hint):
        raise click.UsageError("--each-leaf finds the leaves itself. Drop --together and --hint.")
    files = _files(table, geojson)
    plants = _plants(paths, organ, together=together)
    marks = parse_hint(hint, len(plants[0])) if hint else None
    prints = as_json or not files
    is_long = len(plants) > _FEW or any(path.is_dir() for path in paths)
    with (
        on_all_cores(),
        working() as context,
        _progress(is_long=is_long, prints=prints) as progress,
    ):
        region_id = None
        if region or (lat, lon) != (None, None):
            with context.state.read() as tx:
                region_id = regions.for_photo(tx, region, lat, lon)
        options = Options(top, lang, region_id, marks, each_leaf)
        tally = _Tally()
        with closing(_written(answer_all(context, options, plants, progress), files)) as written:
            replies = map(tally.count, written)
            if as_json:
                print_each(replies)
            else:
                for reply in replies:
                    if prints:
                        _print(reply)
    if tally.crowded and not (each_leaf or together):
        say(f"Photos with several leaves: {tally.crowded:,}. --each-leaf names every leaf.")
    if files:
        say(
            f"Wrote {' and '.join(map(click.format_filename, files))}. Rows: {tally.rows:,}; "
            f"with a position: {tally.placed:,}; with an error: {tally.failed:,}."
        )
    if tally.failed:
        raise SystemExit(1)


def _files(table: Path | None, geojson: Path | None) -> dict[Path, PointFormat]:
    from leafwise.photos.file_types import named_as_photo

    if table and geojson and table.resolve() == geojson.resolve():
        raise click.UsageError("--csv and --geojson name the same file.")
    wanted: list[tuple[Path | None, PointFormat]] = [
        (table, Csv(_COLUMNS)),
        (geojson, GeoJson(_COLUMNS)),
    ]
    files = {path: kind for path, kind in wanted if path}
    if any(named_as_photo(path.name) for path in files):
        raise click.UsageError("--csv and --geojson take the file to write, and not a photo.")
    return files


def _plants(paths: Sequence[Path], organ: Sequence[str], *, together: bool) -> list["Plant"]:
    """A photo that is named is always answered for. One in a folder is, once."""
    from leafwise.photos.headers import count_pages
    from leafwise.photos.paths import find_photos
    from leafwise.recogniser import MOST_PHOTOS

    organs = organ_of_each(organ, len(paths))
    seen: set[str] = set()
    photos = []
    for path, own in zip(paths, organs, strict=True):
        found = [path]
        if path.is_dir():
            found = [photo for photo in find_photos([path], say=say) if realpath(photo) not in seen]
            seen.update(map(realpath, found))
        photos += [(photo, own) for photo in found]
    if not photos:
        raise click.ClickException("There is no photo in that folder.")
    if together and seen and len(photos) > MOST_PHOTOS:
        raise click.UsageError(
            f"--together is for up to {MOST_PHOTOS} photos of one plant, not {len(photos):,}."
        )
    for photo, _ in photos if together and len(photos) > 1 else ():
        if (pages := count_pages(photo)) > 1:
            say(f"{click.format_filename(photo)}: only the first of its {pages} pages counts.")
    return [photos] if together else [[photo] for photo in photos]


def _progress(*, is_long: bool, prints: bool) -> AbstractContextManager[Progress | None]:
    if not is_long:
        return nullcontext()
    if prints and sys.stdout.isatty():  # a bar would be torn by the answers
        return nullcontext(lambda done, total: say(f"{done:,} of {total:,}") if done else None)
    return progress_bar("Identifying")


def _written(
    replies: Iterable[IdentifiedFiles], files: dict[Path, PointFormat]
) -> Generator[IdentifiedFiles]:
    """No file is replaced until there is an answer to put into it."""
    with ExitStack() as stack:
        writers = None
        for reply in replies:
            if writers is None:
                writers = [stack.enter_context(writing(*each)) for each in files.items()]
            for write in writers:
                write(_row(reply))
            yield reply


def _row(reply: IdentifiedFiles) -> Row:
    row = dict(reply) | {"error": reply.error and reply.error.detail}
    if reply.photos:
        row["leaves"] = max(len(photo.leaves) for photo in reply.photos)
    if reply.results:
        best = reply.results[0]
        row |= {name: getattr(best.species, name) for name in ("scientific_name", "common_name")}
        row |= {"score": round(best.score, 4), "known_by": best.known_by}
    for second in reply.results[1:2]:
        row["second_name"] = second.species.scientific_name
        row["second_score"] = round(second.score, 4)
    return row


class _Tally:
    rows = placed = failed = crowded = 0

    def count(self, reply: IdentifiedFiles) -> IdentifiedFiles:
        self.rows += 1
        self.placed += reply.latitude is not None
        self.crowded += any(len(photo.leaves) > 1 for photo in reply.photos)
        if reply.error:
            self.failed += 1
            say(f"{reply.file}: {reply.error.detail}")
        return reply


def _print(reply: IdentifiedFiles) -> None:
    if reply.verdict is None:
        return
    name = reply.file + (f", page {reply.page}" if reply.page else "")
    name += f", leaf {reply.leaf}" if reply.leaf else ""
    click.echo(f"{name}: {reply.verdict.replace('_', ' ')}. {reply.reason}")
    click.echo(f"Region: {reply.region_name}")
    rows = [
        (f"{each.score:.0%}", each.species.scientific_name, each.species.common_name, each.known_by)
        for each in reply.results
    ]
    if rows:
        print_table(["score", "species", "common name", "known by"], rows)


@click.command()
@click.argument("file", default="sample-leaf.jpg", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--shape", default="palmate", show_default=True, help="Such as oval or lobed.")
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Another leaf of that shape.")
def sample(file: Path, shape: str, seed: int) -> None:
    """Write a leaf to try things on, as a JPEG. It is drawn by code, and is no real species."""
    from leafwise.imaging.drawing import sample_photo

    photo = sample_photo(shape, seed)
    if file.exists() and (not file.is_file() or file.read_bytes() != photo):
        raise click.ClickException(f"{file} already exists. Remove it, or name another file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(photo)
    click.echo(file)
