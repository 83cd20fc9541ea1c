"""Matching the rows of manifests with the files of a set, and reporting those that conflict."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets.files import not_a_photo
from leafwise.leafsets.manifests.file_finder import FileFinder
from leafwise.leafsets.manifests.reading import is_url
from leafwise.leafsets.records import Entry, Row, Skipped
from leafwise.names import parse_name
from leafwise.photos.file_types import is_photo, named_as_photo

NO_SPECIES = "The row gives no species."
BY_URL = "The photo is named by URL. Add --fetch to download it."


def label_photos(
    rows: Iterable[Row], finder: FileFinder
) -> tuple[list[Entry], list[Skipped], set[str]]:
    """The entries that rows give, the rows that give none, and every file that they mention."""
    claims: dict[str, list[Row]] = defaultdict(list)
    skipped = []
    unmatched = []
    for row in rows:
        try:
            claims[finder.find(row.file, row.base, row.species, moved=False)].append(row)
        except InputError as error:
            reason = BY_URL if is_url(row.file) else str(error)
            unmatched.append((row, reason if row.file else "The row names no file."))
    # A path from another computer may match a file by name, unless another row means that file.
    taken = set(claims)
    for row, reason in unmatched:
        with suppress(InputError):
            if (name := finder.find(row.file, row.base, row.species)) not in taken:
                claims[name].append(row)
                continue
        skipped.append(Skipped(row.file or row.place, f"{reason} ({row.place})"))
    entries = []
    for name, claiming in claims.items():
        try:
            if is_photo(name, finder.files[name]):
                entries.append(_entry(name, finder.files[name], claiming))
            else:
                skipped.append(not_a_photo(name))
        except InputError as error:
            skipped.append(Skipped(name, str(error)))
    return entries, skipped, set(claims)


def _entry(name: str, path: Path, rows: list[Row]) -> Entry:
    by_species: dict[str, Row] = {}
    for row in rows:
        try:
            if row.species:
                by_species.setdefault(parse_name(row.species).key, row)
        except InputError as error:
            raise InputError(f"{error} ({row.place})") from error
    if not by_species:
        raise InputError(f"{rows[0].fault or NO_SPECIES} ({rows[0].place})")
    first, *others = by_species.values()
    if others:
        raise InputError(
            f"Listed both as '{first.species}' ({first.place}) and as '{others[0].species}' "
            f"({others[0].place}). Remove the wrong row."
        )
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for key, value in row.provenance.items():
            values[key][value] = None
    provenance = {key: " | ".join(given) for key, given in values.items()}
    if len(values.get("organ", ())) > 1:
        provenance["organ as written"] = provenance.pop("organ")
    return Entry(name, path, first.species, provenance)


def lists_photos(rows: list[Row], finder: FileFinder, photos: dict[str, Path]) -> bool:
    """Whether the rows name these photos. A bare "17" may match by chance, so most such must."""
    matched = 0
    for row in rows:
        with suppress(InputError):
            if finder.find(row.file, row.base, row.species) in photos:
                matched += len(rows) if named_as_photo(row.file) else 1
        if 2 * matched > len(rows):
            return True
    return False
