"""The many spellings of a column's header, and species names spread over several columns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

# Each list is in order of preference, in the form that `header_key` gives.
_NAME = """scientificname scientificnamewithoutauthor scientificnamewithauthor speciesname
    latinname botanicalname taxonname
    canonicalname sciname scientific latin binomial fullname species taxon plantspecies treespecies
    leafspecies specieslabel acceptedname acceptedscientificname wissenschaftlichername
    lateinischername botanischername artname art baumart pflanzenart nomscientifique nomlatin espece
    nombrecientifico nomecientifico nomescientifico especie specie wetenschappelijkenaam soort
    gatunek vetenskapligtnamn 学名 种名 種名 вид"""
LABEL = """classname labelname label labels class classlabel category determination identification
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
_ERRORS = ("#n/a", "#ref!", "#value!", "#name?", "#div/0!", "#null!", "#num!", "#nv", "#bezug!")
_BLANK = frozenset(["", "-", "–", "?", "na", "n/a", "nan", "null", "none", "\\n", *_ERRORS])


def header_key(header: str) -> str:
    """Equal for "Scientific name *", "dwc:scientificName" and "SCIENTIFIC_NAME (Latin)"."""
    header = re.sub(r"(?i)^(https?://\S+/|(dwc|dc|dcterms|ac|gbif):)", "", header.strip())
    header = re.sub(r"(?<=\w) ?[(\[][^()\[\]]*[)\]]", "", header)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header.casefold())))


def find_columns(header: Sequence[str], spellings: str) -> list[int]:
    """The columns with any of these space-separated header keys, the preferred first."""
    order = {key: place for place, key in enumerate(spellings.split())}
    keys = [header_key(text) for text in header]
    return sorted(
        (at for at, key in enumerate(keys) if key in order), key=lambda at: order[keys[at]]
    )


def find_column(header: Sequence[str], spellings: str) -> int | None:
    return next(iter(find_columns(header, spellings)), None)


def cell(row: Sequence[str], column: int | None) -> str:
    """A cell's text; empty if there is no such column, or it holds a mark for "no value"."""
    return "" if column is None or row[column].casefold() in _BLANK else row[column]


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
            name = find_column(header, LABEL if genus is None else "name label")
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
