"""The one reader of CSV, TSV and XLSX files as people save them, and the one writer of CSV."""

import codecs
import csv
import datetime
import io
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from leafwise.code_pages import code_page
from leafwise.errors import InputError, TooLargeError

__all__ = ["Sheet", "SheetStream", "read_sheet", "stream_sheet", "write_csv"]

HeaderTest = Callable[[list[str]], bool]
_Record = tuple[int, list[str]]

_DELIMITERS = "\t;,|"  # a tie goes to the first: commas also turn up inside numbers and names
_SAMPLE_ROWS = 60
_MAX_LINES = 5_000_000
_WORKBOOK_BYTES = 500_000_000
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt)( \(?\d.*|:.*)?")
# A spreadsheet runs a cell that starts so. Apostrophes count, so that the guard can be undone.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class Sheet:
    """A table. Short rows are padded; a row is longer than the header only if it has more text."""

    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # where each row starts in the file, from 1
    delimiter: str  # empty for a workbook
    header_line: int = 1


@dataclass(frozen=True)
class SheetStream:
    """A table whose rows are parsed one at a time, each with its line number."""

    header: list[str]
    rows: Iterator[tuple[int, list[str]]]
    delimiter: str
    header_line: int


def read_sheet(
    source: Path | bytes, *, is_header: HeaderTest | None = None, strip: bool = True
) -> Sheet:
    """Read a table, leaving out title rows, empty rows, repeated headers and a closing total.

    The header is the first row that `is_header` accepts, on any sheet of a workbook. Failing
    that, it is the first row as wide as the table.
    """
    stream = stream_sheet(source, is_header=is_header, strip=strip)
    rows, lines = [], []
    for line, row in stream.rows:
        rows.append(row)
        lines.append(line)
    return Sheet(stream.header, rows, lines, stream.delimiter, stream.header_line)


def stream_sheet(
    source: Path | bytes, *, is_header: HeaderTest | None = None, strip: bool = True
) -> SheetStream:
    """`read_sheet` for tables too large to hold as one string a cell."""
    data = table_bytes(source)
    if data.startswith(b"PK\x03\x04"):
        delimiter, records = "", _workbook_records(data, is_header)
    else:
        lines = _text_lines(data)
        delimiter = _take_declared_delimiter(lines) or _find_delimiter(lines, is_header)
        records = _text_records(lines, delimiter, strip)
    sample = list(islice(records, _SAMPLE_ROWS))
    if not any(text.strip(_DELIMITERS + " ") for _, row in sample for text in row):
        raise InputError("The table is empty.", "empty_table")
    start = _named_header(sample, is_header)
    if start is None:
        start = _widest_header(sample)
    line, header = sample[start]
    width = max(_extent(row) for _, row in sample[start:] if _extent(row) <= len(header))
    header = header[:width]
    return SheetStream(header, _body(header, chain(sample[start + 1 :], records)), delimiter, line)


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text runs as a formula. `read_sheet` takes the guard off again."""
    writer = csv.writer(stream)
    for row in chain([header], rows):
        writer.writerow([_guard(cell) if isinstance(cell, str) else cell for cell in row])


def _guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def table_bytes(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source
    try:
        return source.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.", "unreadable_table") from error


def _text_lines(data: bytes) -> list[str]:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            "This is an old or password-protected Excel file. Save it as plain XLSX or CSV.",
            "unreadable_table",
        )
    if max(data.count(b"\n"), data.count(b"\r")) > _MAX_LINES:
        raise TooLargeError(
            f"The table has over {_MAX_LINES:,} lines. Split it.", "table_too_large"
        )
    try:
        text = data.decode(json.detect_encoding(data))  # UTF-8, 16 or 32, with or without a BOM
    except UnicodeDecodeError:
        text = data.removeprefix(codecs.BOM_UTF8).decode(code_page(data), "replace")
    if "\0" in text[:4096] and re.search(r"[\x01-\x08]", text[:4096]):
        raise InputError(
            "This is not a CSV, TSV or XLSX table. Save it as XLSX, or as CSV in UTF-8.",
            "unreadable_table",
        )
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    # str.splitlines would also break at form feeds and Unicode's separators.
    lines = re.findall(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text)
    if lines and lines[0].startswith("```"):  # pasted from Markdown
        return ["\n" if line.startswith("```") else line for line in lines]
    return lines


def _take_declared_delimiter(lines: list[str]) -> str:
    """Excel's `sep=;` line."""
    if lines and (match := re.fullmatch(r'(?i)"?sep=([\t;,|])"?[;,\s]*', lines[0])):
        lines[0] = "\n"
        return match[1]
    return ""


def _find_delimiter(lines: list[str], is_header: HeaderTest | None) -> str:
    def merit(delimiter: str) -> tuple[bool, float]:
        sample: list[_Record] = []
        with suppress(InputError):
            sample.extend(islice(_text_records(lines, delimiter, True), _SAMPLE_ROWS))
        start = _named_header(sample, is_header)
        widths = [len(row) for _, row in sample[start:]]
        if start is not None:
            return True, widths[0]
        counts = Counter(width for width in widths if width > 1)
        return False, max(counts.values(), default=0) / max(len(widths), 1)

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    named, share = merits[best]
    return best if named or share >= 0.3 else "\t"


def _text_records(lines: list[str], delimiter: str, strip: bool) -> Iterator[_Record]:
    position = 0
    while position < len(lines):
        line, used = lines[position], 1
        if '"' in line:
            row, used = _quoted_record(lines, position, delimiter, strip)
        else:
            row = line.rstrip("\r\n").split(delimiter)
        if strip:
            row = list(map(str.strip, row))
        if used > 1 or "'" in line:
            row = list(map(_unguard, row))
        if any(row):
            yield position + 1, row
        position += used


def _quoted_record(
    lines: list[str], position: int, delimiter: str, strip: bool
) -> tuple[list[str], int]:
    rest = (lines[index] for index in range(position, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=strip, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error as error:
        line = lines[position].rstrip("\r\n")
        if delimiter == "\t":  # many programs write TSV with no quoting at all
            return line.split(delimiter), 1
        if line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), 1
        raise InputError(
            f"Line {position + 1} opens a quotation mark that is not closed. Close or remove it.",
            "unreadable_table",
        ) from error


def _workbook_records(data: bytes, is_header: HeaderTest | None) -> Iterator[_Record]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _WORKBOOK_BYTES:
                raise TooLargeError(
                    f"The workbook expands past {_WORKBOOK_BYTES // 10**6} MB. Save it as CSV.",
                    "table_too_large",
                )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            for sheet in sorted(book.worksheets, key=lambda one: one.sheet_state != "visible"):
                sheet.reset_dimensions()  # some programs record the size wrongly
                rows = ([_cell_text(cell) for cell in row] for row in sheet.values)
                records = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
                if _named_header(records[:_SAMPLE_ROWS], is_header) is not None:
                    return iter(records)
                sheets.append(records)
    except TooLargeError:
        raise
    except Exception as error:  # openpyxl lets the errors of its ZIP and XML readers through
        raise InputError(
            "This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV.",
            "unreadable_table",
        ) from error
    # A cover sheet has a few lines of one column.
    tables = [one for one in sheets if sum(_extent(row) > 1 for _, row in one) > 1]
    return iter(next(filter(None, tables + sheets), []))


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return "" if value is None else str(value).strip()


def _extent(row: list[str]) -> int:
    extent = len(row)
    while extent and not row[extent - 1]:
        extent -= 1
    return extent


def _named_header(sample: list[_Record], is_header: HeaderTest | None) -> int | None:
    if is_header is None:
        return None
    accepted = [index for index, (_, row) in enumerate(sample) if is_header(row)]
    if not accepted:
        return None
    # A title such as "Species" passes the test of a checklist's header too.
    widest = _widest_header(sample)
    return widest if widest in accepted else accepted[0]


def _widest_header(sample: list[_Record]) -> int:
    filled = [sum(map(bool, row)) for _, row in sample]
    usual = max(Counter(filled).items(), key=lambda item: (item[1] * item[0], item[0]))[0]
    for index, (_, row) in enumerate(sample):
        # pandas and R leave the cell above the row names empty.
        if filled[index] + (not row[0] and filled[index] > 1) >= usual:
            return index
        followed = index + 1 < len(sample) and sample[index + 1][0] == sample[index][0] + 1
        if followed and filled[index] > max(2, usual / 2) - (usual == 3):
            return index
    return 0


def _body(header: list[str], records: Iterator[_Record]) -> Iterator[_Record]:
    width = len(header)
    named = not any(map(_NUMBER.fullmatch, header))  # or else the first row is data, and may recur
    totals: list[_Record] = []  # held back until it is known whether the table goes on
    for line, row in records:
        if len(row) != width:
            row = row[: max(width, _extent(row))] + [""] * (width - len(row))
        if named and row == header:
            continue
        if _TOTAL.fullmatch(next(filter(None, row))):
            totals.append((line, row))
        else:
            yield from totals
            totals.clear()
            yield line, row
    if len(totals) > 2:
        yield from totals
