"""From a folder, a manifest or an archive to labelled photos, accounting for every file."""

import posixpath
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from leafwise.errors import InputError
from leafwise.leafsets import export
from leafwise.leafsets.archives import is_archive, unpack
from leafwise.leafsets.darwin_core import find_darwin_core
from leafwise.leafsets.file_lookup import FileFinder
from leafwise.leafsets.files import (
    Listing,
    is_photo,
    list_folder,
    named_as_photo,
    named_as_table,
    not_a_photo,
    readable_name,
)
from leafwise.leafsets.folders import read_folders
from leafwise.leafsets.manifest import BY_URL, Manifest, Row, label_photos, read_manifest
from leafwise.leafsets.records import Entry, LeafSet, Skipped
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

_MANIFEST_BYTES = 100_000_000
_UNLISTED = "The manifest does not list this photo."


@contextmanager
def open_leaf_set(
    path: Path,
    limits: Limits = DEFAULT_LIMITS,
    *,
    scratch: Path | None = None,
    species_column: str | None = None,
) -> Iterator[LeafSet]:
    """Read a folder, a manifest, a ZIP or a tar.

    An archive is unpacked below `scratch`, or the system's temporary folder, and its entries'
    paths last only as long as the `with` block. A file that cannot be used is in `skipped`.
    `species_column` is the header of a manifest's species, where the one chosen is wrong.
    """
    if path.is_dir():
        yield _read_listing(list_folder(path), readable_name(path.resolve().name), species_column)
        return
    with _open(path) as stream:
        if is_archive(stream) and not _is_workbook(path, stream):
            with tempfile.TemporaryDirectory(prefix="leafwise-", dir=scratch) as folder:
                yield _read_listing(unpack(stream, Path(folder), limits), "", species_column)
            return
    yield _read_named_manifest(path, species_column)


def _open(path: Path) -> BinaryIO:
    if not path.is_file():
        raise InputError(f"There is no file or folder at {path}.", "leaf_set_not_found")
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "leaf_set_not_found") from error


def _is_workbook(path: Path, stream: BinaryIO) -> bool:
    first = stream.read(64)[30:]
    return named_as_table(path.name) or first.startswith(
        (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/")
    )


def _read_named_manifest(path: Path, column: str | None) -> LeafSet:
    name = readable_name(path.name)
    _refuse_darwin_core(list_folder(path.parent).files if name == "meta.xml" else {})
    if is_photo(name, path) or not (named_as_table(name) or _is_small(path)):
        raise InputError(
            f"{name} is not a leaf set. Give a folder, a manifest, a ZIP or a tar.",
            "not_a_leaf_set",
        )
    if name.lower().endswith((".zip", ".tar", ".gz", ".tgz")):
        raise InputError(f"{name} is empty or damaged: it is no ZIP or tar.", "not_an_archive")
    listing = list_folder(path.parent)
    listing.files[name] = path
    finder = FileFinder(listing.files)
    described = _description(listing, name) if name == export.MANIFEST else None
    manifest = _manifest(name, path, finder, column, guess=True, exported=described is not None)
    entries, skipped, mentioned = label_photos(manifest.rows, listing.files, finder)
    others = ((file, at) for file, at in listing.files.items() if file not in mentioned)
    skipped += [Skipped(file, _UNLISTED) for file, at in others if is_photo(file, at)]
    return _leaf_set(entries, skipped, [described] if described else [], manifest.notes)


def _read_listing(listing: Listing, root_name: str, column: str | None) -> LeafSet:
    files, skipped = listing.files, list(listing.skipped)
    if not files and not skipped:
        raise InputError("The leaf set holds no files.", "empty_leaf_set")
    photos = {name: path for name, path in files.items() if is_photo(name, path)}
    if not photos:
        _refuse_darwin_core(files)
    folders = read_folders(photos, root_name)
    by_folder, loose = folders.entries, folders.skipped
    tables = [name for name in files if named_as_table(name) and name not in photos]
    finder = FileFinder(files if tables else ())

    rows: list[Row] = []
    governed: set[str] = set()  # the folders that have a manifest
    handled = set(tables)
    descriptions, notes = [], list(listing.notes)
    for name in tables:
        described = _description(listing, name)
        if described:
            descriptions.append(described)
            handled.add(posixpath.join(posixpath.dirname(name), export.DESCRIPTION))
        try:
            found = _manifest(
                name, files[name], finder, column, guess=not by_folder, exported=bool(described)
            )
            if by_folder and not _lists_photos(found.rows, finder, photos):
                raise InputError("Not used as a manifest: it does not list the set's photos.")
        except InputError as error:
            skipped.append(Skipped(name, str(error)))
        else:
            rows += found.rows
            notes += [f"{name}: {note}" for note in found.notes]
            governed.add(posixpath.dirname(name))
    if column is not None and not governed:
        why = "".join(f" {one.file}: {one.reason}" for one in skipped if one.file in tables[:3])
        raise InputError(
            f"The set has no manifest with a column '{column}'.{why}", "unknown_column"
        )

    entries, refused, mentioned = label_photos(rows, files, finder)
    prefixes = tuple(f"{folder}/" if folder else "" for folder in governed)
    unlisted = {name for name in photos if name not in mentioned and name.startswith(prefixes)}
    settled = mentioned | unlisted
    entries += [entry for entry in by_folder if entry.file not in settled]
    skipped += refused + [one for one in loose if one.file not in settled]
    skipped += [Skipped(name, _UNLISTED) for name in unlisted]
    skipped += map(not_a_photo, files.keys() - photos.keys() - handled - mentioned)
    notes += folders.notes if photos.keys() - settled else []
    return _leaf_set(entries, skipped, descriptions, notes)


def _description(listing: Listing, manifest: str) -> dict[str, str] | None:
    folder, name = posixpath.split(manifest)
    path = listing.files.get(posixpath.join(folder, export.DESCRIPTION))
    return export.read_description(path) if path and name == export.MANIFEST else None


def _refuse_darwin_core(files: dict[str, Path]) -> None:
    if find_darwin_core(files):
        raise InputError(
            "This is a Darwin Core Archive, whose photos are named by URL. "
            "Add --fetch to download them.",
            "photos_by_url",
        )


def _manifest(
    name: str, path: Path, finder: FileFinder, column: str | None, *, guess: bool, exported: bool
) -> Manifest:
    if not _is_small(path):
        raise InputError(
            f"A manifest may have at most {_MANIFEST_BYTES // 10**6} MB. "
            "If its photos are named by URL, add --fetch.",
            "table_too_large",
        )
    exact = export.read_exported_manifest(name, path) if exported and column is None else None
    return exact or read_manifest(name, path, finder, guess=guess, species_column=column)


def _is_small(path: Path) -> bool:
    return path.stat().st_size <= _MANIFEST_BYTES


def _lists_photos(rows: list[Row], finder: FileFinder, photos: dict[str, Path]) -> bool:
    """A bare "17" may match "17.jpg" by chance, so most of such rows must."""
    matched = 0
    for row in rows:
        with suppress(InputError):
            if finder.find(row.file, row.base, row.species) in photos:
                matched += len(rows) if named_as_photo(row.file) else 1
        if 2 * matched > len(rows):
            return True
    return False


def _leaf_set(
    entries: list[Entry],
    skipped: list[Skipped],
    descriptions: list[dict[str, str]],
    notes: list[str],
) -> LeafSet:
    def shared(key: str) -> str:
        """What the export says, or else what every photo says."""
        values = {one.get(key, "") for one in descriptions or (e.provenance for e in entries)}
        return values.pop() if len(values) == 1 else ""

    if not entries and any(one.reason.startswith(BY_URL) for one in skipped):
        raise InputError(
            "The manifest's photos are named by URL. Add --fetch to download them.", "photos_by_url"
        )
    return LeafSet(
        sorted(entries, key=lambda entry: entry.file),
        sorted(skipped, key=lambda one: one.file),
        shared("credit"),
        shared("licence"),
        shared("name") if descriptions else "",
        notes,
        shared("region") if descriptions else "",
    )
