"""Trees as CSV, GeoJSON or a GeoPackage."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Literal

import numpy as np
import shapely

from leafwise.formats import point_files
from leafwise.formats.point_files import Row
from leafwise.registers.records import gis

Format = Literal["csv", "geojson", "gpkg"]
MEDIA_TYPES: dict[Format, str] = {
    "csv": point_files.Csv.media_type,
    "geojson": point_files.GeoJson.media_type,
    "gpkg": "application/geopackage+sqlite3",
}
_ROWS_AT_ONCE = 10_000
_BLOCK = 1 << 16


def encode(format_: Format, columns: Mapping[str, type], rows: Iterable[Row]) -> Iterator[bytes]:
    if format_ == "gpkg":
        return _geopackage(gis("pyogrio.raw"), columns, iter(rows))
    kind = point_files.Csv if format_ == "csv" else point_files.GeoJson
    return point_files.encode(kind(list(columns)), rows)


def _geopackage(
    raw: ModuleType, columns: Mapping[str, type], rows: Iterator[Row]
) -> Iterator[bytes]:
    """It is a database, so it is written whole before its first byte is given."""
    with tempfile.TemporaryDirectory(prefix="leafwise-") as folder:
        path = Path(folder, "trees.gpkg")
        while (some := list(islice(rows, _ROWS_AT_ONCE))) or not path.exists():
            cells = {name: [row.get(name) for row in some] for name in columns}
            places = np.array([cells["longitude"], cells["latitude"]], float)
            points = np.where(np.isnan(places[0]), None, shapely.points(*places))
            raw.write(
                path,
                shapely.to_wkb(points),
                [_array(cells[name], kind) for name, kind in columns.items()],
                list(columns),
                [np.array([cell is None for cell in each], bool) for each in cells.values()],
                driver="GPKG",
                geometry_type="Point",
                crs="EPSG:4326",
                append=path.exists(),
                VERSION="1.2",  # GDAL before 3.7 warns of the latest
            )
        with path.open("rb") as stream:
            yield from iter(lambda: stream.read(_BLOCK), b"")


def _array(cells: list[object], kind: type) -> np.ndarray:
    return np.array(cells, object) if kind is str else np.array([c or 0 for c in cells], kind)
