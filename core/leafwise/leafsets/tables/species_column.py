"""Which column of a table names the species, and which of its cells are names.

The column is chosen by what it holds. Where most of it is scientific names, a cell that is none
is reported. Any other column holds labels, such as common names or codes, taken as written.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from leafwise.errors import InputError
from leafwise.leafsets import labels
from leafwise.leafsets.tables.columns import cell, find_column, find_columns, header_key, listed

SAMPLE_ROWS = 200

# Each list is in order of preference, in the form that `header_key` gives.
_NAME = """scientificname scientificnamewithoutauthor scientificnamewithauthor speciesname
    latinname botanicalname taxonname
    canonicalname sciname scientific latin binomial fullname species taxon plantspecies treespecies
    leafspecies specieslabel acceptedname acceptedscientificname wissenschaftlichername
    lateinischername botanischername artname art baumart pflanzenart nomscientifique nomlatin espece
    nombrecientifico nomecientifico nomescientifico especie specie wetenschappelijkenaam soort
    gatunek vetenskapligtnamn 学名 种名 種名 вид"""
_LABEL = """classname labelname label labels class classlabel category determination identification
    plantname name commonname vernacularname"""
_GENUS = "genus genusname genericname gattung genre genero genere"
_EPITHET = "specificepithet speciesepithet epithet epitheton artepitheton"
_INFRASPECIFIC = {
    "subspecies": "subsp.",
    "subsp": "subsp.",
    "ssp": "subsp.",
    "variety": "var.",
    "var": "var.",
    "forma": "f.",
    "form": "f.",
}

_Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class NameColumns:
    """Where a table keeps the species' name."""

    name: int | None
    genus: int | None = None
    epithet: int | None = None
    infraspecific: tuple[tuple[str, int], ...] = ()
    infraspecific_epithet: int | None = None
    rank: int | None = None
    cultivar: int | None = None

    @classmethod
    def find(cls, header: Sequence[str]) -> "NameColumns | None":
        name, genus = find_column(header, _NAME), find_column(header, _GENUS)
        epithet = find_column(header, _EPITHET)
        if name is None and (genus is None or epithet is None):
            # Beside a genus, "class" is the rank above order.
            name = find_column(header, _LABEL if genus is None else "name label")
        if name is None and genus is None:
            return None
        keys = map(header_key, header)
        return cls(
            name,
            genus,
            epithet,
            tuple(
                (_INFRASPECIFIC[key], at)
                for at, key in enumerate(keys)
                if key in _INFRASPECIFIC and key != "form"
            ),
            find_column(header, "infraspecificepithet"),
            find_column(header, "taxonrank rank verbatimtaxonrank"),
            find_column(header, "cultivarepithet cultivar"),
        )

    @property
    def used(self) -> set[int]:
        """The columns that hold nothing but the name."""
        whole = [self.genus, self.epithet] if self.name is None else [self.name]
        return {column for column in whole if column is not None}

    def read(self, row: Sequence[str]) -> str:
        name, genus = cell(row, self.name), cell(row, self.genus)
        words = name.replace("_", " ").split()
        # A "species" column beside a "genus" column often holds the epithet alone.
        if not words:
            name = f"{genus} {cell(row, self.epithet)}".strip() if genus else ""
        elif genus and genus.casefold() not in name.casefold().replace("_", " ").split()[:2]:
            alone = len(words) == 1 and cell(row, self.rank).lower() in ("", "species")
            if alone or (words[0].lstrip("×").islower() and genus[0].isupper()) or words[0] == "×":
                name = f"{genus} {name}"
        if not name:
            return ""
        rank = _INFRASPECIFIC.get(header_key(cell(row, self.rank)))
        lower = [(mark, cell(row, column)) for mark, column in self.infraspecific]
        cultivar = cell(row, self.cultivar)
        # To a grower, a variety is a cultivar. A botanical one is a single word in lower case.
        for grown in [one for one in lower if one[0] == "var." and _is_cultivar(one[1])]:
            lower.remove(grown)
            cultivar = cultivar or grown[1]
        for mark, epithet in [*lower, (rank or "", cell(row, self.infraspecific_epithet))]:
            # An autonym repeats the species' epithet, so only a rank shows that it is there.
            present = mark in name if mark and epithet in name.split()[:2] else epithet in name
            if epithet and not present:
                name = " ".join([name, *([] if "." in epithet else mark.split()), epithet])
        if (cultivar := cultivar.strip("'\"\u2018’")) not in name:
            name = f"{name} '{cultivar}'"
        return name


def _is_cultivar(variety: str) -> bool:
    return bool(variety) and not re.fullmatch(r"(var\.? ?)?[a-zë-]+( .*\..*)?", variety)


@dataclass(frozen=True)
class SpeciesColumn:
    columns: NameColumns
    scientific: bool
    numbered: bool  # the labels are numbers, so "0" is one, and not a spreadsheet's empty cell
    note: str

    def read(self, row: Sequence[str], genus: str = "") -> tuple[str, str]:
        """A row's name, and any common name in the same cell. Raises `InputError` for no name.

        `genus` is what an initial stands for.
        """
        written = self.columns.read(row)
        name, common = labels.split_label(labels.in_full(written, genus))
        if not name:
            raise InputError("The row gives no species.")
        if labels.is_placeholder(name) or (name == "0" and not self.numbered):
            raise InputError(f"The row gives no species, only '{name[:60]}'.")
        if self.scientific and labels.is_family(name):
            raise InputError(f"'{name[:60]}' is a family, not a species.")
        if self.scientific and not labels.is_scientific(name):
            raise InputError(
                f"'{name[:60]}' is not a scientific name, as the others in its column are. "
                "Write it in full, or give it a table of its own."
            )
        return name, common


def choose_species_column(
    header: Sequence[str], rows: _Rows, wanted: str | None = None, others: Collection[int] = ()
) -> SpeciesColumn | None:
    """The column that the user `wanted`, or else the likeliest. `others` are never chosen."""
    free = ["" if at in others else text for at, text in enumerate(header)]
    headed = NameColumns.find(free)
    if wanted is None:
        columns = _by_content(free, rows, headed, others)
    else:
        at = _named(header, wanted)
        columns = headed if headed and at in headed.used else NameColumns(at)
    if columns is None:
        return None
    names = _names(columns, rows)
    titles = " and ".join(_title(header, at) for at in sorted(columns.used))
    note = f"The species were read from the column {titles}."
    numbered = any(name.isdecimal() and name != "0" for name in names) or set(names) == {"0"}
    return SpeciesColumn(columns, _latin_score(columns, rows) > labels.MAYBE, numbered, note)


def names_column(header: Sequence[str], wanted: str | None) -> bool:
    """Whether a row has the header that the user gave, or else one that is usual for species."""
    if wanted is None:
        return NameColumns.find(header) is not None
    return header_key(wanted) in map(header_key, header)


def _by_content(
    header: Sequence[str], rows: _Rows, headed: NameColumns | None, others: Collection[int]
) -> NameColumns | None:
    if headed and _latin_score(headed, rows) > labels.MAYBE:
        return headed
    labelling = find_columns(header, _LABEL)
    enough = labels.LIKELY if headed else labels.MAYBE
    latin = [
        at
        for at in range(len(header))
        if at not in others
        and _latin_score(NameColumns(at), rows) > enough
        and 2 * len(_names(NameColumns(at), rows)) > len(_names(headed, rows) if headed else [])
    ]
    latin = [at for at in labelling if at in latin][:1] or latin
    if len(latin) > 1:
        first, second = (_title(header, at) for at in latin[:2])
        raise InputError(
            f"Either {first} or {second} could be the column of species. Name one.",
            "ambiguous_column",
        )
    if latin:
        return NameColumns(latin[0])
    # No column holds scientific names. Prefer labels that are words to those that are numbers.
    candidates = [headed, *map(NameColumns, labelling)] if headed else []
    worded = (one for one in candidates if not all(map(str.isdecimal, _names(one, rows))))
    return next(worded, headed)


def _names(columns: NameColumns, rows: _Rows) -> list[str]:
    names = (labels.split_label(columns.read(row))[0] for row in rows)
    return [name for name in names if not labels.is_placeholder(name)]


def _latin_score(columns: NameColumns, rows: _Rows) -> float:
    names = [name for name in _names(columns, rows) if name != "0" and not labels.is_family(name)]
    return round(fmean(map(labels.latin_score, names)), 6) if names else 0


def _named(header: Sequence[str], wanted: str) -> int:
    for same in (str, header_key):
        if same(wanted) and same(wanted) in (keys := list(map(same, header))):
            return keys.index(same(wanted))
    raise InputError(
        f"No column is named '{wanted}'. The columns are: {listed(header)}.", "unknown_column"
    )


def _title(header: Sequence[str], at: int) -> str:
    return f"'{header[at]}'" if header[at] else f"number {at + 1}"
