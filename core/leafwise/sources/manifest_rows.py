"""The photos of a manifest whose cells are URLs. iNaturalist's CSV export is one."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from leafwise.errors import InputError
from leafwise.formats.tabular import stream_sheet
from leafwise.leafsets.columns import NameColumns, cell, find_column, find_columns
from leafwise.leafsets.files import named_as_photo
from leafwise.leafsets.manifest import PROVENANCE
from leafwise.leafsets.species_column import choose_species_column, names_column
from leafwise.names import parse_name
from leafwise.sources.licences import RESERVED
from leafwise.sources.records import RemotePhoto, TableRow, observation_plant_id, split_urls

# Header keys, in order of preference.
_ONLY_URLS = "imageurl photourl pictureurl imgurl mediaurl imagelink photolink accessuri"
_FILES = """associatedmedia file filename filepath path image images img photo photos picture media
    datei bild foto fichier url uri link identifier"""
_FIELDS = {
    "licence": f"photolicence photolicense imagelicence imagelicense {PROVENANCE['licence']}",
    "credit": f"{PROVENANCE['credit']} author username userlogin {PROVENANCE['collector']}",
    "source_url": "sourceurl references source pageurl page url link",
    "plant_id": PROVENANCE["plant_id"],
    "organ": "organ plantpart part",
    "date": PROVENANCE["date"],
}
_SAMPLE_ROWS = 200
_URL = re.compile(r"(?i)https?://")

_Rows = Iterable[tuple[int, list[str]]]


def manifest_rows(
    name: str, path: Path, beside: Collection[str], species_column: str | None, notes: list[str]
) -> Iterator[TableRow] | None:
    """None if the file is no such manifest, or its photos are among the file names `beside` it."""

    def is_header(row: list[str]) -> bool:
        return names_column(row, species_column) and bool(
            find_columns(row, f"{_ONLY_URLS} {_FILES}")
        )

    try:
        sheet = stream_sheet(path, is_header=is_header)
        sample = list(islice(sheet.rows, _SAMPLE_ROWS))
    except InputError:
        return None  # reading it as a leaf set says what is wrong
    cells = [row for _, row in sample]
    column = _url_column(sheet.header, cells)
    local = any(
        _is_local(row[at], path.parent, beside)
        for at in find_columns(sheet.header, _FILES)
        if at != column
        for row in cells
    )
    if column is None or local:
        return None
    others = {column, *find_columns(sheet.header, f"{_FIELDS['credit']} {_FIELDS['licence']}")}
    species = choose_species_column(sheet.header, cells, species_column, others)
    if species is None:
        raise InputError(
            f"{name} names photos by URL, but no column names the species, such as 'species'.",
            "not_a_manifest",
        )
    notes.append(f"{name}: {species.note}")
    return _rows(name, sheet.header, chain(sample, sheet.rows), species.columns, column)


def _is_local(text: str, folder: Path, beside: Collection[str]) -> bool:
    parts = re.split(r"[/\\]", text)
    if _URL.match(text) or ".." in parts:
        return False
    # Unlike `Path.is_file`, this takes a name of any length.
    return parts[-1] in beside or os.path.isfile(folder.joinpath(*parts))  # noqa: PTH113


def _is_export(header: list[str]) -> bool:
    return all(find_columns(header, key) for key in ("id", "imageurl", "qualitygrade userlogin"))


def _url_column(header: list[str], rows: list[list[str]]) -> int | None:
    def has_urls(column: int) -> bool:
        return any(_URL.match(row[column]) for row in rows)

    def has_photos(column: int) -> bool:
        cells = (row[column] for row in rows if _URL.match(row[column]))
        return any(named_as_photo(text.partition("?")[0]) for text in cells)

    if _is_export(header):
        return find_column(header, "imageurl")
    named = find_columns(header, _FILES)
    likeliest_first = chain(
        filter(has_urls, find_columns(header, _ONLY_URLS)),
        filter(has_photos, [*named, *range(len(header))]),
        filter(has_urls, named),
    )
    return next(likeliest_first, None)


def _rows(
    name: str, header: list[str], rows: _Rows, names: NameColumns, column: int
) -> Iterator[TableRow]:
    fields = {
        key: [at for at in find_columns(header, spellings) if at != column]
        for key, spellings in _FIELDS.items()
    }
    fields["licence"] = fields["licence"][:1]  # a photo's blank is not filled from its record's
    observation = find_column(header, "id") if _is_export(header) else None
    for line, row in rows:
        place = f"{name}, line {line}"
        given = {
            key: next(filter(None, (cell(row, at) for at in columns)), "")
            for key, columns in fields.items()
        }
        urls = split_urls(cell(row, column))
        if not urls:
            yield place, "The row names no photo."
        for url in urls:
            photo = RemotePhoto(url, names.read(row), licence_of_observation=None, **given)
            yield place, photo if observation is None else _exported(photo, row[observation])


def _exported(photo: RemotePhoto, observation: str) -> RemotePhoto | str:
    if not re.fullmatch(r"[0-9]{1,18}", observation):
        return "The observation's id is not a whole number."
    try:
        if parse_name(photo.species).rank not in ("species", "formula"):
            return "Not identified to a species."
    except InputError:
        return "The row gives no species."
    return replace(
        photo,
        licence=photo.licence or RESERVED,
        credit=f"{photo.credit or 'An observer'}, on iNaturalist",
        plant_id=observation_plant_id(int(observation)),
        licence_of_observation=int(observation),
    )
