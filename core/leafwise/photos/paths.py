"""The photos under the paths that a command is given, and the paths for its results."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from leafwise.photos.file_types import is_photo

_NAMED = 10  # of the files that are passed over
_LITTER = re.compile(r"(?i)(.*/)?(thumbs\.db|desktop\.ini|[^/]*\.(xmp|aae))|(.*/)?__macosx/.*")


def find_photos(
    paths: Iterable[Path], out: Path | None = None, say: Callable[[str], None] | None = None
) -> dict[Path, Path]:
    """Each photo's name, relative to the folder given and without its suffix.

    A photo that is reached twice counts once, and earlier results in `out` are passed over.
    `say` is told of what else a folder holds.
    """
    photos: dict[str, tuple[Path, Path]] = {}
    others = []
    for path in paths:
        if not path.is_dir():
            photos.setdefault(os.path.realpath(path), (path, Path(path.stem)))
            continue
        for file, name in _files(path, out):
            if file.is_file() and is_photo(file.name, file):
                photos.setdefault(os.path.realpath(file), (file, name.with_suffix("")))
            else:
                others.append(f"{name}/" if file.is_dir() else str(name))
    if others and say:
        shown = os.fsencode(", ".join(others[:_NAMED])).decode(errors="replace")
        more = f" and {len(others) - _NAMED:,} more" if others[_NAMED:] else ""
        say(f"Passed over, as no JPEG, PNG, WebP, TIFF, HEIC or AVIF photos: {shown}{more}.")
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


def _files(path: Path, out: Path | None) -> Iterator[tuple[Path, Path]]:
    """What a user has put below a folder. A link to a folder is listed, and not followed."""
    results = out.resolve() if out and path.resolve() in out.resolve().parents else None
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path)
        hidden = any(part.startswith(".") for part in name.parts)
        earlier_result = results is not None and results in file.resolve().parents
        is_folder = file.is_dir() and not file.is_symlink()
        if not (hidden or earlier_result or is_folder or _LITTER.fullmatch(name.as_posix())):
            yield file, name
