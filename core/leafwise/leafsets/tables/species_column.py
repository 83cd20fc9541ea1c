"""Which column of a table names the species, and which of its cells are names.

The column is chosen by what it holds. Where most of it is names of plants, a cell that is none
is reported. Any other column holds labels, such as common names or codes, which a manifest's
photos take as written.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from leafwise.errors import InputError
from leafwise.leafsets import labels
from leafwise.leafsets.tables.choices import ANY_NAME, Choices, named
from leafwise.leafsets.tables.columns import cell, find_column, find_columns, header_key
from leafwise.names import Name, parse_name

SAMPLE_ROWS = 200
_MOSTLY_GENERA = 0.75  # common names hold fewer, though "Magnolia" and "Ginkgo" are both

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
_GENUS = "genus genusname genericname gattung gattungsname genre genero genere geslacht"
_EPITHET = "specificepithet speciesepithet epithet epitheton artepitheton"
_CULTIVAR = """cultivarepithet cultivar cultivarname cultivars cv kultivar sorte sortenname
    cultivarnaam varieteoucultivar"""
_INFRASPECIFIC = {
    "subspecies": "subsp.",
    "subsp": "subsp.",
    "ssp": "subsp.",
    "variety": "var.",
    "varietyname": "var.",
    "variete": "var.",
    "variedad": "var.",
    "varieta": "var.",
    "var": "var.",
    "forma": "f.",
    "form": "f.",
}
_SIGNS = ("×", "x", "X")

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
    hybrid: int | None = None

    @classmethod
    def find(cls, header: Sequence[str]) -> "NameColumns | None":
        name, genus = find_column(header, _NAME), find_column(header, _GENUS)
        epithet = find_column(header, _EPITHET)
        if name is None and (genus is None or epithet is None):
            # Beside a genus, "class" is the rank above order.
            name = find_column(header, _LABEL if genus is None else "name label")
        if name is None and genus is None:
            return None
        return replace(cls.around(header, name), genus=genus, epithet=epithet)

    @classmethod
    def around(cls, header: Sequence[str], name: int | None) -> "NameColumns":
        """A column of names, with those that add to it."""
        header = ["" if at == name else text for at, text in enumerate(header)]
        keys = map(header_key, header)
        return cls(
            name,
            infraspecific=tuple(
                (_INFRASPECIFIC[key], at)
                for at, key in enumerate(keys)
                if key in _INFRASPECIFIC and key != "form"
            ),
            infraspecific_epithet=find_column(header, "infraspecificepithet"),
            rank=find_column(header, "taxonrank rank verbatimtaxonrank"),
            cultivar=find_column(header, _CULTIVAR),
            hybrid=find_column(header, "specieshybrid specieshybridmarker hybridmarker hybrid"),
        )

    @property
    def used(self) -> set[int]:
        """The columns that hold nothing but the name."""
        whole = [self.genus, self.epithet] if self.name is None else [self.name]
        return {column for column in whole if column is not None}

    @property
    def parts(self) -> set[int]:
        """All the columns that the name may be put together from."""
        columns = [*vars(self).values(), *(at for _, at in self.infraspecific)]
        return {at for at in columns if isinstance(at, int)}

    def read(self, row: Sequence[str]) -> str:
        name, genus = cell(row, self.name), cell(row, self.genus)
        # A "species" column beside a "genus" column often holds the epithet alone.
        if not name or (genus and _lacks_genus(name, genus, cell(row, self.rank))):
            epithet = name or cell(row, self.epithet)
            signed = cell(row, self.hybrid) in _SIGNS and not set(epithet.split()) & set(_SIGNS)
            name = f"{genus} {'× ' if signed else ''}{epithet}".strip() if genus else ""
        elif genus:
            name = labels.in_full(name, genus.capitalize())
        if not name:
            return ""
        name, beside = labels.split_label(name)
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
        cultivar = cultivar.strip("'\"\u2018’")
        if cultivar not in name and not labels.is_placeholder(cultivar):
            name = f"{name} '{cultivar}'"
        return f"{name} :: {beside}" if beside else name


def _lacks_genus(name: str, genus: str, rank: str) -> bool:
    """Whether a cell beside a genus is the rest of its name, and no whole or common name."""
    words, whole = name.replace("_", " ").split() or [""], labels.split_label(name)[0]
    if genus.split()[-1].casefold() in " ".join(words).casefold().split()[:2]:
        return False
    if len(words) == 1:
        return rank.lower() in ("", "species") or (words[0].islower() and genus[0].isupper())
    if labels.in_full(name, genus.capitalize()) != name:
        return False
    if words[0][0].isupper() and labels.has_plant_genus(whole):
        return parse_name(whole).rank == "genus"  # "ABIES 'NIDIFORMIS'", beside "PICEA"
    botanical = set(words) & set(_SIGNS) or re.search(r"[.×]|(^| )['\"\u2018]", name)
    return bool(botanical) or (words[0].islower() and genus[0].isupper())


def _is_cultivar(variety: str) -> bool:
    return bool(variety) and not re.fullmatch(r"(var\.? ?)?[a-zë-]+( .*\..*)?", variety)


class UnknownGenusError(InputError):
    def __init__(self, name: Name) -> None:
        meant = name.rank == "species" and labels.likely_genus(name.genus)
        is_genus_known = labels.has_plant_genus(name.scientific.partition(" ")[0])
        fault = ", though it starts with a genus" if is_genus_known else " in any known genus"
        super().__init__(
            f"'{name.scientific[:60]}' is not a scientific name{fault} of plants. "
            f"{f'Is it {meant}? ' if meant else ''}Correct it, or take it as it is (--accept NAME)."
        )
        self.name = name.scientific


@dataclass(frozen=True)
class SpeciesColumn:
    columns: NameColumns
    scientific: bool  # by the form of its names
    only_plants: bool  # a name whose genus is no known plant's is reported
    choices: Choices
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
        if (doubt := labels.doubt_about(name)) and not self.choices.accepts(name):
            raise InputError(doubt)
        if self.choices.accepts(name) or self.choices.accepts(parse_name(name).genus):
            return name, common
        if (self.scientific or self.only_plants) and labels.is_family(name):
            raise InputError(f"'{name[:60]}' is a family, not a species.")
        if self.only_plants and not labels.has_plant_genus(name):
            raise UnknownGenusError(parse_name(name))
        if self.scientific and not labels.is_scientific(name):
            raise InputError(
                f"'{name[:60]}' is not a scientific name, as the others in its column are. "
                "Write it in full, or give it a table of its own."
            )
        return name, common


def choose_species_column(
    header: Sequence[str],
    rows: _Rows,
    choices: Choices,
    others: Collection[int] = (),
    *,
    may_be_labels: bool = True,
) -> SpeciesColumn | None:
    """The column that the user chose, or else the likeliest. `others` are never chosen."""
    free = ["" if at in others else text for at, text in enumerate(header)]
    headed = NameColumns.find(free)
    if choices.species is None:
        columns = _by_content(free, rows, headed, others)
    else:
        at = named(header, choices.species)
        columns = headed if headed and at in headed.used else _beside_genus(free, at, rows)
    if columns is None:
        return None
    names = _names(columns, rows)
    titles = " and ".join(title(header, at) for at in sorted(columns.used))
    note = f"The species were read from the column {titles}."
    numbered = any(name.isdecimal() and name != "0" for name in names) or set(names) == {"0"}
    scientific, plants = _latin_score(columns, rows) > labels.MAYBE, _plant_share(columns, rows)
    only_plants = not may_be_labels or plants >= (0.5 if scientific else _MOSTLY_GENERA)
    only_plants &= ANY_NAME not in choices.accept
    return SpeciesColumn(columns, scientific, only_plants, choices, numbered, note)


def _beside_genus(header: Sequence[str], at: int, rows: _Rows) -> NameColumns:
    """The column that the user named, with the genus if that is what makes names of its cells."""
    alone = NameColumns.around(header, at)
    joined = replace(alone, genus=find_column(header, _GENUS))
    return (
        joined
        if _latin_score(joined, rows) > max(_latin_score(alone, rows), labels.LIKELY)
        else alone
    )


def names_column(header: Sequence[str], wanted: str | None) -> bool:
    """Whether a row has the header that the user gave, or else one that is usual for species."""
    if wanted is None:
        return NameColumns.find(header) is not None
    return header_key(wanted) in map(header_key, header)


def _by_content(
    header: Sequence[str], rows: _Rows, headed: NameColumns | None, others: Collection[int]
) -> NameColumns | None:
    is_latin = headed is not None and _latin_score(headed, rows) > labels.MAYBE
    if headed and is_latin and _plant_share(headed, rows) >= 0.5:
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
    # "Quercia rossa" has the form of a scientific name, but no plant's genus.
    of_plants = [at for at in latin if _plant_share(NameColumns(at), rows) >= 0.5]
    if is_latin and not of_plants:
        return headed
    latin = of_plants or latin
    latin = [at for at in labelling if at in latin][:1] or latin
    if len(latin) > 1:
        first, second = (title(header, at) for at in latin[:2])
        raise InputError(
            f"Either {first} or {second} could be the column of species. Name one.",
            "ambiguous_column",
        )
    if latin:
        return NameColumns.around(header, latin[0])
    # No column holds scientific names. Prefer labels that are words to those that are numbers.
    candidates = [headed, *map(NameColumns, labelling)] if headed else []
    worded = (one for one in candidates if not all(map(str.isdecimal, _names(one, rows))))
    return next(worded, headed)


def _names(columns: NameColumns, rows: _Rows) -> list[str]:
    names = (labels.split_label(columns.read(row))[0] for row in rows)
    return [name for name in names if not labels.is_placeholder(name)]


def _distinct(columns: NameColumns, rows: _Rows) -> set[str]:
    """Each name once, since most rows of an inventory may say that a site is empty."""
    return {name for name in _names(columns, rows) if name != "0" and not labels.is_family(name)}


def _latin_score(columns: NameColumns, rows: _Rows) -> float:
    return round(fmean([*map(labels.latin_score, _distinct(columns, rows))] or [0]), 6)


def _plant_share(columns: NameColumns, rows: _Rows) -> float:
    return fmean([*map(labels.has_plant_genus, _distinct(columns, rows))] or [0])


def title(header: Sequence[str], at: int) -> str:
    return f"'{header[at]}'" if header[at] else f"number {at + 1}"
