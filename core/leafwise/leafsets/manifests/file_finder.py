"""Which file of a set a manifest's cell means. No file outside the set can be found."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from leafwise.errors import InputError
from leafwise.names import name_key, name_or_none
from leafwise.photos.file_types import named_as_photo

_Folders = dict[str | None, list[str]]

_ABSOLUTE = re.compile(r"(?i)/|~/|[a-z]:/|[a-z]+://?")
_OUTSIDE = "The path leads outside the set's folder, so it is not read."


class FileFinder:
    """The files are listed only when one is first looked for, which a table of URLs never does."""

    def __init__(self, list_files: Callable[[], dict[str, Path]]) -> None:
        self._list_files = list_files
        self._by_folder: dict[tuple[tuple[str, ...], str, str], _Folders] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        return self._list_files()

    @cached_property
    def _indexes(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The files by every trailing part of their paths, and the photos also without suffix."""
        endings, stems = defaultdict(list), defaultdict(list)
        for name in sorted(self.files):
            for ending in _endings(_fold(name)):
                endings[ending].append(name)
                if named_as_photo(ending):
                    stems[_stem(ending)].append(name)
        return endings, stems

    def has(self, reference: str, base: str) -> bool:
        with suppress(InputError):
            return bool(reference and self.find(reference, base))
        return False

    def exact(self, reference: str, base: str) -> str | None:
        """The file at just this path, from the manifest's folder `base` or from the set's."""
        path = _tidy(reference)
        paths = (posixpath.normpath(posixpath.join(folder, path)) for folder in (base, ""))
        return next((path for path in paths if path in self.files), None)

    def find(self, reference: str, base: str, species: str = "", *, moved: bool = True) -> str:
        """The one file meant, however its path is spelt. Raises `InputError` with the reason.

        With `moved`, an absolute path also finds a file of its name in some other folder.
        """
        if found := self.exact(reference, base):
            return found
        path = _tidy(reference)
        absolute = bool(_ABSOLUTE.match(path))
        joined = posixpath.normpath(posixpath.join(base, path))
        if not absolute and joined.split("/")[0] == "..":
            raise InputError(_OUTSIDE)
        path = joined if path.startswith("../") else path
        for spelling in dict.fromkeys([_fold(path), _fold(unquote(path))]):
            for index, key in zip(self._indexes, (spelling, _stem(spelling)), strict=True):
                if matches := _matches(index, key, base, absolute and moved, species):
                    return self._only(matches, key, base, species)
        raise InputError(_OUTSIDE if absolute else "The set has no such file.")

    def _only(self, matches: list[str], path: str, base: str, species: str) -> str:
        if len(matches) > 1:
            # Every species may have a "1.jpg". Those are sorted by folder once, and not per row.
            group = (tuple(matches), path, base)
            if group not in self._by_folder:
                self._by_folder[group] = _by_folder(matches, path, base)
            folders = self._by_folder[group]
            matches = folders.get(name_key(species)) or folders[None]
        if len(matches) > 1:
            raise InputError(
                f"{len(matches)} files match, such as '{matches[0]}' and '{matches[1]}'. "
                "Give the whole path."
            )
        return matches[0]


def _by_folder(matches: list[str], path: str, base: str) -> _Folders:
    """The closest matches under None, and under the name key of each folder above them."""
    matches = [name for name in matches if name.startswith(f"{base}/")] or matches
    matches = [name for name in matches if _is_whole(name, path, base)] or matches
    folders: _Folders = {None: matches}
    for name in matches:
        for key in set(map(name_key, name.split("/")[:-1])):
            folders.setdefault(key, []).append(name)
    return folders


def _matches(
    index: dict[str, list[str]], path: str, base: str, moved: bool, species: str
) -> list[str]:
    for ending in _endings(path):
        matches = index.get(ending, [])
        if ending != path:
            # With folders dropped, "Acer/1.jpg" must not come to mean "Quercus/1.jpg".
            whole = [name for name in matches if _is_whole(name, ending, base)]
            elsewhere = (name for name in matches if moved and not _other_species(name, species))
            matches = whole or list(elsewhere)
        if matches:
            return matches
    return []


def _is_whole(name: str, ending: str, base: str) -> bool:
    return ending.count("/") in (name.count("/"), name.removeprefix(f"{base}/").count("/"))


def _other_species(name: str, species: str) -> bool:
    folder = name_or_none(posixpath.basename(posixpath.dirname(name)))
    return folder is not None and folder.rank == "species" and folder.key != name_key(species)


def _tidy(reference: str) -> str:
    path = unicodedata.normalize("NFC", reference.strip().strip('"')).replace("\\", "/")
    return posixpath.normpath(path)


def _fold(path: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", path).casefold().split())


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if named_as_photo(path) else path


def _endings(path: str) -> list[str]:
    parts = path.split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]
