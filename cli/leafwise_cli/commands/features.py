from pathlib import Path

import click

from leafwise_cli.output import json_option, print_json, print_table, say


@click.command()
@click.argument("photo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="NAME",
    help="Only this class: contour, curvature, colour, hu, bp or hocs. Repeatable.",
)
@click.option("--method", default="auto", show_default=True, help="The segmenter, as in `segment`.")
@click.option(
    "--steps",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the measurements into this PNG file.",
)
@json_option
def command(
    photo: Path, classes: tuple[str, ...], method: str, steps: Path | None, as_json: bool
) -> None:
    """Measure a leaf: the 363 features of Reul et al. (2016)."""
    from leafwise.features import CLASSES, feature_names
    from leafwise.features.photo import finest_mask, leaf_features, paper_leaf
    from leafwise.features.steps import draw_steps
    from leafwise.imaging import read_photo
    from leafwise.settings import Settings

    if steps and steps.exists() and steps.samefile(photo):
        raise click.UsageError("--steps would overwrite the photo. Name another file.")
    decoded = read_photo(photo, Settings().limits)
    leaf = paper_leaf(decoded, method)
    features = leaf_features(decoded, leaf, classes or CLASSES)
    if steps:
        steps.parent.mkdir(parents=True, exist_ok=True)
        draw_steps(finest_mask(leaf)).save(steps, "PNG")
        say(f"Wrote {steps}")
    if as_json:
        print_json({kind: values.tolist() for kind, values in features.items()})
    else:
        numbers = (f"{value:.6g}" for values in features.values() for value in values)
        print_table(["Feature", "Value"], zip(feature_names(list(features)), numbers, strict=True))
