"""A register's rows as trees, one at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from leafwise.errors import InputError
from leafwise.formats.tabular import GEOMETRY, Sheet
from leafwise.leafsets import labels
from leafwise.leafsets.files import UniqueNames
from leafwise.leafsets.tables.choices import Choices
from leafwise.leafsets.tables.columns import cell, header_key
from leafwise.leafsets.tables.species_column import (
    SAMPLE_ROWS,
    NameColumns,
    SpeciesColumn,
    choose_species_column,
    names_column,
)
from leafwise.registers import columns
from leafwise.registers.columns import OTHER, Layout
from leafwise.registers.layers import open_layer
from leafwise.registers.numbers import size_columns
from leafwise.registers.places import Point, place_columns
from leafwise.registers.records import (
    EXPORTED,
    MAX_TEXT,
    Answers,
    Remark,
    Row,
    TreeName,
    UnclearError,
)

_SAMPLE_ROWS = 5000
_MAX_COLUMNS = 500  # an export has those of every file, and a GeoPackage holds 2,000
_RESERVED = {*EXPORTED, "fid", "geom", "x", "y", "wkt"}
_KEPT_PREFIX = "register_"
_WORDED = ("condition", "planted", "state")

# Whole cells, in the form that `header_key` gives.
_VACANT = re.compile(
    r"(vacant|empty|potential|planting|plantable|proposed)(planting|tree)?"
    r"(site|space|pit|spot|well)?(small|medium|large)?|notree|leerstelle|fehlstelle|keinbaum"
    r"|(freier|leerer)(baum)?standort|pflanzstelle|emplacement(vide|libre|vacant)"
    r"|(alcorque)?vacio|marra|legeplantplaats|geenboom|postovuoto|escocellbuit"
)
_GONE = re.compile(
    r"gone|(tree)?(stump|removed|felled)|(baum)?(stumpf|stubben)|gefallt|gefaellt|entfernt|gerodet"
    r"|souche|abattu|stobbe|stronk|gekapt|verwijderd|tocon|talado|ceppaia|abbattuto"
)
_STANDING = re.compile(
    r"standing(dead)?|alive|living|live|dead|active|existing|present|inservice|lebend|vorhanden"
    r"|stehend|bestand|abgestorben|tot|vivant|mort|enplace|levend|dood|aanwezig|vivo|muerto"
)
_NO_NAME = re.compile(
    r"trees?|other|various|tobedetermined|notidentified|baum|laubbaum|nadelbaum|sonstige|onbekend"
    r"|nonspecifiee?|nonrenseignee?|autre|otros?|sinidentificar|nsp|0"
)
_UNSPECIFIED = re.compile(r"(?i) n\. ?sp\.?(?= |$)")
_YES = re.compile(r"(?i)true|yes|y|t|1|ja|j|wahr|oui|vrai|s[ií]")
_PLANTED = re.compile(rf"{_YES.pattern}|planted|.*\b(1[5-9]|20)\d\d\b.*")
_NOT_PLANTED = re.compile(r"(?i)false|no|n|f|0|nein|falsch|non|faux|nee|wild")
_SPOILT_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")


@contextmanager
def open_register(
    files: Mapping[str, Path], answers: Answers, home: Point | None = None
) -> Iterator["Register"]:
    """Raises `UnclearError`, with every question that can be asked so far."""
    said = Choices(columns=[pair for pair in answers.columns if pair[1] != columns.BY_LINE])

    def is_header(row: list[str]) -> bool:
        has_number = bool(columns.Layout(row, []).headed(columns.NUMBERS))
        return (
            said.is_header(row)
            or columns.is_header(row)
            or (has_number and names_column(row, None))
        )

    with open_layer(files, answers.layer, is_header) as sheet:
        yield Register(sheet, answers, home)


class Register:
    def __init__(self, sheet: Sheet, answers: Answers, home: Point | None) -> None:
        if len(sheet.header) > _MAX_COLUMNS:
            raise InputError(f"A register may have {_MAX_COLUMNS} columns.", "table_too_large")
        sample = list(islice(sheet.rows, _SAMPLE_ROWS))
        if not sample:
            raise InputError("The table has no rows.", "empty_table")
        self._sheet, self._rows = sheet, chain(sample, sheet.rows)
        layout = columns.find_fields(sheet.header, [row for _, row in sample], answers.columns)
        self._place = place_columns(layout, sheet.crs, answers.crs, home)
        self._sizes = size_columns(layout)
        self._species = _species_column(layout, answers)
        _drop_if_not_understood(layout, "state", _GONE, _STANDING, _VACANT)
        _drop_if_not_understood(layout, "planted", _PLANTED, _NOT_PLANTED)
        if layout.questions:
            raise UnclearError(layout.questions, layout.taken())
        if self._place is None:
            layout.notes.append("No column gives a place. A new tree gets one at its first visit.")
        if self._species is None:
            layout.notes.append("No column names the species.")
        self._layout = layout
        self._at = {name: at for at, name in layout.fields.items()}
        self._numbers = [at for at, name in layout.fields.items() if name == "tree_id"]
        self._kept_as = _kept_headings(layout)
        self._kept = [at for at in self._kept_as if _is_kept(layout, at)]
        # A cell that cannot be read is kept until a later file has a better one.
        fallible = [*(each.at for each in self._sizes), *map(self._at.get, _WORDED)]
        self._once_unread: dict[str, str | None] = {
            self._kept_as[at]: None for at in fallible if at is not None
        }
        self._name_parts = sorted(self._species.columns.parts) if self._species else []
        self._name = lru_cache(maxsize=1 << 16)(self._read_name)
        self.crs = self._place and self._place.system.name
        self.regions: set[str] = set()  # those that an export's rows name

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Each heading, and what it was taken for."""
        return self._layout.taken()

    @property
    def notes(self) -> list[str]:
        """Complete once the rows have been read."""
        return [*self._sheet.notes, *self._layout.notes]

    def rows(self) -> Iterator[tuple[Row | None, list[Remark]]]:
        """Each row with what could not be read of it, or else None and why it was skipped."""
        lines: dict[str, int] = {}
        for line, cells in self._rows:
            tree_id = str(line) if self._layout.by_line else self._number(cells)
            try:
                _check_number(tree_id, lines)
                if len(cells) > len(self._sheet.header):
                    raise InputError("It has more cells than the header. Is a comma unquoted?")
                yield self._read(line, tree_id, cells)
                lines[tree_id] = line
            except InputError as error:
                yield None, [Remark(line, tree_id[:MAX_TEXT] or None, str(error))]

    def _number(self, cells: Sequence[str]) -> str:
        if self._is_export and len(self._numbers) == 1:
            return cells[self._numbers[0]]
        parts = [re.sub(r"^(\d+)\.0+$", r"\1", cell(cells, at)) for at in self._numbers]
        return " ".join("/".join(parts).split()) if all(parts) else ""

    def _read(self, line: int, tree_id: str, cells: list[str]) -> tuple[Row, list[Remark]]:
        facts: dict[str, Any] = {}
        kept = self._once_unread | {self._kept_as[at]: cells[at] for at in self._kept}
        remarks = []

        def keep(at: int, fault: InputError | str) -> None:
            kept[self._kept_as[at]] = cells[at]
            reason = f"'{cells[at][:60]}' in '{self._sheet.header[at]}' {fault}, and was not used."
            remarks.append(Remark(line, tree_id, reason))

        is_sensitive = bool(_YES.fullmatch(cell(cells, self._at.get("sensitive"))))
        if self._place and (place := self._place.read(cells)):
            facts["lon"], facts["lat"] = place
        elif is_sensitive:  # the export left its other columns empty too
            kept = {heading: text for heading, text in kept.items() if text}
        for each in self._sizes:
            try:
                text = cell(cells, each.at)
                facts[each.size.fact] = each.read(text) if text else None
            except InputError as error:
                keep(each.at, error)
        if (at := self._at.get("condition")) is not None:
            if len(cells[at]) > MAX_TEXT:
                keep(at, f"is longer than {MAX_TEXT} letters")
            else:
                facts["condition"] = cells[at] if self._is_export else cell(cells, at)
        if (at := self._at.get("planted")) is not None:
            text = cell(cells, at)
            if _PLANTED.fullmatch(text) or _NOT_PLANTED.fullmatch(text):
                facts["planted"] = bool(_PLANTED.fullmatch(text))
            elif text:
                keep(at, "is no yes, no or year")
            else:
                facts["planted"] = None
        name, said_of_site = self._name(*(cells[at] for at in self._name_parts))
        state = header_key(cell(cells, at := self._at.get("state")))
        words = (state, said_of_site, header_key(facts.get("condition", "")))
        if self._is_export:
            words = (state, said_of_site, "")
        is_vacant = any(map(_VACANT.fullmatch, words))
        if is_vacant or any(map(_GONE.fullmatch, words)):
            facts["state"] = "gone"
        elif _STANDING.fullmatch(state):
            facts["state"] = "standing"
        elif state and at is not None:
            keep(at, "is neither standing nor gone")
        if region := cell(cells, self._at.get("region")):
            self.regions.add(region)
        seen = cell(cells, self._at.get("last_change")).partition(".")[0]
        last_change = int(seen) if seen.isdecimal() and len(seen) < 19 else None
        return Row(line, tree_id, facts, kept, name, is_vacant, is_sensitive, last_change), remarks

    @property
    def _is_export(self) -> bool:
        return "last_change" in self._at

    def _read_name(self, *parts: str) -> tuple[TreeName | None, str]:
        """The name, or else a word for a site that has no tree."""
        if self._species is None:
            return None, ""
        cells = [""] * len(self._sheet.header)
        for at, text in zip(self._name_parts, parts, strict=True):
            key = header_key(text.partition("::")[0].strip() or text)
            if _VACANT.fullmatch(key) or _GONE.fullmatch(key):
                return None, key
            is_blank = not key or _NO_NAME.fullmatch(key) or labels.is_placeholder(text)
            cells[at] = "" if is_blank else _UNSPECIFIED.sub("", text)
        written = self._species.columns.read(cells)
        if self._is_export and len(parts) == 1:
            written = parts[0]
        if labels.is_placeholder(written):
            return TreeName(""), ""
        try:
            return TreeName(written, self._species.read(cells)[0]), ""
        except InputError as error:
            return TreeName(written, "", str(error)), ""


def _check_number(tree_id: str, lines: Mapping[str, int]) -> None:
    if not tree_id:
        raise InputError("It has no number.")
    if len(tree_id) > MAX_TEXT:
        raise InputError(f"Its number is longer than {MAX_TEXT} letters.")
    if _SPOILT_NUMBER.fullmatch(tree_id):
        raise InputError("A spreadsheet has rounded its number. Format the column as text.")
    if tree_id in lines:
        raise InputError(f"Line {lines[tree_id]} has the same number.")


def _species_column(layout: Layout, answers: Answers) -> SpeciesColumn | None:
    """The usual choice among the free columns, with the genus and the cultivar that were named."""
    named, genus, cultivar = map(layout.column, ("species", "genus", "cultivar"))
    others = {at for at in layout.fields if at not in (named, genus, cultivar)}
    header = [
        "" if at in others else "genus" if at == genus else "cultivar" if at == cultivar else text
        for at, text in enumerate(layout.header)
    ]
    if named is not None:
        header = ["" if header_key(text) == "species" else text for text in header]
        header[named] = "species"
    choices = Choices(None if named is None else "species", accept=answers.accept)
    rows = layout.sample[:: -(-len(layout.sample) // SAMPLE_ROWS)]
    try:
        found = choose_species_column(header, rows, choices, others, may_be_labels=False)
    except InputError as error:
        latin = (
            at for at in layout.free() if any(map(labels.has_plant_genus, layout.values(at)[:20]))
        )
        layout.ask(
            str(error).removesuffix(" Name one."),
            {f"species={layout.header[at]}": "" for at in latin},
        )
        return None
    if found is None:
        return None
    parts: NameColumns = found.columns
    if genus in layout.said:
        parts = replace(parts, genus=genus)
    if genus is not None and genus != parts.genus:
        layout.fields[genus] = OTHER
    for at in parts.parts:
        layout.fields[at] = (
            "genus"
            if at == parts.genus
            else "species"
            if at in (parts.name, parts.epithet)
            else "cultivar"
        )
    return replace(found, columns=parts)


def _drop_if_not_understood(layout: Layout, field: str, *patterns: re.Pattern[str]) -> None:
    """A "state" may be New York, and a "status" a tree's protection."""
    if (
        (at := layout.column(field)) is None
        or at in layout.said
        or columns.is_export(layout.header)
    ):
        return
    values = layout.values(at)
    spelt = values if field == "planted" else map(header_key, values)
    if 2 * sum(any(each.fullmatch(text) for each in patterns) for text in spelt) <= len(values):
        layout.fields[at] = OTHER


def _is_kept(layout: Layout, at: int) -> bool:
    """A year of planting, or a status such as "dead", says more than the fact taken from it."""
    field = layout.fields.get(at, OTHER)
    if field in ("state", "planted"):
        return layout.header[at].lower() != field or any(
            len(text) > 3 and text.lower() not in ("true", "false", "standing", "gone")
            for text in layout.values(at)
            if not columns.is_export(layout.header)
        )
    return field == OTHER and layout.header[at] != GEOMETRY


def _kept_headings(layout: Layout) -> dict[int, str]:
    """Headings under which no column is taken for another, or for one of an export's own."""
    names, headings = UniqueNames(str.casefold), {}
    for at in sorted(range(len(layout.header)), key=lambda at: not _is_kept(layout, at)):
        text = " ".join(layout.header[at].split())[:MAX_TEXT] or f"column_{at + 1}"
        headings[at] = names.claim(_KEPT_PREFIX + text if text.lower() in _RESERVED else text)
    return headings
