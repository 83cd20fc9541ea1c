"""The archive that a leaf set is exported to, and read back from without any guessing."""

import io
import json
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leafwise.errors import InputError
from leafwise.formats.tabular import read_sheet, write_csv
from leafwise.formats.zip_sink import Sink
from leafwise.leafsets.files import UniqueNames, is_litter, readable_name
from leafwise.leafsets.manifests.provenance import PROVENANCE
from leafwise.leafsets.manifests.reading import Manifest
from leafwise.leafsets.records import Row
from leafwise.photos.file_types import format_of, named_as_photo

FORMAT = "leafwise-leaf-set"
VERSION = 1
DESCRIPTION = "leafwise.json"
MANIFEST = "manifest.csv"
_DESCRIBED = ("name", "credit", "licence", "region")
_FIRST_COLUMNS = ["file", "species"]

_Line = tuple[str, str, dict[str, str]]


@dataclass(frozen=True)
class Exported:
    file: str
    species: str
    provenance: dict[str, str]
    read: Callable[[], bytes]


def manifest_csv(leaves: Iterable[Exported]) -> str:
    """The leaves as a manifest that is safe to open in a spreadsheet. No photo is read."""
    return _csv([(leaf.file, leaf.species, leaf.provenance) for leaf in leaves])


def stream_archive(
    leaves: Iterable[Exported], *, name: str, credit: str, licence: str, region: str = ""
) -> Iterator[bytes]:
    """A ZIP that `open_leaf_set` reads back whole, in pieces of about one photo."""
    sink = Sink()
    description = {"format": FORMAT, "version": VERSION}
    description |= {"name": name, "credit": credit, "licence": licence, "region": region}
    names = UniqueNames(str.casefold)  # so that it also unpacks on Windows and macOS
    lines: list[_Line] = []
    with zipfile.ZipFile(sink, "w") as archive:
        _write(archive, DESCRIPTION, json.dumps(description, indent=2).encode())
        for leaf in leaves:
            photo = leaf.read()
            file = names.claim(_member_name(leaf.file, photo))
            _write(archive, file, photo)
            lines.append((file, leaf.species, leaf.provenance))
            yield sink.take()
        # The byte order mark makes Excel read it as UTF-8.
        _write(archive, MANIFEST, _csv(lines).encode("utf-8-sig", "replace"))
    yield sink.take()


def read_description(path: Path) -> dict[str, str] | None:
    """An export's name, credit, licence and region; None if the file is some other JSON."""
    try:
        with path.open("rb") as stream:
            description = json.loads(stream.read(1 << 20))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"{DESCRIPTION} is damaged. Export the set again, or remove that file.",
            "damaged_archive",
        ) from error
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        return None
    if description.get("version") != VERSION:
        raise InputError(
            f"The set was exported in format version {description.get('version')}, and this "
            f"Leafwise reads version {VERSION}. Upgrade Leafwise.",
            "unsupported_version",
        )
    return {key: str(description.get(key) or "") for key in _DESCRIBED}


def read_exported_manifest(name: str, path: Path) -> Manifest | None:
    """The rows with every header and cell as written; None if the columns were rearranged."""
    sheet = read_sheet(path, is_header=lambda row: row[:2] == _FIRST_COLUMNS, strip=False)
    if sheet.header[:2] != _FIRST_COLUMNS:
        return None
    keys, base = sheet.header[2:], posixpath.dirname(name)
    rows = (
        Row(f"{name}, line {line}", file, species, _filled(keys, rest), base=base)
        for line, (file, species, *rest) in sheet.rows
    )
    return Manifest(rows, sheet.notes)


def _filled(keys: list[str], cells: list[str]) -> dict[str, str]:
    return {key: text for key, text in zip(keys, cells, strict=False) if text}


def _csv(lines: Sequence[_Line]) -> str:
    present = dict.fromkeys(key for _, _, provenance in lines for key in provenance)
    keys = list(dict.fromkeys([*(key for key in PROVENANCE if key in present), *present]))
    rows = ([file, species, *(more.get(key, "") for key in keys)] for file, species, more in lines)
    text = io.StringIO()
    write_csv(text, [*_FIRST_COLUMNS, *keys], rows)
    return text.getvalue().replace("\0", "\ufffd")


def _member_name(file: str, photo: bytes) -> str:
    """The file's own path, changed only where it would be refused or ignored on the way back."""
    parts = re.split(r"[/\\]", re.sub(r'[\x00-\x1f:"]', "_", readable_name(file)))
    parts = [part.strip()[-120:] for part in parts[-8:] if part.strip(". ") and part.strip()]
    parts = [f"_{part}" if is_litter(f"{part}/") else part for part in parts]
    name = readable_name("/".join(parts) or "leaf")
    if named_as_photo(name):
        return name
    return name + (".png" if format_of(photo) == "PNG" else ".jpg")


def _write(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    member = zipfile.ZipInfo(name)  # its fixed date makes equal sets give equal archives
    member.external_attr = 0o100644 << 16
    archive.writestr(member, data)
