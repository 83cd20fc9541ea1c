"""A register's rows as trees, one at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from leafwise.errors import InputError, TooLargeError
from leafwise.formats.tabular import GEOMETRY, Sheet
from leafwise.leafsets.files import UniqueNames
from leafwise.leafsets.tables.choices import Choices
from leafwise.leafsets.tables.columns import cell
from leafwise.registers import columns, words
from leafwise.registers.columns import OTHER, Layout
from leafwise.registers.layers import open_layer
from leafwise.registers.numbers import size_columns
from leafwise.registers.places import Point, place_columns
from leafwise.registers.records import EXPORTED, MAX_TEXT, Answers, Remark, Row, UnclearError
from leafwise.registers.tree_names import name_reader

_SAMPLE_ROWS = 5000
_MAX_COLUMNS = 500  # an export has those of every file, and a GeoPackage holds 2,000
# A kept column with one of these headings gets the prefix. A GIS adds the last five to an export.
_RESERVED = {*EXPORTED, "fid", "geom", "x", "y", "wkt"}
_KEPT_PREFIX = "register_"
_WHOLE_NUMBER = re.compile(r"^(\d+)\.0+$")
_SPOILT_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")


@contextmanager
def open_register(
    files: Mapping[str, Path], answers: Answers, home: Point | None = None
) -> Iterator["Register"]:
    """Raises `UnclearError`, with every question that can be asked so far."""
    said = Choices(columns=[pair for pair in answers.columns if pair[1] != columns.BY_LINE])

    def is_header(row: list[str]) -> bool:
        return said.is_header(row) or columns.is_header(row)

    with open_layer(files, answers.layer, is_header) as sheet:
        yield Register(sheet, answers, home)


class Register:
    def __init__(self, sheet: Sheet, answers: Answers, home: Point | None) -> None:
        if len(sheet.header) > _MAX_COLUMNS:
            raise TooLargeError(f"A register may have {_MAX_COLUMNS} columns.", "table_too_large")
        sample = list(islice(sheet.rows, _SAMPLE_ROWS))
        if not sample:
            raise InputError("The table has no rows.", "empty_table")
        self._sheet, self._rows = sheet, chain(sample, sheet.rows)
        self._layout = layout = columns.find_fields(
            sheet.header, [row for _, row in sample], answers.columns
        )
        words.find_columns(layout)
        self._sizes = size_columns(layout)
        self._place = place_columns(layout, sheet.crs, answers.crs, home)
        self._names = name_reader(layout, answers.accept)
        if layout.questions:
            raise UnclearError(layout.questions, layout.taken())
        if self._place is None:
            layout.notes.append("No column gives a place. A new tree gets one at its first visit.")
        if self._names is None:
            layout.notes.append("No column names the species.")
        self._at = {name: at for at, name in layout.fields.items()}
        self._numbers = [at for at, name in layout.fields.items() if name == "tree_id"]
        planted = self._at.get("planted")
        self._has_years = planted is not None and any(map(words.has_year, layout.values(planted)))
        self._kept = [at for at in range(len(sheet.header)) if _is_kept(layout, at)]
        self._kept_as = _kept_headings(sheet.header, self._kept)
        # A cell that cannot be read is kept until a later file has a better one.
        worded = map(self._at.get, ("condition", "planted", "state"))
        self._once_unread: dict[str, str | None] = {
            self._kept_as[at]: None
            for at in (*(each.at for each in self._sizes), *worded)
            if at is not None and at not in self._kept
        }
        self.crs = self._place.system.name if self._place else None
        self.common_names = self._names.common_names if self._names else {}
        # By region and number. Only an export's rows name a region.
        self._lines = defaultdict[str, dict[str, int]](dict)

    @property
    def regions(self) -> set[str]:
        """Those that the rows so far have named, and "" if one named none."""
        return set(self._lines)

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
        for line, cells in self._rows:
            lines = self._lines[cell(cells, self._at.get("region"))]
            tree_id = str(line) if self._layout.by_line else self._number(cells)
            try:
                _check_number(tree_id, lines)
                yield self._read(line, tree_id, cells)
                lines[tree_id] = line
            except InputError as error:
                yield None, [Remark(line, tree_id[:MAX_TEXT] or None, str(error))]

    def _text(self, cells: Sequence[str], at: int | None) -> str:
        """In an export, even "NA" is what somebody typed."""
        return cells[at] if at is not None and self._layout.is_export else cell(cells, at)

    def _number(self, cells: Sequence[str]) -> str:
        parts = [self._text(cells, at) for at in self._numbers]
        if not self._layout.is_export:
            parts = [" ".join(_WHOLE_NUMBER.sub(r"\1", part).split()) for part in parts]
        return "/".join(parts) if all(parts) else ""

    def _read(self, line: int, tree_id: str, cells: list[str]) -> tuple[Row, list[Remark]]:
        if len(cells) > len(self._sheet.header):
            raise InputError("It has more cells than the header. Does one lack quotation marks?")
        facts, faults = self._facts(cells)
        kept = self._once_unread | {self._kept_as[at]: cells[at] for at in (*self._kept, *faults)}
        is_sensitive = bool(words.truth(cell(cells, self._at.get("sensitive"))))
        if self._place and (place := self._place.read(cells)):
            facts["lon"], facts["lat"] = place
        elif is_sensitive:  # the export left its other columns empty too
            kept = {heading: text for heading, text in kept.items() if text}
        name = self._names.read(cells) if self._names else None
        sites = {facts.get("state"), name}
        if not self._layout.is_export and facts.get("condition"):
            sites.add(words.site(facts["condition"]))
        if sites & {"gone", "vacant"}:
            facts["state"] = "gone"
        seen = cell(cells, self._at.get("last_change")).partition(".")[0]
        last_change = int(seen) if seen.isdecimal() and len(seen) < 19 else None
        remarks = [
            Remark(line, tree_id, f"'{cells[at][:60]}' in '{self._sheet.header[at]}' {fault}.")
            for at, fault in faults.items()
        ]
        name = None if isinstance(name, str) else name
        of_export = (cell(cells, self._at.get("region")), is_sensitive, last_change)
        return Row(line, tree_id, facts, kept, name, "vacant" in sites, *of_export), remarks

    def _facts(self, cells: Sequence[str]) -> tuple[dict[str, Any], dict[int, str]]:
        """All but the name and the place; and by column, why a cell was not used."""
        facts: dict[str, Any] = {}
        faults = {}
        for each in self._sizes:
            try:
                text = cell(cells, each.at)
                facts[each.size.fact] = each.read(text) if text else None
            except InputError as error:
                faults[each.at] = str(error)
        if (at := self._at.get("condition")) is not None:
            if len(cells[at]) > MAX_TEXT:
                faults[at] = f"is longer than {MAX_TEXT} letters"
            else:
                facts["condition"] = self._text(cells, at)
        if (at := self._at.get("planted")) is not None:
            text = cell(cells, at)
            # Among years, 0 is one that is not known.
            planted = (words.has_year(text) or None) if self._has_years else words.truth(text)
            if text and planted is None and at not in self._kept:
                faults[at] = "is neither yes nor no"
            else:
                facts["planted"] = planted
        if (at := self._at.get("state")) is not None and (text := cell(cells, at)):
            if site := words.site(text):
                facts["state"] = site
            elif at not in self._kept:
                faults[at] = "is neither standing nor gone"
        return facts, faults


def _check_number(tree_id: str, lines: Mapping[str, int]) -> None:
    if not tree_id:
        raise InputError("It has no number.")
    if len(tree_id) > MAX_TEXT:
        raise InputError(f"Its number is longer than {MAX_TEXT} letters.")
    if _SPOILT_NUMBER.fullmatch(tree_id):
        raise InputError("A spreadsheet has rounded its number. Format the column as text.")
    if tree_id in lines:
        raise InputError(f"Line {lines[tree_id]} has the same number.")


def _is_kept(layout: Layout, at: int) -> bool:
    """A year of planting, or a status such as "dead", says more than the fact taken from it."""
    field, heading = layout.fields.get(at, OTHER), layout.header[at]
    if field in ("state", "planted") and not layout.is_export:
        return heading.lower() != field or any(map(words.has_year, layout.values(at)))
    return field == OTHER and heading != GEOMETRY


def _kept_headings(header: Sequence[str], first: Sequence[int]) -> dict[int, str]:
    """Headings under which no column is taken for another, or for one of an export's own."""
    names, headings = UniqueNames(str.casefold), {}
    for at in dict.fromkeys([*first, *range(len(header))]):
        text = " ".join(header[at].split())[:MAX_TEXT] or f"column_{at + 1}"
        headings[at] = names.claim(_KEPT_PREFIX + text if text.lower() in _RESERVED else text)
    return headings
