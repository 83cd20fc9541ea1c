"""Manifests: tables that give each photo its species and provenance."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from leafwise.errors import InputError
from leafwise.formats.tabular import stream_sheet
from leafwise.leafsets.columns import NameColumns, cell, find_column, find_columns
from leafwise.leafsets.file_lookup import FileFinder
from leafwise.leafsets.files import UniqueNames, is_photo, named_as_photo, not_a_photo
from leafwise.leafsets.organ_spellings import organ_of
from leafwise.leafsets.records import Entry, Skipped
from leafwise.leafsets.species_column import (
    SAMPLE_ROWS,
    SpeciesColumn,
    choose_species_column,
    listed,
    names_column,
)
from leafwise.names import parse_name
from leafwise.photos.organs import ORGANS

_FILE = """file filename filepath path relativepath fullpath image imagefile imagefilename imagepath
    imagename images img imgpath imgname imgfile photo photofile photofilename photopath photoname
    photos photograph picture picturefile scan fname files associatedmedia media accessuri imageurl
    photourl pictureurl imgurl mediaurl imagelink photolink
    url datei dateiname dateipfad pfad bild bilddatei foto fichier nomdufichier nomfichier chemin
    archivo nombredearchivo imagen arquivo imagem immagine bestand bestandsnaam plik fil filnamn
    文件名 ファイル名 файл imageid photoid identifier id name"""
_FOLDER = "folder directory dir subfolder ordner dossier carpeta"
PROVENANCE = {
    "collector": "collector collectors collectorname collectedby recordedby leg observer sammler "
    "collecteur recolteur colector coletor",
    "date": "date eventdate collectiondate datecollected collectedon collected observedon "
    "datetaken datum sammeldatum funddatum fecha",
    "locality": "locality verbatimlocality location place site fundort ort standort localite lieu "
    "localidad",
    "voucher": "voucher vouchernumber voucherno voucherid catalognumber cataloguenumber "
    "herbariumnumber accessionnumber accession beleg belegnummer",
    "plant_id": "plantid organismid individualid treeid plantnumber plantno treenumber treeno "
    "individual plant tree",
    "credit": "credit credits photocredit attribution rightsholder copyright photographer creator "
    "urheber fotograf",
    "licence": "licence license licenceurl licenseurl rights lizenz licencia",
    "source_url": "sourceurl sourcelink sourcepage pageurl references",
    "organ": "organ organs plantorgan plantpart pflanzenteil organe organo",
}
BY_URL = "The photo is named by URL. Add --fetch to download it."
_URL = re.compile(r"(?i)https?://")


@dataclass(frozen=True)
class Row:
    manifest: str
    line: int
    file: str
    species: str
    provenance: dict[str, str]
    fault: str = "The row gives no species."  # why, where `species` is empty

    @property
    def base(self) -> str:
        return posixpath.dirname(self.manifest)

    @property
    def place(self) -> str:
        return f"{self.manifest}, line {self.line}"


@dataclass(frozen=True)
class Manifest:
    rows: list[Row]
    notes: list[str]


def read_manifest(
    name: str, path: Path, finder: FileFinder, *, guess: bool, species_column: str | None = None
) -> Manifest:
    """A manifest's rows. With `guess`, a table whose headers say nothing is read too."""
    sheet = stream_sheet(path, is_header=partial(_is_header, species_column))
    header, base = sheet.header, posixpath.dirname(name)
    sample = list(islice(sheet.rows, SAMPLE_ROWS))
    if any(named_as_photo(text) and _finds(finder, text, base) for text in header):
        sample.insert(0, (sheet.header_line, header))  # there is no header
        header = [""] * len(header)
    cells = [row for _, row in sample]
    file, species = _columns(header, cells, finder, base, guess, species_column)

    folder = find_column(header, _FOLDER)
    keys = _provenance_keys(header, {file, *species.columns.used})
    rows, odd_organs = [], set[str]()
    for line, row in chain(sample, sheet.rows):
        provenance = {key: row[at] for at, key in keys.items() if row[at]}
        if len(row) > len(header):
            provenance |= {
                f"column {at + 1}": row[at] for at in range(len(header), len(row)) if row[at]
            }
        if organ := organ_of(written := provenance.pop("organ", "")):
            provenance["organ"] = organ
        elif cell([written], 0):
            provenance["organ as written"] = written
            odd_organs.add(written)
        try:
            (label, common), fault = species.read(row), ""
        except InputError as error:
            label, common, fault = "", "", str(error)
        if common:
            provenance.setdefault("common_name", common)
        for reference in _references(cell(row, file), cell(row, folder), finder, base):
            rows.append(Row(name, line, reference, label, provenance, fault))
    notes = [species.note, *sheet.notes]
    if odd_organs:
        notes.append(
            f"These name no organ, so their photos have none: {listed(sorted(odd_organs))}. "
            f"The organs are {', '.join(ORGANS)}."
        )
    return Manifest(rows, notes)


def _columns(
    header: list[str],
    rows: list[list[str]],
    finder: FileFinder,
    base: str,
    guess: bool,
    wanted: str | None,
) -> tuple[int, SpeciesColumn]:
    """Where the photo and the species are."""
    headed = NameColumns.find(header)
    readable = bool(headed or guess or wanted)
    candidates = find_columns(header, _FILE)
    file = _file_column(candidates, rows, finder, base)
    if file is None and readable:
        file = _file_column(range(len(header)), rows, finder, base, named=True)
    if file is None:
        file = next((at for at in candidates if headed is None or at != headed.name), None)
    species = None
    if file is not None and readable:
        if not any(header) and len(header) == 2:
            header = ["file", "species"] if file == 0 else ["species", "file"]
        known = find_columns(header, " ".join([*PROVENANCE.values(), _FOLDER]))
        # A column headed "tree" or "plant" holds ids or names.
        others = {file, *known} - set(find_columns(header, "tree plant"))
        species = choose_species_column(header, rows, wanted, others)
    if file is None or species is None:
        lacking = "the photo, such as 'file'" if file is None else "the species, such as 'species'"
        raise InputError(
            f"Not a manifest: no column names {lacking}. Its columns are: {listed(header)}.",
            "not_a_manifest",
        )
    return file, species


def label_photos(
    rows: Iterable[Row], files: Mapping[str, Path], finder: FileFinder
) -> tuple[list[Entry], list[Skipped], set[str]]:
    """The entries that rows give, the rows that give none, and every file that they mention."""
    claims: dict[str, list[Row]] = defaultdict(list)
    skipped = []
    unmatched = []
    for row in rows:
        try:
            claims[finder.find(row.file, row.base, row.species, moved=False)].append(row)
        except InputError as error:
            reason = BY_URL if _URL.match(row.file) else str(error)
            unmatched.append((row, reason if row.file else "The row names no file."))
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
            if is_photo(name, files[name]):
                entries.append(_entry(name, files[name], claiming))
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
        raise InputError(f"{rows[0].fault} ({rows[0].place})")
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


def _is_header(wanted: str | None, row: list[str]) -> bool:
    names = NameColumns.find(row)
    files = (at for at in find_columns(row, _FILE) if names is None or at != names.name)
    return names_column(row, wanted) and next(files, None) is not None


def _finds(finder: FileFinder, reference: str, base: str) -> bool:
    with suppress(InputError):
        return bool(reference and finder.find(reference, base))
    return False


def _file_column(
    columns: Iterable[int],
    rows: list[list[str]],
    finder: FileFinder,
    base: str,
    named: bool = False,
) -> int | None:
    """The column that names most photos. A bare "17" counts for less than "17.jpg"."""

    def merit(column: int) -> int:
        return sum(
            2 * _names_photo(row[column]) + (not named and _finds(finder, row[column], base))
            for row in rows
        )

    merits = {column: merit(column) for column in columns}
    return max(merits, key=merits.__getitem__) if any(merits.values()) else None


def _names_photo(text: str) -> bool:
    return named_as_photo(text.partition("?")[0] if _URL.match(text) else text)


def _provenance_keys(header: list[str], taken: set[int]) -> dict[int, str]:
    keys = {}
    for key, spellings in PROVENANCE.items():
        if free := [at for at in find_columns(header, spellings) if at not in taken]:
            keys[free[0]] = key
    unique = UniqueNames()
    for key in keys.values():
        unique.claim(key)
    return {
        at: keys.get(at) or unique.claim(text or f"column {at + 1}")
        for at, text in enumerate(header)
        if at not in taken
    }


def _references(text: str, folder: str, finder: FileFinder, base: str) -> Iterator[str]:
    """A cell may list several photos, as Darwin Core's associatedMedia does."""
    parts = [part.strip() for part in re.split(r"[|;,\n]", text) if part.strip()]
    if len(parts) < 2 or not all(map(named_as_photo, parts)) or finder.exact(text, base):
        parts = [text]
    for part in parts:
        within = f"{folder}/{part}"
        yield within if part and folder and _finds(finder, within, base) else part
