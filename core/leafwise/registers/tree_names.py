"""Which columns of a register name a tree's species, and what their cells say."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from leafwise.errors import InputError
from leafwise.leafsets import labels
from leafwise.leafsets.checklists.common_names import CommonColumns
from leafwise.leafsets.tables.choices import Choices
from leafwise.leafsets.tables.columns import header_key
from leafwise.leafsets.tables.species_column import (
    SAMPLE_ROWS,
    SpeciesColumn,
    choose_species_column,
)
from leafwise.registers import words
from leafwise.registers.columns import OTHER, Layout
from leafwise.registers.records import TreeName

_NO_NAME = re.compile(
    r"trees?|other|various|tobedetermined|notidentified|baum|laubbaum|nadelbaum|sonstige|onbekend"
    r"|nonspecifiee?|nonrenseignee?|autre|otros?|sinidentificar|nsp|0"
)
# A common name beside a scientific one is taken to be in the language of their heading.
_LANGUAGES = {
    "en": "species|scientific|botanical|latinname",
    "de": "art|gattung",
    "fr": "espece|essence",
    "es": "especie",
    "nl": "soort",
}
_UNSPECIFIED = re.compile(r"(?i) n\. ?sp\.?(?= |$)")


class NameReader:
    def __init__(self, column: SpeciesColumn, layout: Layout) -> None:
        self._column, self._layout = column, layout
        self._parts = sorted(column.columns.parts)
        heading = header_key(layout.header[min(column.columns.used)])
        language = next((code for code, word in _LANGUAGES.items() if re.search(word, heading)), "")
        self._has_language = bool(language)
        others = [] if layout.is_export else layout.free()
        header = [text if at in others else "" for at, text in enumerate(layout.header)]
        self._common = CommonColumns(header, language or "en")
        # Each with its language, from the first row of a name.
        self.common_names: dict[TreeName, list[tuple[str, str]]] = {}
        self._cached = lru_cache(maxsize=1 << 16)(self._read)

    def read(self, row: Sequence[str]) -> TreeName | words.Site:
        """The name, or else that the site has a stump or no tree."""
        name = self._cached(*(row[at] for at in self._parts))
        if isinstance(name, TreeName) and name.scientific and name not in self.common_names:
            beside = labels.split_label(name.written)[1] if self._has_language else ""
            self.common_names[name] = self._common.read(row, beside)
        return name

    def _read(self, *parts: str) -> TreeName | words.Site:
        cells = [""] * len(self._layout.header)
        for at, text in zip(self._parts, parts, strict=True):
            first = text.partition("::")[0]
            if (site := words.site(first)) in ("gone", "vacant"):
                return site
            is_blank = _NO_NAME.fullmatch(header_key(first)) or labels.is_placeholder(text)
            cells[at] = "" if is_blank else _UNSPECIFIED.sub("", text)
        # An export's name is compared as it is, since it may be any label that a person chose.
        written = parts[0] if self._layout.is_export else self._column.columns.read(cells)
        if labels.is_placeholder(written):
            return TreeName("")
        try:
            return TreeName(written, self._column.read(cells)[0])
        except InputError as error:
            return TreeName(written, "", str(error))


def name_reader(layout: Layout, accept: Collection[str]) -> NameReader | None:
    """The columns are chosen as a checklist's are. Where several could be meant, it asks."""
    step = -(-len(layout.sample) // SAMPLE_ROWS)
    rows = layout.sample[::step]
    try:
        found = _choose(layout, rows, accept)
    except InputError:
        found = None
    if found is None:
        plants = [at for at in layout.free() if _names_plants([row[at] for row in rows])]
        if len(plants) > 1:
            choices = {f"species={layout.header[at]}": "" for at in plants}
            layout.ask("Several columns could hold the scientific names.", choices)
        elif plants:
            layout.fields[plants[0]] = "species"
            found = _choose(layout, rows, accept)
    genus = layout.column("genus")
    if genus is not None:
        layout.fields[genus] = OTHER
    if found is None:
        return None
    parts = replace(found.columns, genus=genus) if genus in layout.said else found.columns
    titles = {parts.genus: "genus", parts.epithet: "species", parts.name: "species"}
    layout.fields |= {at: titles.get(at, "cultivar") for at in parts.parts}
    return NameReader(replace(found, columns=parts), layout)


def _names_plants(cells: Sequence[str]) -> bool:
    names = {labels.split_label(text)[0] for text in cells if text}
    return 3 * sum(map(labels.has_plant_genus, names)) > len(names)


def _choose(
    layout: Layout, rows: Sequence[Sequence[str]], accept: Collection[str]
) -> SpeciesColumn | None:
    """The columns that have a field are offered under its name, or else not at all."""
    own = {at: f for at, f in layout.fields.items() if f in ("species", "genus", "cultivar")}
    others = layout.fields.keys() - own.keys()
    taken = set(own.values())
    header = [
        own.get(at, "" if at in others or header_key(text) in taken else text)
        for at, text in enumerate(layout.header)
    ]
    choices = Choices("species" if "species" in taken else None, accept=accept)
    return choose_species_column(header, rows, choices, others, may_be_labels=False)
