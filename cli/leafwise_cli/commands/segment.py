from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import mean, median

import click

from leafwise_cli.output import json_option, print_json, print_table, progress_bar, say

_METHODS = ("auto", "reul2016", "otsu", "kmeans", "watershed")


@click.command()
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True, type=Path)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the masks.",
)
@click.option("--method", type=click.Choice(_METHODS), default="auto", show_default=True)
@click.option("--keep-petiole", is_flag=True, help="Leave the stalk on the leaf.")
@click.option(
    "--hint",
    metavar="JSON|@FILE",
    help="Point to the leaf, in fractions of the photo: '{\"rect\": [0.2, 0.1, 0.6, 0.8]}'. "
    '"leaf" and "background" take strokes, each a list of [x, y].',
)
@click.option(
    "--gold",
    type=click.Path(exists=True, path_type=Path),
    help="Score against true masks: a folder of masks named like the photos, or one mask.",
)
@click.option("--steps", is_flag=True, help="Draw the method's steps into <stem>.steps.png.")
@json_option
def command(
    photos: tuple[Path, ...],
    out: Path,
    method: str,
    keep_petiole: bool,
    hint: str | None,
    gold: Path | None,
    steps: bool,
    as_json: bool,
) -> None:
    """Cut out the leaf: write OUT/<stem>.png, white on black, at the photo's size.

    A PHOTO may be a folder, whose tree is mirrored. If a photo fails, the others are still done
    and the exit status is 1.
    """
    from leafwise.computing.parallel import map_in_processes
    from leafwise.formats.charsets import encoding_of
    from leafwise.photos.headers import count_pages
    from leafwise.photos.hint import parse_hint
    from leafwise.photos.paths import find_photos
    from leafwise.segmentation import mask_files
    from leafwise.settings import Settings

    if hint is not None and hint.startswith("@"):
        saved = Path(hint[1:]).read_bytes()
        hint = saved.decode(encoding_of(saved) or "utf-8", "replace")
    tasks = mask_files.plan(find_photos(photos, out, say), out, gold, steps)
    if not tasks:
        raise click.ClickException("There is no photo in that folder.")
    limits = Settings().limits
    marked = None if hint is None else parse_hint(hint)
    run = partial(
        mask_files.run,
        method=method,
        hint=marked,
        keep_petiole=keep_petiole,
        limits=limits,
    )
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar("Segmenting") as progress:
        outcomes = list(map_in_processes(run, tasks, progress=progress))

    for task, outcome in zip(tasks, outcomes, strict=True):
        name = click.format_filename(task.photo)
        if outcome.error:
            say(f"{name}: {outcome.error}")
        elif not outcome.found:
            say(f"{name}: no leaf was found, so the mask is black.")
        elif outcome.cluttered:
            say(
                f"{name}: the background is cluttered, so the mask is a guess. A --hint would help."
            )
        if (pages := count_pages(task.photo, limits)) > 1:
            say(f"{name}: the mask is of the first of its {pages} pages.")
        if outcome.mask and task.mask.stem != task.photo.stem:
            say(f"{name}: its name was taken, so the mask is {click.format_filename(task.mask)}.")
    scores = {o.photo: o.segmentation_error for o in outcomes if o.segmentation_error is not None}
    errors = list(scores.values())
    if as_json:
        print_json(
            {
                "photos": [asdict(outcome) for outcome in outcomes],
                "n_scored": len(errors),
                "mean_error": mean(errors) if errors else None,
                "median_error": median(errors) if errors else None,
            }
        )
    elif errors:
        worst = sorted(scores, key=lambda photo: -scores[photo])[:10]
        rows = [(click.format_filename(photo), f"{scores[photo]:.2%}") for photo in worst]
        print_table(["Photo", "Error"], rows, "The largest errors")
        click.echo(
            f"Mean error {mean(errors):.2%}, median {median(errors):.2%}, "
            f"over the {len(errors)} of {len(tasks)} photos that have a gold mask."
        )
    written = sum(outcome.mask is not None for outcome in outcomes)
    say(f"Wrote {written} of {len(tasks)} masks to {click.format_filename(out)}")
    if any(outcome.error for outcome in outcomes):
        raise SystemExit(1)
