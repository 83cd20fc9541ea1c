"""Turns the cells of a CSV, TSV or XLSX file into a table, and says what it decided."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from unicodedata import normalize

import numpy as np

from leafwise.arrays import Floats
from leafwise.formats.tabular import Sheet
from leafwise.study.datasets.numerals import MISSING, NO_NUMBER, Numeral, read_numeral
from leafwise.study.datasets.table import LARGEST, Table, TableError, assemble, find_column

CLASS_NAMES = ("class", "species", "label", "target")
_ROW_NAME = re.compile(r"(?i)|#|id|no\.?|nr\.?|row|index|unnamed: 0|.*[ _.]id")
_PROVES_POINT = re.compile(r"\.(?![0-9]{3}(?![0-9]))|(?<![0-9])0\.|[0-9]{4}\.")
_NOT_PLAIN = re.compile(r"[^0-9eE.+\-\x00]")
_BLOCK_CELLS = 500_000


def read_cells(
    sheet: Sheet,
    target: str | None = None,
    ignore: Sequence[str] = (),
    nominal: Sequence[str] = (),
    decimal: str | None = None,
) -> Table:
    columns = _Columns(sheet, decimal)
    names, notes = columns.names, columns.notes
    left_out = [find_column(names, name) for name in ignore]
    worded = [find_column(names, name) for name in nominal]
    named = _named_class(names, target, left_out)
    values = np.full((len(columns.lines), len(names)), np.nan, order="F")
    levels: list[Sequence[str]] = [()] * len(names)
    for c in [c for c in range(len(names)) if c not in left_out]:
        numbers = None if c == named or c in worded else columns.numbers(c)
        if numbers is None:
            numbers, levels[c] = columns.words(c)
        values[:, c] = numbers
        if c != named and c not in worded and (why := _why_useless(columns, c, numbers, levels[c])):
            left_out.append(c)
            notes.append(f"Left out the column {names[c]!r}: {why}.")
    for c in columns.undecided:
        if c not in left_out:
            values[:, c] = columns.settle(c)
    if named is None:
        named = _likely_class(names, values, levels, left_out)
        values[:, named], levels[named] = columns.words(named)
    if target is None:
        notes.append(f"The class is the column {names[named]!r}; --class names another.")
    notes += filter(None, (_differs_by_case(names[c], words) for c, words in enumerate(levels)))
    columns.packed.clear()  # makes room for the copy that follows
    return assemble(values, names, levels, named, left_out, columns.lines, notes)


class _Columns:
    """A sheet by columns, each packed into a few strings: one string a cell is ten times larger."""

    def __init__(self, sheet: Sheet, decimal: str | None) -> None:
        self.header = sheet.header
        self.notes: list[str] = []
        self.lines: list[int] = []
        self.packed: list[list[str]] = [[] for _ in sheet.header]
        self.given = decimal
        self.marks = {"."} if sheet.delimiter == "" else set()  # the decimal marks seen in use
        self.comma_separated = sheet.delimiter == ","
        self.undecided: list[int] = []
        rows = self._rows(sheet)
        while block := list(islice(rows, 1 + _BLOCK_CELLS // len(self.header))):
            for packed, cells in zip(self.packed, zip(*block, strict=True), strict=True):
                packed.append("\0".join(cells))
        self.notes += sheet.notes
        if not self.lines:
            raise TableError("The table has a header but no rows.")
        self.names = [name or f"column{c}" for c, name in enumerate(self.header, 1)]
        if twice := [name for name, count in Counter(self.names).items() if count > 1]:
            raise TableError(f"Line {sheet.header_line}: two columns are named {twice[0]!r}.")

    def _rows(self, sheet: Sheet) -> Iterator[list[str]]:
        sample = list(islice(sheet.rows, 20))
        if _is_data(sheet.header, [row for _, row in sample]):
            sample.insert(0, (sheet.header_line, sheet.header))
            self.header = [f"column{c + 1}" for c in range(len(sheet.header))]
            self.notes.append("The first row is data, so the columns are column1, column2, …")
        for line, row in chain(sample, sheet.rows):
            if len(row) > len(self.header):
                raise TableError(
                    f"Line {line} has {len(row)} cells, but the header has {len(self.header)}."
                    " Put quotes round a cell that holds the separator."
                )
            self.lines.append(line)
            yield row

    def cells(self, c: int) -> list[str]:
        return "\0".join(self.packed[c]).split("\0")

    def words(self, c: int) -> tuple[Floats, list[str]]:
        cells = self.cells(c)
        tidy = {cell: " ".join(normalize("NFC", cell).split()) for cell in set(cells)}
        words = sorted({word for word in tidy.values() if word.casefold() not in MISSING})
        codes = {word: code for code, word in enumerate(words)}
        return np.array([codes.get(tidy[cell], np.nan) for cell in cells], dtype=float), words

    def numbers(self, c: int) -> Floats | None:
        """None for a column of words. Ambiguous numbers wait in `undecided` for `settle`."""
        text = "\0".join(self.packed[c])
        if self.given != "," and not _NOT_PLAIN.search(text):
            proven = _PROVES_POINT.search(text)
            if proven or self.given or self.comma_separated or "." not in text:
                try:
                    plain = np.array([cell or "nan" for cell in text.split("\0")], dtype=float)
                except ValueError:
                    pass
                else:
                    if not (np.abs(plain) > LARGEST).any():
                        self.marks |= {"."} if proven else set()
                        return plain
        if (numerals := self._numerals(c)) is None:
            return None
        marks = {numeral.mark for numeral in numerals.values() if numeral.mark}
        self.marks |= marks
        if len(marks) != 1 and not self.given and any(n.ambiguous for n in numerals.values()):
            self.undecided.append(c)
        return self._values(c, numerals, self.given or min(marks, default="."))

    def settle(self, c: int) -> Floats:
        """Read numbers such as 1,234 by the decimal mark that the rest of the table proves."""
        numerals = self._numerals(c) or {}
        cell = next(cell for cell, numeral in numerals.items() if numeral.ambiguous)
        marks = self.marks or ({"."} if self.comma_separated and "," not in cell else set())
        if len(marks) != 1:
            readings = " or ".join(f"{value:g}" for value in numerals[cell].values.values())
            raise self._fault(c, cell, f"could be {readings}. Give --decimal point or comma")
        return self._values(c, numerals, min(marks))

    def _numerals(self, c: int) -> dict[str, Numeral] | None:
        counts = Counter(cell for cell in self.cells(c) if cell.casefold() not in NO_NUMBER)
        numerals = {cell: numeral for cell in counts if (numeral := read_numeral(cell))}
        numeric = sum(counts[cell] for cell in numerals)
        if counts and 2 * numeric <= counts.total():
            if numerals:
                self.notes.append(f"{self.names[c]!r} is read as words, though it has numbers.")
            return None
        unit = next((numeral.unit for numeral in numerals.values() if numeral.unit), "")
        for cell in counts:
            if cell not in numerals:
                fix = "Correct it, leave it empty, or give the column to --nominal or --ignore"
                raise self._fault(c, cell, f"is not a number like the rest. {fix}")
            numeral = numerals[cell]
            if max(map(abs, numeral.values.values())) > LARGEST:
                raise self._fault(c, cell, "is too large")
            if numeral.unit != unit and (numeral.unit or unit == "%"):
                raise self._fault(c, cell, f"is not in {unit} like others. Use one unit")
            if self.given and self.given not in numeral.values:
                raise self._fault(c, cell, f"does not have the decimal mark {self.given!r}")
        return numerals

    def _values(self, c: int, numerals: dict[str, Numeral], mark: str) -> Floats:
        numbers = {
            cell: numeral.values[numeral.mark or mark] / (100 if numeral.unit == "%" else 1)
            for cell, numeral in numerals.items()
        }
        return np.array([numbers.get(cell, np.nan) for cell in self.cells(c)], dtype=float)

    def _fault(self, c: int, cell: str, problem: str) -> TableError:
        line = self.lines[self.cells(c).index(cell)]
        return TableError(f"Line {line}, column {self.names[c]!r}: {cell[:60]!r} {problem}.")


def _is_data(header: list[str], rows: list[list[str]]) -> bool:
    """Whether the first row has numbers wherever the others do, other than 0, 1, 2, …"""
    numeric = [
        top
        for top, *cells in zip(header, *rows, strict=False)
        if 2 * sum(read_numeral(cell) is not None for cell in cells) > len(cells)
    ]
    if not numeric or not all(read_numeral(t) or t.casefold() in MISSING for t in numeric):
        return False
    if any(name.casefold() in CLASS_NAMES for name in header) or not any(numeric):
        return False
    return all(numeric[:3] != [str(n) for n in range(start, start + 3)] for start in (0, 1))


def _why_useless(columns: _Columns, c: int, numbers: Floats, words: Sequence[str]) -> str | None:
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return "it is empty"
    counts = not words and _ROW_NAME.fullmatch(columns.header[c]) and not (known % 1).any()
    if counts and len(known) > 2 and len(np.unique(known)) == len(known):
        return "it numbers the rows"
    if len(words) == len(known) and (len(known) > 4 or len(known) < len(numbers)):
        return "no two rows share a value"
    return None


def _named_class(names: list[str], target: str | None, ignored: list[int]) -> int | None:
    if target is not None:
        return find_column(names, target)
    named = [c for c, n in enumerate(names) if n.casefold() in CLASS_NAMES and c not in ignored]
    if len(named) > 1:
        first, second = names[named[0]], names[named[1]]
        raise TableError(
            f"Either {first!r} or {second!r} could be the class. Name one with --class, and give"
            " the other to --ignore unless it is a feature."
        )
    return named[0] if named else None


def _likely_class(
    names: list[str], values: Floats, levels: list[Sequence[str]], left_out: list[int]
) -> int:
    """The last column if it holds words; else the only one that does; else a last one of codes."""
    kept = [c for c in range(len(names)) if c not in left_out]
    if len(kept) < 2:
        raise TableError("The table needs a column of classes and at least one of features.")
    # A column of remarks says the same in every row, or little in most.
    kept = [c for c in kept if len(levels[c]) != 1] or kept
    last = kept[-1]
    if levels[last] and np.isnan(values[:, last]).mean() < 0.25:
        return last
    distinct = np.unique(values[~np.isnan(values[:, last]), last])
    coded = not (distinct % 1).any() and 2 * len(distinct) <= len(values)
    likely = [c for c in kept if levels[c] or (c == last and coded)]
    if len(likely) != 1:
        listed = " or ".join(repr(names[c]) for c in likely[:5])
        problem = f"The class could be {listed}" if likely else "No column looks like a class"
        raise TableError(f"{problem}. Name it with --class.")
    return likely[0]


def _differs_by_case(name: str, words: Sequence[str]) -> str | None:
    seen: dict[str, str] = {}
    for word in words:
        if (twin := seen.setdefault(word.casefold(), word)) != word:
            return f"In {name!r}, {twin!r} and {word!r} count as different values."
    return None
