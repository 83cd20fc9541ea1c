"""What each row of a checklist says, be it a table or a Darwin Core Archive."""

import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from leafwise.errors import InputError
from leafwise.formats.tabular import is_workbook, open_binary, read_sheet
from leafwise.leafsets import labels
from leafwise.leafsets.archives import unpack
from leafwise.leafsets.checklists.common_names import CommonColumns, may_be_several
from leafwise.leafsets.files import list_folder, named_as_table
from leafwise.leafsets.records import Skipped
from leafwise.leafsets.tables.choices import Choices
from leafwise.leafsets.tables.columns import cell, find_column, find_columns, listed
from leafwise.leafsets.tables.darwin_core import DarwinCore, DataFile, find_darwin_core
from leafwise.leafsets.tables.species_column import (
    SAMPLE_ROWS,
    SpeciesColumn,
    UnknownGenusError,
    choose_species_column,
    names_column,
)
from leafwise.names import parse_name
from leafwise.photos.limits import Limits

_COLUMNS = {
    "authorship": "scientificnameauthorship authorship taxonauthors authority author authors autor",
    "family": "family familyname familie famille familia famiglia",
    "accepted": "acceptednameusage acceptedscientificname acceptedname synonymof",
    "status": "taxonomicstatus taxonstatus",
    "rank": "taxonrank rank",
    "source": "source nameaccordingto datasetname quelle",
}
# In a table of occurrences, such as a tree inventory, these are the tree's and not its species'.
_COLUMNS_OF_TAXA = {
    "status": "taxonomicstatus taxonstatus status",
    "id": "taxonid id taxonkey plantnameid coreid",
    "accepted_id": "acceptednameusageid acceptedtaxonkey acceptedtaxonid acceptedplantnameid "
    "acceptedid",
    "description": "description speciesdescription summary beschreibung descripcion",
    "description_credit": "descriptioncredit descriptionsource credit attribution",
    "link": "link url specieslink speciesurl wikipediaurl wikipedia website references",
}
_OCCURRENCES = """occurrenceid basisofrecord decimallatitude latitude geometry eventdate observedon
    treeid"""
_SYNONYMS = "synonyms synonym synonyme synonymes sinonimos"
_GBIF_TAXON = "gbiftaxonkey gbiftaxonid gbifusagekey usagekey taxonkey nubkey specieskey"
_OUTSIDE_IDS = {
    "gbif": f"gbif gbifid gbifkey {_GBIF_TAXON}",
    **{
        key: f"{key} {key}id {key}taxonid"
        for key in ("powo", "ipni", "wfo", "wikidata", "inaturalist", "ncbi", "itis", "eppo")
    },
}
_HIGHER_RANK = re.compile(r"(sub|super|infra)?(kingdom|phylum|division|class|order|family|tribe)")
_NEXT_SYNONYM = re.compile(r"[;|]|[,\n](?=\s*[A-Z][a-z]*\.?\s+(?!ex |et )[a-z×])")
_OF_A_CULTIVAR = re.compile(r"(^| )['\"\u2018„]\w.*['\"’“]( |$)")
_MOST_UNKNOWN_NAMES = 1000
_FIELDS = """species, genus, epithet, cultivar, author, family, synonyms, common_name (or with a
language, as common_name_de), language, description, link, credit, source and ids such as gbif_id"""
_ARCHIVE_LIMITS = Limits(archive_bytes=100_000_000)

# A row's place, the id that an archive's other files know it by, and its cells.
_Cells = tuple[str, str, list[str]]


@dataclass(frozen=True)
class NameRow:
    place: str
    core_id: str
    name: str
    key: str
    cells: dict[str, str]  # those that are not empty
    synonyms: list[str]
    common_names: list[tuple[str, str]]
    outside_ids: dict[str, str]


@dataclass(frozen=True)
class Vernacular:
    """A row of an archive's file of common names."""

    place: str
    core_id: str
    names: list[tuple[str, str]]


@dataclass(frozen=True)
class Remarks:
    """What the reader has to say of a whole checklist."""

    notes: list[str] = field(default_factory=list)  # what it chose or assumed
    unused_columns: list[str] = field(default_factory=list)
    unknown_names: dict[str, int] = field(default_factory=dict)  # of no plant genus, with rows


@dataclass(frozen=True)
class _Table:
    header: list[str]
    rows: Iterator[_Cells]
    notes: list[str] = field(default_factory=list)
    occurrences: bool = False


def checklist_rows(
    source: Path | bytes, language: str, choices: Choices, remarks: Remarks
) -> Iterator[NameRow | Vernacular | Skipped]:
    with _tables(source, choices) as (table, vernaculars):
        sample = list(islice(table.rows, SAMPLE_ROWS))
        reader = _Reader(table, [cells for *_, cells in sample], language, choices, remarks)
        for place, core_id, cells in chain(sample, table.rows):
            yield from reader.read(place, core_id, cells)
        remarks.notes.extend([reader.species.note, *table.notes])
        for other in vernaculars:
            common = CommonColumns(other.header, language)
            for place, core_id, cells in other.rows:
                yield Vernacular(place, core_id, common.read(cells))
            remarks.notes.extend(other.notes)


@contextmanager
def _tables(source: Path | bytes, choices: Choices) -> Iterator[tuple[_Table, Iterable[_Table]]]:
    """The checklist, and the files of common names that an archive keeps apart."""
    if isinstance(source, Path) and source.is_dir():
        yield _archive_tables(list_folder(source).files, choices)
    elif _is_zip_of_tables(source):
        with open_binary(source) as stream, tempfile.TemporaryDirectory(prefix="leafwise-") as to:
            yield _archive_tables(unpack(stream, Path(to), _ARCHIVE_LIMITS).files, choices)
    else:
        yield _plain_table(source, choices), []


def _is_zip_of_tables(source: Path | bytes) -> bool:
    with open_binary(source) as stream:
        stream.seek(max(stream.seek(0, 2) - 1_000_000, 0))  # a ZIP's directory comes last
        return is_workbook(source) and b"[Content_Types].xml" not in stream.read()


def _archive_tables(files: Mapping[str, Path], choices: Choices) -> tuple[_Table, Iterable[_Table]]:
    if archive := find_darwin_core(files):
        return _darwin_core_tables(archive)
    tables = {posixpath.basename(n).lower(): at for n, at in files.items() if named_as_table(n)}
    cores = [at for name, at in tables.items() if name.startswith("tax") or len(tables) == 1]
    if not cores:
        raise InputError(
            "This is no XLSX workbook, and has no meta.xml and no table of taxa such as taxon.txt.",
            "not_a_checklist",
        )
    others = (
        _plain_table(at, Choices(), f"{n}, ") for n, at in tables.items() if "vernacular" in n
    )
    return _plain_table(cores[0], choices), others


def _darwin_core_tables(archive: DarwinCore) -> tuple[_Table, Iterable[_Table]]:
    def table(*parts: DataFile) -> _Table:
        rows = (
            (f"{part.name}, row {number}", core_id, [*terms.values(), core_id])
            for part in parts
            for number, (core_id, terms) in enumerate(part.rows(), 1)
        )
        return _Table([*parts[0].terms, "coreid"], rows, [], parts[0].row_type == "Occurrence")

    others = [table(one) for one in archive.extensions if one.row_type == "VernacularName"]
    return table(*archive.cores), others


def _plain_table(source: Path | bytes, choices: Choices, prefix: str = "") -> _Table:
    def is_header(row: list[str]) -> bool:
        return choices.is_header(row) or names_column(row, choices.species)

    sheet = read_sheet(source, is_header=is_header)
    header, rows = sheet.header, sheet.rows
    if not is_header(header) and _is_data(header):
        rows = chain([(sheet.header_line, header)], rows)
        header = ["name"] if len(header) == 1 else [""] * len(header)
    id_column = find_column(header, f"id coreid {_COLUMNS_OF_TAXA['id']}")
    numbered = ((f"{prefix}line {line}", cell(row, id_column), row) for line, row in rows)
    return _Table(header, numbered, sheet.notes, bool(find_columns(header, _OCCURRENCES)))


def _is_data(row: list[str]) -> bool:
    names = [labels.split_label(text)[0] for text in row]
    return labels.is_scientific(names[0]) if len(row) == 1 else 1 in map(labels.latin_score, names)


class _Reader:
    def __init__(
        self,
        table: _Table,
        sample: list[list[str]],
        language: str,
        choices: Choices,
        remarks: Remarks,
    ) -> None:
        header = self.header = choices.renamed(table.header)
        mapped = choices.fields(table.header)
        self.synonyms = find_columns(header, _SYNONYMS)
        self.species = _species_column(header, sample, choices, self.synonyms)
        self.common = CommonColumns(header, language, self.species.columns.used)
        self.columns = self._found(_COLUMNS | ({} if table.occurrences else _COLUMNS_OF_TAXA))
        self.ids = self._found({"gbif": _GBIF_TAXON} if table.occurrences else _OUTSIDE_IDS)
        only_mapped = [mapped.get(at, "") for at in range(len(header))]
        self.columns |= self._found(_COLUMNS | _COLUMNS_OF_TAXA, only_mapped)
        self.ids |= self._found(_OUTSIDE_IDS, only_mapped)
        # USDA PLANTS gives a synonym the symbol of its accepted name, and a second of its own.
        self.symbols = self._found({"accepted_id": "symbol acceptedsymbol", "id": "synonymsymbol"})
        self.genus = ""  # of the name above, which an initial stands for
        self.unknown = remarks.unknown_names
        for at in self._unused():
            if at in mapped:
                raise InputError(
                    f"The column '{table.header[at]}' cannot be read as '{mapped[at]}'. "
                    f"The fields are {' '.join(_FIELDS.split())}.",
                    "unknown_column",
                )
            if table.header[at] or any(row[at] for row in sample):
                remarks.unused_columns.append(table.header[at] or f"column {at + 1}")

    def _unused(self) -> list[int]:
        used = {*self.species.columns.parts, *self.synonyms, *self.common.used}
        used |= {*self.columns.values(), *self.ids.values()}
        used |= {*self.symbols.values()} if len(self.symbols) == 2 else set()
        used |= {*find_columns(self.header, "coreid")}
        return [at for at in range(len(self.header)) if at not in used]

    def _found(self, spellings: Mapping[str, str], header: Sequence[str] = ()) -> dict[str, int]:
        among = header or self.header
        columns = {key: find_column(among, words) for key, words in spellings.items()}
        return {key: at for key, at in columns.items() if at is not None}

    def read(self, place: str, core_id: str, row: list[str]) -> Iterator[NameRow | Skipped]:
        cells = _facts(row, self.columns)
        if len(self.symbols) == 2 and (symbols := _facts(row, self.symbols)):
            cells |= {"id": symbols.get("accepted_id", "")} | symbols
        try:
            if len(row) > len(self.header):
                raise InputError("The row has more cells than the header. Quote text with commas.")
            if _HIGHER_RANK.fullmatch(cells.get("rank", "").lower()):
                raise InputError(f"'{self.species.columns.read(row)}' is of a rank above genus.")
            text, beside = self.species.read(row, self.genus)
            name = parse_name(text)
        except InputError as error:
            if isinstance(error, UnknownGenusError) and (
                error.name in self.unknown or len(self.unknown) < _MOST_UNKNOWN_NAMES
            ):
                self.unknown[error.name] = self.unknown.get(error.name, 0) + 1
            yield Skipped(place, str(error))
            return
        self.genus = name.genus
        if name.authorship:
            cells.setdefault("authorship", name.authorship)
        if "link" in cells and not re.fullmatch(r"(?i)https?://\S+", cells["link"]):
            yield Skipped(
                place, f"The link '{cells.pop('link')[:60]}' is no http or https address."
            )

        ids = _facts(row, self.ids)
        gbif = ids.get("gbif") or cells.get("id", "")
        if match := re.search(r"(?:gbif:|gbif\.org/species/)(\d+)", gbif):
            ids["gbif"] = match[1]
        elif "gbif" in ids:  # a spreadsheet may have made a decimal of it
            ids["gbif"] = re.sub(r"[.,]0+$|(?<=\d)[\s,.'](?=\d{3}(?!\d*E))", "", gbif)
        for key in [key for key, value in ids.items() if re.fullmatch(r"[\d.,]+E\+\d+", value)]:
            reason = f"The {key} id '{ids.pop(key)}' was rounded by a spreadsheet, and is left out."
            yield Skipped(place, reason)

        others = ";".join(cell(row, column) for column in self.synonyms)
        parts = _NEXT_SYNONYM.split(others) if others else []
        synonyms = [labels.in_full(part.strip(), name.genus) for part in parts if _is_fact(part)]
        common = self.common.read(row, beside)
        if "'" not in name.scientific:
            for named in [one for one in common if _OF_A_CULTIVAR.search(one[1])]:
                common.remove(named)
                yield Skipped(place, f"'{named[1][:60]}' is a cultivar's name, and is left out.")
        for text in filter(may_be_several, (cell(row, at) for at in self.common.columns)):
            one = " ".join(text.split())[:60]
            yield Skipped(place, f"'{one}' was read as one name. Put a ';' between two.")
        yield NameRow(place, core_id, name.scientific, name.key, cells, synonyms, common, ids)


def _species_column(
    header: list[str], sample: list[list[str]], choices: Choices, synonyms: list[int]
) -> SpeciesColumn:
    others = find_columns(header, f"{_COLUMNS['authorship']} {_COLUMNS['source']} synonymof")
    species = choose_species_column(
        header, sample, choices, {*others, *synonyms}, may_be_labels=False
    )
    if species is None:
        raise InputError(
            "No column names the species, as 'scientificName' would. "
            f"The columns are: {listed(header)}.",
            "not_a_checklist",
        )
    return species


def _facts(row: list[str], columns: Mapping[str, int]) -> dict[str, str]:
    texts = ((key, cell(row, at)) for key, at in columns.items())
    # Rows may be numbered from 0.
    return {key: text for key, text in texts if _is_fact(text) or (text and key.endswith("id"))}


def _is_fact(text: str) -> bool:
    return text != "0" and not labels.is_placeholder(text)
