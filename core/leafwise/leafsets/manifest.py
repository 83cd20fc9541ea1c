"""Manifests: tables that give each photo its species and provenance."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets.columns import NameColumns, cell, find_column, find_columns
from leafwise.leafsets.file_lookup import FileFinder
from leafwise.leafsets.files import UniqueNames, is_photo, named_as_photo, not_a_photo
from leafwise.leafsets.records import Entry, Skipped
from leafwise.names import looks_latin, parse_name
from leafwise.tabular import stream_sheet

_FILE = """file filename filepath path relativepath fullpath image imagefile imagefilename imagepath
    imagename images img imgpath imgname imgfile photo photofile photofilename photopath photoname
    photos photograph picture picturefile scan fname files associatedmedia media accessuri imageurl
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
}
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Row:
    manifest: str
    line: int
    file: str
    species: str
    provenance: dict[str, str]

    @property
    def base(self) -> str:
        return posixpath.dirname(self.manifest)

    @property
    def place(self) -> str:
        return f"{self.manifest}, line {self.line}"


def read_manifest(name: str, path: Path, finder: FileFinder, *, guess: bool) -> list[Row]:
    """A manifest's rows. With `guess`, a column whose header says nothing is told by its cells."""
    sheet = stream_sheet(path, is_header=_is_header)
    header, base = sheet.header, posixpath.dirname(name)
    sample = list(islice(sheet.rows, _SAMPLE_ROWS))
    if any(named_as_photo(text) and _finds(finder, text, base) for text in header):
        sample.insert(0, (sheet.header_line, header))  # there is no header
        header = [""] * len(header)
    cells = [row for _, row in sample]

    names = NameColumns.find(header)
    candidates = find_columns(header, _FILE)
    file = _file_column(candidates, cells, finder, base)
    if file is None and (names or guess):
        file = _file_column(range(len(header)), cells, finder, base, named=True)
    if file is None:
        file = next((at for at in candidates if names is None or at != names.name), None)
    if names is not None and file is not None and file == names.name:  # both may be "name"
        names = NameColumns.find([*header[:file], "", *header[file + 1 :]])
    if names is None and guess and file is not None:
        names = _guess_names(header, cells, file)
    if file is None or names is None:
        lacking = "the photo, such as 'file'" if file is None else "the species, such as 'species'"
        found = ", ".join(text[:30] for text in header[:8])
        raise InputError(
            f"Not a manifest: no column names {lacking}. Its columns are: {found}.",
            "not_a_manifest",
        )

    folder = find_column(header, _FOLDER)
    keys = _provenance_keys(header, {file, *names.used})
    rows = []
    for line, row in chain(sample, sheet.rows):
        provenance = {key: row[at] for at, key in keys.items() if row[at]}
        if len(row) > len(header):
            provenance |= {
                f"column {at + 1}": row[at] for at in range(len(header), len(row)) if row[at]
            }
        for reference in _references(cell(row, file), cell(row, folder), finder, base):
            rows.append(Row(name, line, reference, names.read(row), provenance))
    return rows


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
            unmatched.append((row, str(error) if row.file else "The row names no file."))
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
        raise InputError(f"The row gives no species. ({rows[0].place})")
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
    return Entry(name, path, first.species, {key: " | ".join(v) for key, v in values.items()})


def _is_header(row: list[str]) -> bool:
    names = NameColumns.find(row)
    return names is not None and any(at != names.name for at in find_columns(row, _FILE))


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
            2 * named_as_photo(row[column]) + (not named and _finds(finder, row[column], base))
            for row in rows
        )

    merits = {column: merit(column) for column in columns}
    return max(merits, key=merits.__getitem__) if any(merits.values()) else None


def _guess_names(header: list[str], rows: list[list[str]], file: int) -> NameColumns | None:
    def is_binomial(text: str) -> bool:
        with suppress(InputError):
            return (name := parse_name(text)).rank != "genus" and looks_latin(name)
        return False

    others = [column for column in range(len(header)) if column != file]
    likely = [at for at in others if 2 * sum(is_binomial(row[at]) for row in rows) > len(rows)]
    if not any(header) and len(others) == 1:
        likely = others
    return NameColumns(likely[0]) if len(likely) == 1 else None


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
