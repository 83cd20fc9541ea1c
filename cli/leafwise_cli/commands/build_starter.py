"""`leafwise build-starter`: compute the starter library's descriptors again."""

from pathlib import Path

import click

from leafwise_cli.output import progress_bar, say


@click.command("build-starter", short_help="Compute the starter library again (for developers).")
@click.argument("silhouettes", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, instead of the one in the package.",
)
def command(silhouettes: Path, out: Path | None) -> None:
    """Compute the starter library's descriptors from Kew's SILHOUETTES, a folder per species.

    Run it whenever the extractor's version changes.
    """
    from leafwise.settings import Settings
    from leafwise.starter import DESCRIPTORS, save_starter
    from leafwise.starter.building import describe_silhouettes

    out = out or DESCRIPTORS
    if not out.parent.is_dir():
        raise click.BadParameter(f"There is no folder {out.parent}.", param_hint="--out")
    with progress_bar("Describing silhouettes") as progress:
        starter = describe_silhouettes(silhouettes, Settings(), progress)
    save_starter(starter.names, starter.vectors, out)
    say(
        f"Wrote {len(starter.names)} leaves of {len(set(starter.names))} species "
        f"to {out} ({out.stat().st_size / 1e6:.1f} MB)."
    )
