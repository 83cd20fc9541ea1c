"""From a folder, a manifest or an archive to labelled photos, accounting for every file."""

import posixpath
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from leafwise.errors import InputError
from leafwise.leafsets import export
from leafwise.leafsets.archives import is_archive, unpack
from leafwise.leafsets.files import (
    Listing,
    list_folder,
    named_as_table,
    not_a_photo,
    readable_name,
)
from leafwise.leafsets.folders import read_folders
from leafwise.leafsets.manifests.entries import BY_URL, label_photos, lists_photos
from leafwise.leafsets.manifests.file_finder import FileFinder
from leafwise.leafsets.manifests.occurrences import occurrence_rows
from leafwise.leafsets.manifests.reading import Manifest, read_manifest
from leafwise.leafsets.records import Entry, LeafSet, Row, Skipped
from leafwise.leafsets.tables.choices import Choices, Columns
from leafwise.leafsets.tables.darwin_core import find_darwin_core
from leafwise.photos.file_types import is_photo
from leafwise.photos.limits import DEFAULT_LIMITS, Limits

_MANIFEST_BYTES = 100_000_000
_UNLISTED = "The manifest does not list this photo."
_REMOTE = re.compile(r"(?i)(?!file:)[a-z]{2,}://")


@contextmanager
def open_leaf_set(
    path: Path,
    limits: Limits = DEFAULT_LIMITS,
    *,
    scratch: Path | None = None,
    species_column: str | None = None,
    columns: Columns = (),
    accept: Collection[str] = (),
    by_url: Callable[[Row], None] | None = None,
) -> Iterator[LeafSet]:
    """Read a folder, a manifest, a ZIP or a tar.

    An archive is unpacked below `scratch`, or the system's temporary folder, and its entries'
    paths last only as long as the `with` block. A file that cannot be used is in `skipped`.
    `species_column` is the header of a manifest's species, where the one chosen is wrong.
    `columns` and `accept` are as for `stream_checklist`.

    `by_url` is called with each row that names its photo by URL. These rows are not kept, so
    their table may have any size. Without `by_url` they are skipped.
    """
    reader = _Reader(Choices(species_column, columns, accept), by_url)
    if path.is_dir():
        yield reader.listing(list_folder(path), readable_name(path.resolve().name))
        return
    with _open(path) as stream:
        if is_archive(stream) and not _is_workbook(path, stream):
            with tempfile.TemporaryDirectory(prefix="leafwise-", dir=scratch) as folder:
                yield reader.listing(unpack(stream, Path(folder), limits), "")
            return
    if path.name == "meta.xml":
        yield reader.listing(list_folder(path.parent), "")
    else:
        yield reader.lone_manifest(path)


@dataclass(frozen=True)
class _Reader:
    choices: Choices
    by_url: Callable[[Row], None] | None

    def lone_manifest(self, path: Path) -> LeafSet:
        """A manifest that was given by its path. The set is the folder that it lies in."""
        name = readable_name(path.name)
        if is_photo(name, path) or not (named_as_table(name) or self.by_url or _is_small(path)):
            raise InputError(
                f"{name} is not a leaf set. Give a folder, a manifest, a ZIP or a tar.",
                "not_a_leaf_set",
            )
        if name.lower().endswith((".zip", ".tar", ".gz", ".tgz")):
            raise InputError(f"{name} is empty or damaged: it is no ZIP or tar.", "not_an_archive")
        finder = FileFinder(lambda: list_folder(path.parent).files | {name: path})
        described = _description(finder, name)
        manifest = self._manifest(name, path, finder, guess=True, exported=bool(described))
        rows = self._local_rows(manifest, lambda row: False)
        if manifest.has_urls and not rows:
            return LeafSet([], [], notes=manifest.notes)
        entries, skipped, mentioned = label_photos(rows, finder)
        others = ((file, at) for file, at in finder.files.items() if file not in mentioned)
        skipped += [Skipped(file, _UNLISTED) for file, at in others if is_photo(file, at)]
        return _leaf_set(entries, skipped, [described] if described else [], manifest.notes)

    def listing(self, listing: Listing, root_name: str) -> LeafSet:
        """The files of a folder or an archive."""
        files = listing.files
        if not files and not listing.skipped:
            raise InputError("The leaf set holds no files.", "empty_leaf_set")
        photos = {name: path for name, path in files.items() if is_photo(name, path)}
        if (self.by_url or not photos) and self._darwin_core(files, alone=not photos):
            if not photos:
                return LeafSet([], listing.skipped, notes=listing.notes)
            # The archive's data files are tables too, and must not give their URLs again.
            return replace(self, by_url=lambda row: None)._files(listing, root_name, photos)
        return self._files(listing, root_name, photos)

    def _files(self, listing: Listing, root_name: str, photos: dict[str, Path]) -> LeafSet:
        """The photos by their manifests, or by their species folders where there is none."""
        files, skipped, notes = listing.files, list(listing.skipped), list(listing.notes)
        folders, finder = read_folders(photos, root_name), FileFinder(lambda: files)
        tables = [name for name in files if named_as_table(name) and name not in photos]

        rows: list[Row] = []
        with_manifest: set[str] = set()  # the folders whose photos a manifest must list
        handled, descriptions, read_any = set(tables), [], False
        for name in tables:
            if described := _description(finder, name):
                descriptions.append(described)
                handled.add(posixpath.join(posixpath.dirname(name), export.DESCRIPTION))
            try:
                manifest = self._manifest(
                    name, files[name], finder, guess=not folders.entries, exported=bool(described)
                )
                own = self._local_rows(
                    manifest, lambda row: bool(photos) and finder.has(row.file, row.base)
                )
                only_urls = manifest.has_urls and not own
                if folders.entries and not (only_urls or lists_photos(own, finder, photos)):
                    raise InputError("Not used as a manifest: it does not list the set's photos.")
            except InputError as error:
                if self.by_url and len(files) == 1:
                    raise
                skipped.append(Skipped(name, str(error)))
                continue
            rows += own
            notes += [f"{name}: {note}" for note in manifest.notes]
            read_any = True
            if not only_urls:
                with_manifest.add(posixpath.dirname(name))
        asked = self.choices.species or next((text for _, text in self.choices.columns), None)
        if asked is not None and not read_any:
            why = "".join(f" {one.file}: {one.reason}" for one in skipped if one.file in tables[:3])
            raise InputError(
                f"The set has no manifest with a column '{asked}'.{why}",
                "unknown_column",
            )

        entries, refused, mentioned = label_photos(rows, finder)
        prefixes = tuple(f"{folder}/" if folder else "" for folder in with_manifest)
        unlisted = {name for name in photos if name not in mentioned and name.startswith(prefixes)}
        settled = mentioned | unlisted
        entries += [entry for entry in folders.entries if entry.file not in settled]
        skipped += refused + [one for one in folders.skipped if one.file not in settled]
        skipped += [Skipped(name, _UNLISTED) for name in unlisted]
        skipped += map(not_a_photo, files.keys() - photos.keys() - handled - mentioned)
        notes += folders.notes if photos.keys() - settled else []
        return _leaf_set(entries, skipped, descriptions, notes)

    def _darwin_core(self, files: dict[str, Path], *, alone: bool) -> bool:
        """Whether the files are a Darwin Core Archive, whose rows have then gone to `by_url`."""
        if not (archive := find_darwin_core(files)):
            return False
        if self.by_url is None:
            raise InputError(
                "This is a Darwin Core Archive, whose photos are named by URL. "
                "Add --fetch to download them.",
                "photos_by_url",
            )
        rows = occurrence_rows(archive)
        if rows is None and alone:
            raise InputError("This Darwin Core Archive names no photos.", "empty_leaf_set")
        for row in rows or ():
            self.by_url(row)
        return True

    def _manifest(
        self, name: str, path: Path, finder: FileFinder, *, guess: bool, exported: bool
    ) -> Manifest:
        choices, small = self.choices, _is_small(path)
        if small or self.by_url:
            as_written = exported and not (choices.species or choices.columns)
            exact = export.read_exported_manifest(name, path) if as_written else None
            found = exact or read_manifest(name, path, finder, guess=guess, choices=choices)
            if small or found.has_urls:
                return found
        raise InputError(
            f"A manifest may have at most {_MANIFEST_BYTES // 10**6} MB. "
            "If its photos are named by URL, add --fetch.",
            "table_too_large",
        )

    def _local_rows(self, manifest: Manifest, has_copy: Callable[[Row], bool]) -> list[Row]:
        """Give `by_url` its rows. Return the others, and those whose photo the set has too."""
        local = []
        for row in manifest.rows:
            if self.by_url and (_REMOTE.match(row.file) or (manifest.has_urls and not row.file)):
                self.by_url(row)
                if not has_copy(row):
                    continue
            local.append(row)
        return local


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


def _is_small(path: Path) -> bool:
    return path.stat().st_size <= _MANIFEST_BYTES


def _description(finder: FileFinder, manifest: str) -> dict[str, str] | None:
    """What the `leafwise.json` beside an exported manifest says."""
    folder, name = posixpath.split(manifest)
    if name != export.MANIFEST:
        return None
    path = finder.files.get(posixpath.join(folder, export.DESCRIPTION))
    return export.read_description(path) if path else None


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
