"""Checklists: families, synonyms, common names and outside ids, plain or in Darwin Core."""

import io
import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets.archives import unpack
from leafwise.leafsets.columns import NameColumns, cell, find_column, find_columns, header_key
from leafwise.leafsets.files import named_as_table
from leafwise.leafsets.languages import known_language, language_code
from leafwise.leafsets.records import Skipped
from leafwise.limits import Limits
from leafwise.names import Name, looks_latin, parse_name
from leafwise.tabular import Sheet, open_binary, read_sheet

_COLUMNS = {
    "authorship": "scientificnameauthorship authorship taxonauthors authority author authors autor",
    "family": "family familyname familie famille familia famiglia",
    "id": "taxonid id taxonkey plantnameid coreid",
    "accepted_id": "acceptednameusageid acceptedtaxonkey acceptedtaxonid acceptedplantnameid "
    "acceptedid",
    "accepted": "acceptednameusage acceptedscientificname acceptedname synonymof",
    "status": "taxonomicstatus taxonstatus status",
    "rank": "taxonrank rank",
    "language": "language lang languagecode sprache langue",
    "source": "source nameaccordingto datasetname quelle",
}
_SYNONYMS = "synonyms synonym synonyme synonymes sinonimos"
_OUTSIDE_IDS = {
    "gbif": "gbif gbifid gbifkey gbiftaxonkey gbiftaxonid gbifusagekey usagekey taxonkey nubkey",
    **{
        key: f"{key} {key}id {key}taxonid"
        for key in ("powo", "ipni", "wfo", "wikidata", "inaturalist", "ncbi", "itis", "eppo")
    },
}
_COMMON = re.compile(r"(.*?)(?:(?:common|vernacular|local)names?|vernacular|common)(.*?)\d*")
_NAMED = re.compile(r"(?:name|nombre|nome|nom)?(.+?)(?:names?|naam|namn)?\d*")
_COMMON_IN = {
    "deutschername": "de",
    "nederlandsenaam": "nl",
    "svensktnamn": "sv",
    "trivialname": "de",
    "volksname": "de",
    "nomcommun": "fr",
    "nomvernaculaire": "fr",
    "nombrecomun": "es",
    "nomecomum": "pt",
    "nomecomune": "it",
}
# "st_name" is a street's, not Southern Sotho.
_NO_LANGUAGE = ("id", "no", "st", "co", "sc", "ss")
_HIGHER_RANK = re.compile(r"(sub|super|infra)?(kingdom|phylum|division|class|order|family|tribe)")
_ARCHIVE_LIMITS = Limits(archive_bytes=100_000_000)


@dataclass(frozen=True)
class Taxon:
    """An accepted name, without its authors. `common_names` is by language code."""

    name: str
    authorship: str = ""
    family: str = ""
    synonyms: list[str] = field(default_factory=list)
    common_names: dict[str, list[str]] = field(default_factory=dict)
    outside_ids: dict[str, str] = field(default_factory=dict)
    source: str = ""


@dataclass(frozen=True)
class _Row:
    place: str
    name: Name
    cells: dict[str, str]
    synonyms: list[str]
    common_names: list[tuple[str, str]]
    outside_ids: dict[str, str]


def read_checklist(
    source: Path | bytes, *, language: str = "en"
) -> tuple[list[Taxon], list[Skipped]]:
    """Read a table or a Darwin Core Archive. `language` is that of common names that give none.

    Rows of one species are merged, and a synonym's row adds to its accepted name.
    """
    sheet, extension = _sheets(source)
    names = NameColumns.find(sheet.header)
    if names is None and len(sheet.header) == 1 and looks_latin(parse_name(sheet.header[0])):
        rows_given, lines = [sheet.header, *sheet.rows], [sheet.header_line, *sheet.lines]
        sheet, names = replace(sheet, header=["name"], rows=rows_given, lines=lines), NameColumns(0)
    if names is None:
        found = ", ".join(text[:30] for text in sheet.header[:8])
        raise InputError(
            f"No column names the species, as 'scientificName' would. The columns are: {found}.",
            "not_a_checklist",
        )
    skipped: list[Skipped] = []
    rows = list(_rows(sheet, names, language, skipped))
    by_id = {row.cells["id"]: row for row in rows if row.cells["id"]}
    if extension is not None:
        column = find_column(extension.header, _COLUMNS["id"])
        common = _CommonColumns(extension.header, language)
        for line, texts in zip(extension.lines, extension.rows, strict=True):
            if owner := by_id.get(cell(texts, column)):
                owner.common_names.extend(common.read(texts))
            else:
                skipped.append(Skipped(f"vernacular names, line {line}", "No such species."))

    taxa: dict[str, Taxon] = {}
    synonyms = []
    for row in rows:
        try:
            accepted = _accepted(row, by_id)
        except InputError as error:
            skipped.append(Skipped(row.place, str(error)))
            continue
        if accepted.key == row.name.key:
            taxa[accepted.key] = _merged(taxa.get(accepted.key), row, skipped)
        else:
            synonyms.append((accepted, row))
    for accepted, row in synonyms:
        # The ids and authors in a synonym's row are the synonym's own.
        cells = {
            **row.cells,
            "authorship": "",
            "family": "" if accepted.key in taxa else row.cells["family"],
        }
        row = _Row(
            row.place, accepted, cells, [row.name.scientific, *row.synonyms], row.common_names, {}
        )
        taxa[accepted.key] = _merged(taxa.get(accepted.key), row, skipped)
    return _with_clear_synonyms(taxa, skipped), skipped


def _sheets(source: Path | bytes) -> tuple[Sheet, Sheet | None]:
    """The checklist, and the vernacular names that a Darwin Core Archive keeps apart."""
    with open_binary(source) as stream:
        data = stream.read()
    if not data.startswith(b"PK\x03\x04") or b"[Content_Types].xml" in data:
        return read_sheet(data, is_header=_is_header), None
    with tempfile.TemporaryDirectory(prefix="leafwise-") as folder:
        files = unpack(io.BytesIO(data), Path(folder), _ARCHIVE_LIMITS).files
        tables = {posixpath.basename(n).lower(): at for n, at in files.items() if named_as_table(n)}
        cores = [at for name, at in tables.items() if name.startswith("tax") or len(tables) == 1]
        if not cores:
            raise InputError(
                "The ZIP is no XLSX workbook, and has no table of taxa such as taxon.txt.",
                "not_a_checklist",
            )
        extra = next((at for name, at in tables.items() if "vernacular" in name), None)
        return read_sheet(cores[0], is_header=_is_header), read_sheet(extra) if extra else None


def _is_header(row: list[str]) -> bool:
    return NameColumns.find(row) is not None


class _CommonColumns:
    def __init__(self, header: list[str], default: str, taken: Iterable[int] = ()) -> None:
        self._default = default
        self._language = find_column(header, _COLUMNS["language"])
        found = {at: _header_language(text) for at, text in enumerate(header) if at not in taken}
        self._columns = {at: language for at, language in found.items() if language is not None}

    def read(self, row: list[str]) -> list[tuple[str, str]]:
        stated = language_code(cell(row, self._language) or self._default)
        return [
            (language or stated, name)
            for column, language in self._columns.items()
            # "Red maple, swamp maple" is two names, and "Maple, red" one.
            for name in _split(cell(row, column), r"[;|\n]|,(?! *[a-z]+ *$)")
        ]


def _header_language(header: str) -> str | None:
    """None if the column holds no common names, and empty if it does not say in what language."""
    key = header_key(re.sub(r"[()\[\]]", " ", header))
    if match := _COMMON.fullmatch(key):
        rest = match[1] + match[2]
        if code := known_language(rest) or (rest and known_language(rest.removeprefix("in"))):
            return code
        if tag := re.search(r"[ _:@(\[.-]([a-z]{2,3})([-_][A-Za-z]{2,4})?[)\]]?$", header):
            return language_code(tag[1])
        return "" if rest in ("", "s", "preferred", "other") else None
    if key in _COMMON_IN:
        return _COMMON_IN[key]
    match = _NAMED.fullmatch(key)
    if match and match[1] not in _NO_LANGUAGE and (match[1] != key or len(key) > 3):
        return known_language(match[1])
    return None


def _rows(
    sheet: Sheet, names: NameColumns, language: str, skipped: list[Skipped]
) -> Iterator[_Row]:
    header = sheet.header
    columns = {key: find_column(header, spellings) for key, spellings in _COLUMNS.items()}
    ids = {key: find_column(header, spellings) for key, spellings in _OUTSIDE_IDS.items()}
    synonyms = find_columns(header, _SYNONYMS)
    common = _CommonColumns(header, language, names.used)
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        cells = {key: cell(row, column) for key, column in columns.items()}
        place = f"line {line}"
        try:
            if len(row) > len(header):
                raise InputError("The row has more cells than the header. Quote text with commas.")
            name = parse_name(names.read(row))
            if _HIGHER_RANK.fullmatch(cells["rank"].lower()):
                raise InputError(f"'{name.scientific}' is of a rank above genus.")
        except InputError as error:
            skipped.append(Skipped(place, str(error)))
            continue
        outside = {key: cell(row, column) for key, column in ids.items() if cell(row, column)}
        if match := re.search(
            r"(?:gbif:|gbif\.org/species/)(\d+)", outside.get("gbif") or cells["id"]
        ):
            outside["gbif"] = match[1]
        if "gbif" in outside:  # a spreadsheet may have made a decimal of it
            outside["gbif"] = re.sub(r"[.,]0+$|(?<=\d)[\s,.'](?=\d{3})", "", outside["gbif"])
        listed = ";".join(cell(row, column) for column in synonyms)
        others = _split(listed, r"[;|\n]|,(?= *[A-Z][a-z]+ (?!ex |et )[a-z×])")
        yield _Row(place, name, cells, others, common.read(row), outside)


def _split(text: str, separator: str) -> list[str]:
    return [" ".join(part.split()) for part in re.split(separator, text) if part.strip()]


def _accepted(row: _Row, by_id: dict[str, _Row]) -> Name:
    """Follow a synonym, perhaps of a synonym, to its accepted name."""
    first, seen = row, set()
    if "misapplied" in row.cells["status"].lower():
        raise InputError(f"'{row.name.scientific}' is a misapplied name, not a synonym.")
    while (target := by_id.get(row.cells["accepted_id"], row)) is not row:
        if target.place in seen:
            raise InputError(f"The synonyms of '{first.name.scientific}' go round in a circle.")
        seen.add(target.place)
        row = target
    if row.cells["accepted"]:
        return parse_name(row.cells["accepted"])
    if "synonym" in row.cells["status"].lower():
        raise InputError(f"'{first.name.scientific}' is a synonym of a name that is not listed.")
    return row.name


def _merged(known: Taxon | None, row: _Row, skipped: list[Skipped]) -> Taxon:
    taxon = known or Taxon(row.name.scientific)
    family = row.cells["family"]
    family = family.capitalize() if family.isalpha() else family
    for old, new in [
        (taxon.family, family),
        *((taxon.outside_ids.get(k), v) for k, v in row.outside_ids.items()),
    ]:
        if old and new and old != new:
            reason = f"'{taxon.name}' has '{new}' here and '{old}' above. The first is kept."
            skipped.append(Skipped(row.place, reason))
    for text in row.synonyms:
        try:
            taxon.synonyms.append(parse_name(text).scientific)
        except InputError as error:
            skipped.append(Skipped(row.place, f"A synonym is left out. {error}"))
    for language, name in row.common_names:
        listed = taxon.common_names.setdefault(language, [])
        if name.casefold() not in map(str.casefold, listed):
            listed.append(name)
    return replace(
        taxon,
        authorship=taxon.authorship or row.cells["authorship"] or row.name.authorship,
        family=taxon.family or family,
        outside_ids=row.outside_ids | taxon.outside_ids,
        source=taxon.source or row.cells["source"],
    )


def _with_clear_synonyms(taxa: dict[str, Taxon], skipped: list[Skipped]) -> list[Taxon]:
    """Drop a synonym that would lead to two species: names differ by author, but keys do not."""
    owners: dict[str, set[str]] = {key: {key} for key in taxa}
    for key, taxon in taxa.items():
        for synonym in taxon.synonyms:
            owners.setdefault(parse_name(synonym).key, set()).add(key)
    result = []
    for key, taxon in taxa.items():
        kept: dict[str, str] = {}
        for synonym in taxon.synonyms:
            other = parse_name(synonym).key
            if other != key and len(owners[other]) > 1:
                reason = f"Not made a synonym of '{taxon.name}': it also names another species."
                skipped.append(Skipped(synonym, reason))
            elif other != key:
                kept.setdefault(other, synonym)
        result.append(replace(taxon, synonyms=list(kept.values())))
    return result
