"""The photos under the paths that a command is given, and the paths for its results."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from leafwise.photos.file_types import named_as_photo


def find_photos(paths: Iterable[Path], out: Path | None = None) -> dict[Path, Path]:
    """Each photo's name, relative to the folder given and without its suffix.

    A photo that is reached twice counts once, and earlier results in `out` are passed over.
    """
    photos: dict[str, tuple[Path, Path]] = {}
    for path in paths:
        for photo, name in _photos(path, out):
            photos.setdefault(os.path.realpath(photo), (photo, name))
    return dict(photos.values())


def result_files(
    photos: dict[Path, Path], out: Path, suffixes: Sequence[str], spared: Iterable[Path] = ()
) -> Iterator[list[Path]]:
    """For each photo, a path with each suffix. No path is that of a photo, or is in `spared`."""
    taken = {_key(path) for path in [*photos, *spared]}
    natural = {_key(out / f"{name}{suffixes[0]}") for name in photos.values()}
    for name in photos.values():
        for number in itertools.count(1):
            stem = str(name) if number == 1 else f"{name}-{number}"
            files = [out / f"{stem}{suffix}" for suffix in suffixes]
            keys = set(map(_key, files))
            if not keys & taken and (number == 1 or not keys & natural):
                break
        taken |= keys
        yield files


def _key(path: Path) -> str:
    return os.path.realpath(path).casefold()  # many file systems ignore case


def _photos(path: Path, out: Path | None) -> Iterator[tuple[Path, Path]]:
    if not path.is_dir():
        yield path, Path(path.stem)
        return
    results = out.resolve() if out and path.resolve() in out.resolve().parents else None
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path)
        hidden = any(part.startswith(".") for part in name.parts)
        earlier_result = results is not None and results in file.resolve().parents
        if named_as_photo(file.name) and file.is_file() and not (hidden or earlier_result):
            yield file, name.with_suffix("")
