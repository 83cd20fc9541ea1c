"""The one reader of CSV, TSV, XLSX and GeoJSON as people save them, and the one writer of CSV."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TextIO

from leafwise.errors import InputError, TooLargeError
from leafwise.formats import charsets, json_features

HeaderTest = Callable[[list[str]], bool]
_Record = tuple[int, list[str]]

GEOMETRY = "(geometry)"  # the heading of a feature's own point, which is given as WKT

_DELIMITERS = "\t;,|"  # a tie goes to the first: commas also turn up inside numbers and names
_SAMPLE_ROWS = 60
_SAMPLE_LINES = 1000
_MAX_LINES = 5_000_000
_WORKBOOK_BYTES = 500_000_000
_MAX_JSON_COLUMNS = 2000
_JSON = re.compile(r'\{\s*"|\[\s*[{"]')
_MARKUP = re.compile(r"(?i)<(\?xml|!doctype|html|kml|gpx|table)\b")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt)( \(?\d.*|:.*)?")
_NO_ROW = re.compile(r"(```\w*|\x1a)\s*")  # Markdown's fence, and the end of a DOS file
# A spreadsheet runs a cell that starts like this as a formula, so it gets a leading apostrophe.
# A cell that already has some gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class Sheet:
    """A table whose rows are parsed one at a time, each with the line on which it starts.

    Short rows are padded, and a row is longer than the header only if it has more text.
    """

    header: list[str]
    rows: Iterator[tuple[int, list[str]]]
    delimiter: str  # empty for a workbook, and for JSON
    header_line: int
    notes: list[str]  # what was assumed or left out; complete once the rows have been read
    crs: str = ""  # the coordinate system that the file declares


def read_sheet(
    source: Path | bytes, *, is_header: HeaderTest | None = None, strip: bool = True
) -> Sheet:
    """Stream a table, leaving out title rows, empty rows, repeated headers and a closing total.

    The header is the first row that `is_header` accepts, on any sheet of a workbook. Failing
    that, it is the first row as wide as the table. A fault is raised when its row is reached.
    """
    notes: list[str] = []
    if is_workbook(source):
        delimiter, records = "", _workbook_records(source, is_header)
    else:
        with open_binary(source) as stream, charsets.open_text(stream) as text:
            text.reconfigure(errors="replace")
            start_of_text = text.read(4000).lstrip()
        if _JSON.match(start_of_text):
            return _json_sheet(source)
        if _MARKUP.match(start_of_text):
            raise InputError(
                "This is KML, XML or a web page, and no table. Save it as CSV, XLSX or GeoJSON.",
                "unreadable_table",
            )
        lines = _text_lines(source, notes)
        head = list(islice(lines, _SAMPLE_LINES))
        delimiter = _take_declared_delimiter(head) or _find_delimiter(head, is_header)
        records = _text_records(chain(head, lines), delimiter, strip)
    sample = list(islice(records, _SAMPLE_ROWS))
    if not any(text.strip(_DELIMITERS + " ") for _, row in sample for text in row):
        raise InputError("The table is empty.", "empty_table")
    start = _named_header(sample, is_header)
    if start is None:
        start = _widest_header(sample)
    line, header = sample[start]
    width = max(_extent(row) for _, row in sample[start:] if _extent(row) <= len(header))
    header = header[:width]
    rows = _body(header, chain(sample[start + 1 :], records), notes)
    return Sheet(header, rows, delimiter, line, notes)


def is_workbook(source: Path | bytes) -> bool:
    """Whether the file is an XLSX, or at least a ZIP."""
    with open_binary(source) as stream:
        start = stream.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(
            "This is an old or password-protected Excel file. Save it as plain XLSX or CSV.",
            "unreadable_table",
        )
    return start == b"PK\x03\x04"


def open_binary(source: Path | bytes) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return source.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.", "unreadable_table") from error


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text runs as a formula. `read_sheet` takes the guard off again."""
    stream.writelines(map(csv_line, chain([header], rows)))


def csv_line(row: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([_guard(cell) if isinstance(cell, str) else cell for cell in row])
    return line.getvalue()


def _guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _text_lines(source: Path | bytes, notes: list[str]) -> Iterator[str]:
    with open_binary(source) as stream, charsets.open_text(stream) as text:
        notes += charsets.assumed(text.encoding)
        try:
            # Fixed-width exports pad their cells with NULs.
            yield from (line.replace("\0", "") for line in islice(text, _MAX_LINES))
            if text.read(1):
                raise TooLargeError(
                    f"The table has over {_MAX_LINES:,} lines. Split it.", "table_too_large"
                )
        except UnicodeDecodeError as error:
            raise charsets.mixed(error) from error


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


def _text_records(lines: Iterable[str], delimiter: str, strip: bool) -> Iterator[_Record]:
    """Parse each record apart, so that a stray quotation mark cannot swallow the rows after it."""
    rest, ahead = iter(lines), deque[str]()

    def look_ahead() -> Iterator[str]:
        yield from list(ahead)
        for more in rest:
            ahead.append(more)
            yield more

    number = 1
    while (line := ahead.popleft() if ahead else next(rest, None)) is not None:
        row, used = line.rstrip("\r\n").split(delimiter), 1
        if '"' in line:
            row, used = _quoted_record(line, look_ahead(), number, delimiter, strip)
            for _ in range(used - 1):
                ahead.popleft()
        if strip:
            row = list(map(str.strip, row))
        if used > 1 or "'" in line:
            row = list(map(_unguard, row))
        if any(row) and not _NO_ROW.fullmatch(line):
            yield number, row
        number += used


def _quoted_record(
    line: str, following: Iterator[str], number: int, delimiter: str, strip: bool
) -> tuple[list[str], int]:
    lines = chain([line], following)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=strip, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error as error:
        line = line.rstrip("\r\n")
        if delimiter == "\t":  # many programs write TSV with no quoting at all
            return line.split(delimiter), 1
        if line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), 1
        raise InputError(
            f"Line {number} opens a quotation mark that is not closed. Close or remove it.",
            "unreadable_table",
        ) from error


def _json_sheet(source: Path | bytes) -> Sheet:
    """A row for each feature of GeoJSON or Esri's JSON, or for each object of a list."""
    members: dict[str, Any] = {}
    notes = ["The file is JSON, so a line's number counts its features."]

    def records() -> Iterator[dict[str, object]]:
        try:
            with open_binary(source) as stream, charsets.open_text(stream) as text:
                notes[1:] = charsets.assumed(text.encoding)
                yield from map(_json_cells, json_features.features(text, members))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                "This JSON is damaged, or is no GeoJSON FeatureCollection. Save it as CSV.",
                "unreadable_table",
            ) from error

    keys: dict[str, object] = {}
    for count, record in enumerate(records(), 1):
        keys |= record
        if count > _MAX_LINES or len(keys) > _MAX_JSON_COLUMNS:
            raise TooLargeError(
                f"JSON may have {_MAX_LINES:,} features and {_MAX_JSON_COLUMNS:,} columns at most.",
                "table_too_large",
            )
    if not keys:
        raise InputError("The table is empty.", "empty_table")
    header = sorted(keys, key=GEOMETRY.__eq__)
    rows = ([cell_text(record.get(key)) for key in header] for record in records())
    return Sheet(list(map(cell_text, header)), enumerate(rows, 1), "", 0, notes, _json_crs(members))


def _json_cells(feature: dict[str, Any]) -> dict[str, object]:
    cells = dict(feature.get("properties", feature.get("attributes", feature)) or {})
    if "id" in feature:
        cells.setdefault("id", feature["id"])
    if "geometry" in feature:
        cells[GEOMETRY] = _point_text(feature["geometry"] or {})
    return {
        key: "; ".join(map(cell_text, value)) if isinstance(value, list) else value
        for key, value in cells.items()
    }


def _point_text(shape: dict[str, Any]) -> str:
    kind, point = shape.get("type", "Point"), shape.get("coordinates")
    if kind == "MultiPoint" and point and len(point) == 1:
        kind, point = "Point", point[0]
    if kind != "Point":
        return str(kind).upper()
    x, y, *_ = point or (shape.get("x"), shape.get("y"))
    return "" if x is None else f"POINT ({x} {y})"


def _json_crs(members: dict[str, Any]) -> str:
    match members:
        case {"crs": {"properties": {"name": str(name)}}}:
            return name
        case {"crs": {"properties": {"code": code}}}:
            return f"EPSG:{code}"
        case {"spatialReference": {"latestWkid": code}} | {"spatialReference": {"wkid": code}}:
            return f"EPSG:{code}"
    return ""


def _workbook_records(source: Path | bytes, is_header: HeaderTest | None) -> Iterator[_Record]:
    import openpyxl

    def records(sheet: Any) -> Iterator[_Record]:
        sheet.reset_dimensions()  # some programs record the size wrongly
        rows = ([cell_text(cell) for cell in row] for row in sheet.values)
        return ((line, row) for line, row in enumerate(rows, 1) if any(row))

    def merit(sheet: Any) -> tuple[bool, bool, bool, bool]:
        sample = list(islice(records(sheet), _SAMPLE_ROWS))
        named = _named_header(sample, is_header) is not None
        # A cover sheet has a few lines of one column.
        table = named or sum(_extent(row) > 1 for _, row in sample) > 1
        return named, table, bool(sample), sheet.sheet_state == "visible"

    try:
        with open_binary(source) as stream:
            if sum(one.file_size for one in zipfile.ZipFile(stream).infolist()) > _WORKBOOK_BYTES:
                raise TooLargeError(
                    f"The workbook expands past {_WORKBOOK_BYTES // 10**6} MB. Save it as CSV.",
                    "table_too_large",
                )
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                rows = records(max(book.worksheets, key=merit))
            while True:
                with warnings.catch_warnings(action="ignore"):
                    block = list(islice(rows, _SAMPLE_LINES))
                if not block:
                    return
                yield from block
    except TooLargeError:
        raise
    except Exception as error:  # openpyxl lets the errors of its ZIP and XML readers through
        raise InputError(
            "This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV.",
            "unreadable_table",
        ) from error


def cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    text = "" if value is None else str(value).encode(errors="replace").decode()  # JSON's \ud800
    return text.replace("_x000D_", "").replace("\0", "").strip()  # Excel's CR, and padding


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


def _body(header: list[str], records: Iterator[_Record], notes: list[str]) -> Iterator[_Record]:
    """The rows, without a closing total. Its label must be unique, since "sum" may be a season."""
    width = len(header)
    named = not any(map(_NUMBER.fullmatch, header))  # or else the first row is data, and may recur
    totals: list[_Record] = []  # held back until it is known whether the table goes on
    labels: set[str] = set()
    for line, row in records:
        if len(row) != width:
            row = row[: max(width, _extent(row))] + [""] * (width - len(row))
        if named and row == header:
            continue
        total = _TOTAL.fullmatch(next(filter(None, row)))
        if total and total[0] not in labels and len(labels) < _SAMPLE_ROWS:
            labels.add(total[0])
            totals.append((line, row))
        else:
            yield from totals
            totals.clear()
            yield line, row
    notes += [f"Line {line} was left out as a closing total." for line, _ in totals]
