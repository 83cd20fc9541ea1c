from pathlib import Path

import click


@click.command()
@click.argument("file", default="sample-leaf.jpg", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--shape", default="palmate", show_default=True, help="Such as oval or lobed.")
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Another leaf of that shape.")
def command(file: Path, shape: str, seed: int) -> None:
    """Write a leaf to try things on, as a JPEG. It is drawn by code, and is no real species."""
    from leafwise.imaging.drawing import sample_photo

    photo = sample_photo(shape, seed)
    if file.exists() and (not file.is_file() or file.read_bytes() != photo):
        raise click.ClickException(f"{file} already exists. Remove it, or name another file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(photo)
    click.echo(file)
