"""Choosing a manifest's columns of photos and species, and reading its rows."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from leafwise.errors import InputError
from leafwise.formats.tabular import read_sheet
from leafwise.leafsets.manifests.file_finder import FileFinder
from leafwise.leafsets.manifests.photo_columns import more_photos, organs_of
from leafwise.leafsets.manifests.provenance import PROVENANCE, organ_of, provenance_keys
from leafwise.leafsets.records import Row
from leafwise.leafsets.tables.choices import Choices
from leafwise.leafsets.tables.columns import (
    cell,
    find_column,
    find_columns,
    has_value,
    header_key,
    listed,
)
from leafwise.leafsets.tables.species_column import (
    SAMPLE_ROWS,
    NameColumns,
    SpeciesColumn,
    choose_species_column,
    names_column,
    title,
)
from leafwise.photos.file_types import named_as_photo
from leafwise.photos.organs import ORGANS

# Each list of headers is in order of preference, in the form that `header_key` gives.
_PHOTO_URL = "imageurl photourl pictureurl imgurl mediaurl imagelink photolink accessuri"
_PHOTO = f"""file filename filepath path relativepath fullpath image imagefile imagefilename
    imagepath imagename images img imgpath imgname imgfile photo photofile photofilename photopath
    photoname photos photograph picture picturefile scan fname files associatedmedia media
    {_PHOTO_URL} url datei dateiname dateipfad pfad bild bilddatei foto fichier nomdufichier
    nomfichier chemin archivo nombredearchivo imagen arquivo imagem immagine bestand bestandsnaam
    plik fil filnamn 文件名 ファイル名 файл uri link identifier"""
_PHOTO_OR_ID = f"{_PHOTO} imageid photoid id name"
_FOLDER = "folder directory dir subfolder ordner dossier carpeta"

_Rows = list[list[str]]


@dataclass(frozen=True)
class Manifest:
    rows: Iterator[Row]
    notes: list[str]  # complete once the rows have been read
    has_urls: bool = False  # whether any of the first rows names its photo by URL


def read_manifest(
    name: str, path: Path, finder: FileFinder, *, guess: bool, choices: Choices
) -> Manifest:
    """Choose the columns by the first rows, and stream the rest.

    With `guess`, a table whose headers say nothing is read too.
    """
    sheet = read_sheet(path, is_header=partial(_is_header, choices))
    header, base = sheet.header, posixpath.dirname(name)
    if len(find_columns(header, "gbifid mediatype")) == 2 and not find_columns(header, _PHOTO):
        raise InputError(
            "This is a 'Simple' download from GBIF, which has no links to photos. Download the "
            "same search as a 'Darwin Core Archive', and import that ZIP with --fetch.",
            "not_a_manifest",
        )
    has_file = partial(finder.has, base=base)
    sample = list(islice(sheet.rows, SAMPLE_ROWS))
    if any(_names_photo(text) and (is_url(text) or has_file(text)) for text in header):
        sample.insert(0, (sheet.header_line, header))  # there is no header
        header = [""] * len(header)
    chosen = [at for at, key in choices.fields(header).items() if header_key(key) == "file"]
    written, header, cells = header, choices.renamed(header), [row for _, row in sample]
    photo, species = _columns(header, cells, has_file, guess, choices, chosen)
    has_urls = any(is_url(row[photo]) for row in cells)
    find = partial(_photo_named, finder, base, has_urls)
    organs = organs_of(written, chosen or [photo, *more_photos(header, cells, photo, find)])
    folder = find_column(header, _FOLDER)
    keys = provenance_keys(header, {*organs, *species.columns.used})
    headers, notes = frozenset(map(header_key, header)), [species.note]
    if len(organs) > 1:
        titles = " and ".join(title(written, at) for at in organs)
        notes.append(f"The photos were read from the columns {titles}.")
    read = {folder, *species.columns.parts}
    if kept := [at for at, key in keys.items() if key not in PROVENANCE and at not in read]:
        notes.append(
            f"These columns are only kept with each photo: {', '.join(keys[at] for at in kept)}. "
            "To read one as a field, map it (--column FIELD=HEADING)."
        )

    def rows() -> Iterator[Row]:
        odd_organs = set()
        for line, row in chain(sample, sheet.rows):
            provenance = {key: row[at] for at, key in keys.items() if row[at]}
            extra = enumerate(row[len(header) :], len(header) + 1)
            provenance |= {f"column {number}": text for number, text in extra if text}
            if organ := organ_of(word := provenance.pop("organ", "")):
                provenance["organ"] = organ
            elif has_value(word):
                provenance["organ as written"] = word
                odd_organs.add(word)
            try:
                (label, common), fault = species.read(row), ""
            except InputError as error:
                label, common, fault = "", "", str(error)
            if common:
                provenance.setdefault("common_name", common)
            filled = [at for at in organs if cell(row, at)] or [photo]
            if len(filled) > 1:  # the photos of one row show one plant
                provenance.setdefault("plant_id", row[filled[0]])
            for at in filled:
                own = provenance | ({"organ": shown} if (shown := organs[at]) else {})
                for file in _references(cell(row, at), cell(row, folder), finder, base):
                    yield Row(f"{name}, line {line}", file, label, own, fault, base, headers)
        notes.extend(sheet.notes)
        if odd_organs:
            notes.append(
                f"These name no organ, so their photos have none: {listed(sorted(odd_organs))}. "
                f"The organs are {', '.join(ORGANS)}."
            )

    return Manifest(rows(), notes, has_urls)


def _photo_named(finder: FileFinder, base: str, by_url: bool, text: str) -> str:
    """The URL, or else the set's photo, that a cell names first. Empty if it names none."""
    if by_url or is_url(text):
        return text if by_url and is_url(text) else ""
    with suppress(InputError):
        if named_as_photo(text):
            return finder.find(_references(text, "", finder, base)[0], base)
    return ""


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def split_urls(text: str) -> list[str]:
    """A cell may list several URLs, and a URL may itself hold a comma."""
    return list(filter(None, re.split(r"(?i)\s*\|\s*|[\s;,]+(?=https?://)", text.strip())))


def _is_header(choices: Choices, row: list[str]) -> bool:
    names = NameColumns.find(row)
    photos = [at for at in find_columns(row, _PHOTO_OR_ID) if names is None or at != names.name]
    return choices.is_header(row) or (names_column(row, choices.species) and bool(photos))


def _columns(
    header: list[str],
    rows: _Rows,
    has_file: Callable[[str], bool],
    guess: bool,
    choices: Choices,
    chosen: list[int],
) -> tuple[int, SpeciesColumn]:
    """The column of photos and the column of species."""
    headed = NameColumns.find(header)
    readable = bool(headed or guess or choices.species)
    candidates = find_columns(header, _PHOTO_OR_ID)
    photo = chosen[0] if chosen else _url_column(header, rows, has_file)
    if photo is None:
        # A bare "17" that matches a file counts for less than "17.jpg".
        photo = _best(candidates, rows, lambda text: 2 * _names_photo(text) + has_file(text))
    if photo is None and readable:
        photo = _best(range(len(header)), rows, _names_photo)
    if photo is None:
        photo = next((at for at in candidates if headed is None or at != headed.name), None)
    species = None
    if photo is not None and (readable or any(is_url(row[photo]) for row in rows)):
        if not any(header) and len(header) == 2:
            header = ["file", "species"] if photo == 0 else ["species", "file"]
        known = find_columns(header, " ".join([*PROVENANCE.values(), _FOLDER, "author"]))
        # A column headed "tree" or "plant" may hold ids, but it may also hold the species.
        others = {photo, *known} - set(find_columns(header, "tree plant"))
        species = choose_species_column(header, rows, choices, others)
    if photo is None or species is None:
        lacking = "the photo, such as 'file'" if photo is None else "the species, such as 'species'"
        raise InputError(
            f"Not a manifest: no column names {lacking}. Its columns are: {listed(header)}.",
            "not_a_manifest",
        )
    return photo, species


def _url_column(header: list[str], rows: _Rows, has_file: Callable[[str], bool]) -> int | None:
    """The column of the photos' URLs. None if there is none, or the set has the files itself."""
    urls = [[text for text in column if is_url(text)] for column in zip(*rows, strict=False)]
    if not any(urls):
        return None
    headed, for_urls = find_columns(header, _PHOTO), find_columns(header, _PHOTO_URL)
    cells = ((at, cell(row, at)) for row in rows for at in range(len(header)))
    paths = (text for at, text in cells if at in headed or named_as_photo(text))
    if any(has_file(text) for text in paths if not is_url(text)):
        return None
    likeliest_first = chain(
        (at for at in for_urls if urls[at]),
        (at for at in [*headed, *range(len(header))] if any(map(_names_photo, urls[at]))),
        (at for at in headed if urls[at] and not for_urls),  # beside "image_url", "url" is a page
    )
    return next(likeliest_first, None)


def _best(columns: Iterable[int], rows: _Rows, merit: Callable[[str], int]) -> int | None:
    """The column whose cells have most merit, if any has some."""
    merits = {at: sum(merit(row[at]) for row in rows) for at in columns}
    return max(merits, key=merits.__getitem__) if any(merits.values()) else None


def _names_photo(text: str) -> bool:
    return named_as_photo(text.partition("?")[0] if is_url(text) else text)


def _references(text: str, folder: str, finder: FileFinder, base: str) -> list[str]:
    """The photos in a cell, which may list several, as Darwin Core's associatedMedia does."""
    if is_url(text):
        return split_urls(text)
    parts = [part.strip() for part in re.split(r"[|;,\n]", text) if part.strip()]
    if len(parts) < 2 or not all(map(named_as_photo, parts)) or finder.exact(text, base):
        parts = [text]
    return [
        f"{folder}/{part}" if part and folder and finder.has(f"{folder}/{part}", base) else part
        for part in parts
    ]
