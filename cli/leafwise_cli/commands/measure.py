from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from leafwise.measuring import Page

_SIZES = ("area_mm2", "length_mm", "width_mm", "perimeter_mm")
_COLUMNS = ("file", "leaf", *_SIZES, "cut_off", "dpi", "scale", "error", "page")
_HEADINGS = ("Leaf", "Area, mm²", "Length, mm", "Width, mm", "Perimeter, mm")

_Task = tuple[list[Path], int | None]  # a photo with any picture to draw, and its page


def _positive(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0.01 <= value <= 1e6:  # click's own range lets "nan" through
        raise click.BadParameter("Give a number from 0.01 to 1,000,000.")
    return value


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option(
    "--dpi",
    type=float,
    callback=_positive,
    metavar="N",
    help="Pixels an inch on the paper, in place of what a scan's file says.",
)
@click.option(
    "--square",
    type=float,
    callback=_positive,
    metavar="MM",
    help="Take the scale from a square in each picture, whose side is this long.",
)
@click.option("--keep-petiole", is_flag=True, help="Measure the stalk with the blade.")
@click.option(
    "--csv",
    "table",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write a row for each leaf into this file.",
)
@click.option(
    "--pictures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Draw each picture with its leaves numbered, into this folder.",
)
@json_option
def command(
    paths: tuple[Path, ...],
    dpi: float | None,
    square: float | None,
    keep_petiole: bool,
    table: Path | None,
    pictures: Path | None,
    as_json: bool,
) -> None:
    """Measure each leaf in scans or photos: area, length, width and perimeter.

    A PATH may be a folder. If a file fails, the others are still done and the exit status is 1.
    """
    from leafwise.computing.parallel import map_in_processes
    from leafwise.formats.tabular import write_csv
    from leafwise.photos.file_types import named_as_photo
    from leafwise.photos.headers import count_pages
    from leafwise.photos.paths import find_photos, result_files
    from leafwise.settings import Settings

    if dpi and square:
        raise click.UsageError("--dpi and --square each give the scale. Use one of them.")
    if table and named_as_photo(table.name):
        raise click.UsageError("--csv names a picture. It takes the file to write, as sizes.csv.")
    photos = find_photos(paths, pictures, say)
    if not photos:
        raise click.ClickException("There is no photo in that folder.")
    drawn = result_files(photos, pictures, [".leaves.jpg"]) if pictures else ([] for _ in photos)
    limits, tasks = Settings().limits, list[_Task]()
    for photo, picture in zip(photos, drawn, strict=True):
        if (count := count_pages(photo, limits)) == 1:
            tasks.append(([photo, *picture], None))
        for number in range(1, count + 1) if count > 1 else ():
            numbered = [each.with_suffix(f".page-{number}.jpg") for each in picture]
            tasks.append(([photo, *numbered], number))
    run = partial(_measure, dpi=dpi, square_mm=square, keep_petiole=keep_petiole, limits=limits)
    with progress_bar("Measuring") as progress:
        pages = list(map_in_processes(run, tasks, progress=progress))

    for page in pages:
        for note in _notes(page):
            say(f"{_title(page)}: {note}")
    if as_json:
        print_json([asdict(page) for page in pages])
    elif not table:
        for page in (page for page in pages if page.leaves and page.dpi):
            sizes = (row[1 : len(_HEADINGS) + 1] for row in _rows(page))
            print_table(_HEADINGS, sizes, f"{_title(page)}, {page.dpi:g} dpi")
    if table:
        table.parent.mkdir(parents=True, exist_ok=True)
        with table.open("w", encoding="utf-8", newline="") as stream:
            write_csv(stream, _COLUMNS, (row for page in pages for row in _rows(page)))
        say(f"Wrote {click.format_filename(table)}")
    if any(page.error for page in pages):
        raise SystemExit(1)


def _measure(task: _Task, **options: Any) -> "Page":
    from leafwise.measuring import measure_page

    files, page = task
    return measure_page(*files, page=page, **options)


def _title(page: "Page") -> str:
    return click.format_filename(page.file) + (f", page {page.page}" if page.page else "")


def _notes(page: "Page") -> Iterator[str]:
    if page.error:
        yield page.error
    elif not page.leaves:
        yield "no leaf was found."
    elif page.dpi is None:
        yield (
            f"{len(page.leaves)} found, but the file states no scanner's resolution, so their "
            "sizes are unknown. Give --dpi or --square."
        )
    for number, leaf in enumerate(page.leaves, 1):
        if leaf.cut_off:
            yield f"leaf {number} is cut off by the edge of the picture."


def _rows(page: "Page") -> Iterator[list[object]]:
    """One for each leaf, or one without a leaf, so that no file goes unmentioned."""
    leaves = [{"leaf": number, **vars(leaf)} for number, leaf in enumerate(page.leaves, 1)]
    for leaf in leaves or [{}]:
        cells = vars(page) | leaf | {"file": click.format_filename(page.file)}
        yield [cells.get(column) for column in _COLUMNS]
