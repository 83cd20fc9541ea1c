"""From a path to labelled photos."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets.files import is_photo, list_folder, not_a_photo
from leafwise.leafsets.folders import read_folders
from leafwise.leafsets.records import LeafSet
from leafwise.limits import DEFAULT_LIMITS, Limits


@contextmanager
def open_leaf_set(path: Path, limits: Limits = DEFAULT_LIMITS) -> Iterator[LeafSet]:
    if not path.is_dir():
        raise InputError(f"{path} is not a folder.", "leaf_set_not_found")
    listing = list_folder(path)
    photos = {name: file for name, file in listing.files.items() if is_photo(name, file)}
    entries, skipped = read_folders(photos, path.resolve().name)
    skipped += listing.skipped + [not_a_photo(name) for name in listing.files if name not in photos]
    yield LeafSet(sorted(entries, key=lambda entry: entry.file), skipped)
