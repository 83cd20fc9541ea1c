"""What each column of a register holds, by its heading or by the user's word."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from leafwise.errors import InputError
from leafwise.formats.tabular import GEOMETRY
from leafwise.leafsets.tables.choices import Columns, named
from leafwise.leafsets.tables.columns import has_value, header_key
from leafwise.leafsets.tables.species_column import names_column
from leafwise.registers.records import EXPORTED, Question

OTHER = "other"  # kept as it is
IGNORED = "ignored"
BY_LINE = "#line"  # as the heading of tree_id

_PLACES = ("latitude", "longitude", "x", "y", "lat_lon", "lon_lat", "x_y", "y_x", "wkt")
FIELDS = (
    *("tree_id", "species", "genus", "cultivar"),
    *_PLACES,
    *(f"{size}_{unit}" for size in ("girth", "diameter") for unit in ("cm", "m", "mm", "in")),
    *("girth_ft", "height_m", "height_cm", "height_ft"),
    *("condition", "planted", "state", OTHER, IGNORED),
)
_ALSO_CALLED = {"scientific_name": "species", "lat": "latitude", "lon": "longitude"}
# What a column can only be taken for once its unit or its order is known.
_UNSETTLED = ("girth", "diameter", "height", "position")

# Each list is in order of preference, in the form that `header_key` gives.
_NUMBERS = """treeid treenumber treeno treenr treenum treetag treeref treecode idtree baumid baumnr
    baumnummer idbaum baumkennung katasternummer katasternr boomid boomnummer boomnr idarbre
    numeroarbre numarbre noarbre codearbre idbase idarbol numeroarbol codigoarbol idalbero
    codicealbero idarvore tradid tradnummer traeid idpianta organismid assetid assetnumber assetno
    assetnum comid gisid unitid structid tagnumber tagno tag siteid facilityid inventoryid uniqueid
    objektid objektnummer objektnr elementnummer kennung identifier identifiant identificador
    codigo codi codice id nummer number numero nr no num n ref reference lfdnr standortnr
    standortnummer empno code uuid globalid objectid gid ogcfid fid"""
_HEADINGS = {
    "latitude": """latitude lat decimallatitude breitengrad geobreite geografischebreite
        geographischebreite breite latitud latitudine breedtegraad gpslat gpslatitude latwgs84
        wgs84lat latitudewgs84 latdd ylat laty""",
    "longitude": """longitude lon lng long decimallongitude langengrad laengengrad geolange
        geografischelange geographischelange lange laenge longitud longitudine lengtegraad gpslon
        gpslong gpslongitude lonwgs84 longwgs84 wgs84lon longitudewgs84 londd longdd xlon lonx""",
    "condition": """condition treecondition health treehealth overallcondition
        physiologicalcondition zustand baumzustand vitalitat vitalitaet vitalitatsstufe gesundheit
        conditie vitaliteit etatsanitaire etatphytosanitaire sante estadofitosanitario
        estadosanitario condicion condizione""",
    "genus": "genus genusname gattung gattungbot gattungsname genre genero genere geslacht",
}
_AXIS = r"(?:geo|point|pos|position|coord\w*?|koord\w*?|utm\d*n?|etrs(?:89)?|gk|rd|wgs84|lv95|sp)*"
_PATTERNS = {
    "x": rf"{_AXIS}(?:x|east(?:ing)?|rechts(?:wert)?|ost(?:wert)?|rw){_AXIS}|e",
    "y": rf"{_AXIS}(?:y|north(?:ing)?|hoch(?:wert)?|nord(?:wert)?|hw){_AXIS}",
    "lat_lon": r"geopoint(?:2d)?|lat(?:itude)?(?:lon|long|lng|longitude)",
    "lon_lat": r"(?:lon|long|lng|longitude)lat(?:itude)?",
    "x_y": rf"{_AXIS}xy{_AXIS}",
    "position": r"(?:gps|geo)?(?:co?ord\w*|koord\w*|position|location|locatie|standort|lage"
    r"|ubicacion|posicion|point|punkt)?",
}
# The first pattern of each is English, where a bare number may be in inches or feet.
_SIZES = {
    "girth": (
        r"(?:tree|trunk|stem)?(?:girth|circumference|circ|gbh|cbh)",
        r"(?:stamm|st|baum)?umf(?:ang|g|an|a)?|stu|(?:stam)?omtrek|circonference(?:dutronc|tronc)?"
        r"|circonferenza|circunferencia|perimetro(?:deltronco|tronco)?|perimetre|stamomfang|obwod",
    ),
    "diameter": (
        r"(?:tree|trunk|stem)?(?:dbh|diam(?:eter)?)(?:trunk)?",
        r"(?:stamm|st|brusthohen)?durchm(?:esser)?|stammdurch|bhd|stamdiameter|dhp|dap"
        r"|diametre(?:dutronc|tronc)?|diametro(?:deltronco|tronco|fusto)?|srednica",
    ),
    "height": (
        r"(?:tree|total)?(?:height|ht)",
        r"(?:baum)?(?:hohe|hoehe)|(?:boom)?hoogte|hauteur(?:totale|arbre)?|altura(?:total)?"
        r"|altezza|alcada|hojd|wysokosc",
    ),
}
UNITS = {
    "cm": "cm|centimet(?:er|re|ro)s?|zentimeter",
    "mm": "mm|millimet(?:er|re)s?",
    "m": "m|met(?:er|re|ro)s?",
    "in": "in|inch|inches|zoll",
    "ft": "ft|feet|foot",
}
_UNIT = "|".join(f"(?P<{unit}_>{words})" for unit, words in UNITS.items())
_BREAST_HEIGHT = re.compile(
    r"(?i)(?:\b(?:at|in|a|à|op) )?\b(?:1(?:[.,]\d+)? ?m|1[0-5]0 ?cm)\b[^(\[]*"
    r"|(?:at.?)?breast.?height"
)
_WKT = re.compile(r"(?i)(SRID=\d+;)?(MULTI)?POINT\b")
_TWO_NUMBERS = re.compile(r"[(\[ ]*[NSEW-]? ?\d[\d.,°'\" ]*[NSEW]?[ ,;/|]+[NSEW-]? ?\d[^a-z]*$")
_FINE_NUMBER = re.compile(r"-?\d{1,3}[.,]\d{3}|.*°")
# These may also be the width of a crown and the length of a pit.
_ALSO_SIZES = ("breite", "lange", "laenge", "long")
_SHAPEFILE_HEADING = 10  # letters


@dataclass
class Layout:
    """A table's header, some of its rows, and the field of each column that has one so far."""

    header: Sequence[str]
    sample: Sequence[Sequence[str]]
    fields: dict[int, str] = field(default_factory=dict)
    said: set[int] = field(default_factory=set)  # the columns that the user named
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    by_line: bool = False

    @cached_property
    def is_export(self) -> bool:
        starts = {text[:_SHAPEFILE_HEADING].lower() for text in self.header}
        return starts >= {"tree_id", "photo_chec", "last_visit"}

    def column(self, *fields: str) -> int | None:
        return next((at for at, each in self.fields.items() if each in fields), None)

    def of_kind(self, *kinds: str) -> int | None:
        """As `column`, whatever the unit."""
        return next((at for at, f in self.fields.items() if f.partition("_")[0] in kinds), None)

    def values(self, at: int) -> list[str]:
        return [row[at] for row in self.sample if has_value(row[at])]

    def free(self) -> list[int]:
        return [at for at in range(len(self.header)) if at not in self.fields]

    def headed(self, spellings: str) -> list[int]:
        """The free columns with any of these headings, the preferred first."""
        keys = {at: header_key(self.header[at]) for at in self.free()}
        return [at for word in spellings.split() for at, key in keys.items() if key == word]

    def ask(self, message: str, choices: dict[str, str]) -> None:
        self.questions.append(Question("column", message, choices))

    def taken(self) -> list[tuple[str, str]]:
        fields = (self.fields.get(at, OTHER) for at in range(len(self.header)))
        settled = (OTHER if each in _UNSETTLED else each for each in fields)
        return list(zip(self.header, settled, strict=True))


def is_header(row: Sequence[str]) -> bool:
    """Whether a row has two headings that a register would."""
    known = (header_key(text) in _NUMBERS.split() or bool(_fields_of(text)) for text in row if text)
    return sum(known) + names_column(row, None) > 1


@lru_cache(maxsize=4096)
def _fields_of(heading: str) -> list[str]:
    key = header_key(heading)
    found = [name for name, words in _HEADINGS.items() if key in words.split()]
    found += [name for name, pattern in _PATTERNS.items() if key and re.fullmatch(pattern, key)]
    return found + [name for name in _SIZES if size_of(heading, name)]


def size_of(heading: str, size: str) -> tuple[str, bool] | None:
    """If the heading is this size's: its unit or "", and whether it is in English."""
    plain = unicodedata.normalize("NFKD", _BREAST_HEIGHT.sub("", heading).casefold())
    whole = "".join(filter(str.isalnum, plain.replace('"', "in")))
    for key in (whole, header_key(plain)):
        for pattern in _SIZES[size]:
            if match := re.fullmatch(rf"(?:{pattern})1?(?:(?:in|en)?(?:{_UNIT}))?", key):
                return (match.lastgroup or "").rstrip("_"), pattern == _SIZES[size][0]
    return None


def find_fields(header: Sequence[str], sample: Sequence[Sequence[str]], said: Columns) -> Layout:
    """All but the species. The units of sizes and the order of axes may be left unsettled."""
    layout = Layout(header, sample)
    _take_said(layout, said)
    if GEOMETRY in header and layout.column(*_PLACES) is None:
        layout.fields.setdefault(header.index(GEOMETRY), "wkt")
    if layout.is_export:
        _take_exported(layout)
    if layout.column("tree_id") is None and not layout.by_line:
        _take_number(layout)
    for at in layout.free():
        values = layout.values(at)
        if layout.column("wkt") is None and _mostly(_WKT, values):
            layout.fields[at] = "wkt"
    for name, words in _HEADINGS.items():
        for at in layout.headed(words):
            is_sure = header_key(header[at]) not in _ALSO_SIZES
            if layout.column(name) is None and (
                is_sure or _mostly(_FINE_NUMBER, layout.values(at))
            ):
                layout.fields[at] = name
    for at in layout.free():
        for name in _fields_of(header[at]):
            is_pair = name in ("lat_lon", "lon_lat", "x_y", "position")
            if name in _HEADINGS or (is_pair and not _mostly(_TWO_NUMBERS, layout.values(at))):
                continue
            if (layout.of_kind if name in _SIZES else layout.column)(name) is None:
                layout.fields[at] = name
    return layout


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.match(text[:200])) for text in values) > len(values)


def _take_said(layout: Layout, said: Columns) -> None:
    for written, heading in said:
        name = written.lower().replace("dbh", "diameter")
        name = _ALSO_CALLED.get(name, name)
        if name not in (*FIELDS, *_UNSETTLED):
            raise InputError(
                f"There is no field '{written}'. The fields are: {', '.join(FIELDS)}.",
                "unknown_column",
            )
        if (name, heading) == ("tree_id", BY_LINE):
            layout.by_line = True
            continue
        at = named(layout.header, heading)
        layout.fields.pop(at, None)
        kind = name.partition("_")[0]
        earlier = layout.of_kind(kind) if kind in _SIZES else layout.column(name)
        if earlier is not None and name not in ("tree_id", OTHER, IGNORED):
            del layout.fields[earlier]
        layout.fields[at] = name
    layout.said = set(layout.fields)


def _take_exported(layout: Layout) -> None:
    """A kept column stays one, whatever it is called. What a GIS puts first may be the place."""
    own = {short: name for name in EXPORTED for short in (name, name[:_SHAPEFILE_HEADING])}
    keys = [text.lower() for text in layout.header]
    for at in layout.free():
        name = own.get(keys[at], "")
        wanted = _ALSO_CALLED.get(name, name)
        if name in ("last_change", "sensitive", "region"):
            layout.fields[at] = name
        elif wanted in FIELDS and layout.column(wanted) is None:
            layout.fields[at] = wanted
        elif name or keys[at] == "fid":
            layout.fields[at] = IGNORED
        elif at > keys.index("tree_id") and keys[at] not in ("x", "y", "wkt"):
            layout.fields[at] = OTHER


def _take_number(layout: Layout) -> None:
    """The first likely column whose numbers hardly repeat: many towns count from 1 in a street."""

    def is_unique(at: int) -> bool:
        values = layout.values(at)
        repeated = len(values) - len(set(values))
        return 2 * len(values) > len(layout.sample) and repeated <= max(2, len(values) // 10)

    headed = layout.headed(_NUMBERS)
    # A GIS numbers its features anew whenever they are saved, so these cannot stand in for others.
    lasting = [at for at in headed if at not in layout.headed("objectid gid ogcfid fid")]
    if found := list(filter(is_unique, lasting or headed)):
        layout.fields[found[0]] = "tree_id"
        return
    distinct = (at for at in layout.free() if len(set(layout.values(at))) == len(layout.sample))
    choices = {f"tree_id={layout.header[at]}": "" for at in [*distinct, *lasting][:8]}
    fault = "No column is headed as the trees' numbers."
    if lasting:
        fault = (
            f"The numbers in '{layout.header[lasting[0]]}' repeat or are missing. Several columns "
            "can make one number, such as a street and a number in it."
        )
    layout.ask(fault, choices | {f"tree_id={BY_LINE}": "number them by their lines"})
