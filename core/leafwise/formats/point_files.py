"""Rows that have a place, as CSV or GeoJSON for a spreadsheet or a GIS, written row by row."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from leafwise.formats.tabular import csv_line

# By column: text, a number, a truth value, a time or None. GDAL and QGIS find the place under the
# names `latitude` and `longitude`, in degrees of WGS 84.
Row = Mapping[str, object]

_BLOCK = 1 << 16


class Csv:
    """CSV in which no cell runs as a formula."""

    media_type: ClassVar[str] = "text/csv"

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns

    def start(self) -> str:
        return csv_line(self._columns)

    def add(self, row: Row) -> str:
        return csv_line(_cells(row, self._columns).values())

    def end(self) -> str:
        return ""


class GeoJson:
    """RFC 7946. A row with no place is a feature with no geometry."""

    media_type: ClassVar[str] = "application/geo+json"

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns, self._separator = columns, "\n"

    def start(self) -> str:
        return '{"type": "FeatureCollection", "features": ['

    def add(self, row: Row) -> str:
        place = [row.get("longitude"), row.get("latitude")]
        feature = {
            "type": "Feature",
            "geometry": None if None in place else {"type": "Point", "coordinates": place},
            "properties": _cells(row, self._columns),
        }
        separator, self._separator = self._separator, ",\n"
        return separator + json.dumps(feature, ensure_ascii=False, allow_nan=False)

    def end(self) -> str:
        return "\n]}\n"


# Each gives one file's text, piece by piece. Write it as UTF-8, with its line ends as given.
PointFormat = Csv | GeoJson


def encode(file: PointFormat, rows: Iterable[Row]) -> Iterator[bytes]:
    """The whole file, in blocks of a size that suits a socket."""
    block = bytearray(file.start().encode())
    for row in rows:
        block += file.add(row).encode()
        if len(block) >= _BLOCK:
            yield bytes(block)
            block.clear()
    yield bytes(block) + file.end().encode()


@contextmanager
def writing(path: Path, file: PointFormat) -> Iterator[Callable[[Row], object]]:
    """Gives a function that adds a row. A file that is interrupted is whole, with fewer rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", buffering=1, encoding="utf-8", newline="") as stream:
        stream.write(file.start())
        try:
            yield lambda row: stream.write(file.add(row))
        finally:
            stream.write(file.end())


def _cells(row: Row, columns: Sequence[str]) -> dict[str, object]:
    cells = {column: row.get(column) for column in columns}
    return {name: _time(c) if isinstance(c, datetime) else c for name, c in cells.items()}


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
