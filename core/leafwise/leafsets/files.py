"""The files of a leaf set: which there are, which are photos and which are a system's litter."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from leafwise.formats.charsets import FILE_NAMES, encoding_of
from leafwise.leafsets.records import Skipped
from leafwise.photos.file_types import named_as_photo

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".geojson")
_LITTER = re.compile(
    r"(?i)__macosx|thumbs\.db.*|ehthumbs.*\.db|desktop\.ini|icon\r|@eadir|\$recycle\.bin|~\$.*"
    r"|system volume information|lost\+found|__pycache__|.*:zone\.identifier|\._.*|\.ds_store"
    r"|picasa\.ini|zbthumbnail\.info|pax_global_header|\.~lock\..*"
)


class UniqueNames:
    """Turns the second "a.jpg" into "a (2).jpg"."""

    def __init__(self, key: Callable[[str], str] = str) -> None:
        self._key = key
        self._copies: dict[str, int] = {}

    def claim(self, name: str) -> str:
        unique, key = name, self._key(name)
        stem, suffix = posixpath.splitext(name)
        while self._key(unique) in self._copies:
            self._copies[key] += 1
            unique = f"{stem} ({self._copies[key]}){suffix}"
        self._copies[self._key(unique)] = 1
        return unique


@dataclass
class Listing:
    """Files by their path within the set, and those that could not be had."""

    files: dict[str, Path] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _names: UniqueNames = field(default_factory=UniqueNames)

    def add(self, name: str, path: Path) -> None:
        """Keep both of two files whose names are equal, or become so when normalised."""
        self.files[self._names.claim(name)] = path


def is_litter(name: str) -> bool:
    """What operating systems and tools leave behind. A hidden photo is not litter."""
    *folders, last = name.split("/")
    if any(part.startswith(".") or _LITTER.fullmatch(part) for part in folders):
        return True
    return bool(_LITTER.fullmatch(last)) or (last.startswith(".") and not named_as_photo(last))


def named_as_table(name: str) -> bool:
    return name.lower().endswith(_TABLES)


def not_a_photo(name: str) -> Skipped:
    if PurePosixPath(name).suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"):
        return Skipped(name, "An archive within the set is not opened. Import it on its own.")
    return Skipped(name, "Not a JPEG, PNG, WebP, TIFF, HEIC or AVIF photo.")


def readable_name(name: str) -> str:
    """A file's name as text that can be stored: composed, and with no undecodable bytes."""
    name = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", name)
    if re.search("[\udc80-\udcff]", name):  # bytes that the system could not decode
        raw = name.encode("utf-8", "surrogateescape")
        name = raw.decode(encoding_of(raw, FILE_NAMES) or "ascii", "replace")
    return unicodedata.normalize("NFC", name.replace("\0", "\ufffd"))


def list_folder(root: Path) -> Listing:
    """Every file below a folder. Links are followed, as the folder is the operator's own."""
    listing = Listing()
    pending: list[tuple[Path, str, tuple[Path, ...]]] = [(root, "", ())]
    while pending:
        folder, prefix, above = pending.pop()
        try:
            real = folder.resolve()
            with os.scandir(folder) as scan:
                children = sorted(scan, key=lambda child: child.name)
        except OSError as error:
            reason = f"The folder cannot be read: {error.strerror}."
            listing.skipped.append(Skipped(prefix or ".", reason))
            continue
        if any(parent.is_relative_to(real) for parent in above):
            listing.skipped.append(Skipped(prefix, "A link back to a folder that holds it."))
            continue
        for child in children:
            name = prefix + readable_name(child.name)
            try:
                is_folder, is_file = child.is_dir(), child.is_file()
            except OSError:
                is_folder = is_file = False
            if is_litter(f"{name}/" if is_folder else name):
                continue
            if is_folder:
                pending.append((Path(child.path), f"{name}/", (*above, real)))
            elif is_file:
                listing.add(name, Path(child.path))
            else:
                listing.skipped.append(Skipped(name, "A broken link, or not a regular file."))
    return listing
