"""Opening a register's file as a table, whatever its format.

GDAL follows references in many formats, to other files and to the network. So it is given only a
Shapefile that has been checked to be one, copied under our own name, and without its `.prj`.
"""

import codecs
import shutil
import sqlite3
import tempfile
import warnings
import zipfile
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath

import shapely

from leafwise.errors import InputError
from leafwise.formats.tabular import GEOMETRY, HeaderTest, Sheet, cell_text, open_binary, read_sheet
from leafwise.leafsets.archives import unpack
from leafwise.leafsets.files import named_as_table
from leafwise.photos.limits import Limits
from leafwise.registers.records import Question, UnclearError, gis

_GEOPACKAGE, _SHAPEFILE = b"SQLite format 3\0", b"\0\0\x27\x0a"
_ZIP_LIMITS = Limits(photo_bytes=2_000_000_000, archive_bytes=500_000_000)
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".cpg", ".prj")
_FEATURES_AT_ONCE = 5000
_LONGEST_CELL = 50_000_000  # bytes, of which a computed column could ask for any number
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)  # by the flags of a GeoPackage's geometry
_COUNTED = "A line's number counts the layer's features."


def with_parts(path: Path) -> dict[str, Path]:
    """A file by its name, with those beside it that belong to it."""
    if path.suffix.lower() not in _SHAPEFILE_PARTS:
        return {path.name: path}
    beside = (each for each in path.parent.iterdir() if each.stem == path.stem)
    return {each.name: each for each in beside if each.suffix.lower() in _SHAPEFILE_PARTS}


@contextmanager
def open_layer(
    files: Mapping[str, Path], layer: str | None, is_header: HeaderTest
) -> Iterator[Sheet]:
    """`files` are one file, or a Shapefile's parts, by the names that the user gave them."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leafwise-")))
        if len(files) == 1 and _is_archive(only := next(iter(files.values()))):
            with open_binary(only) as stream:
                listing = unpack(stream, folder, _ZIP_LIMITS)
            for each in listing.skipped:
                raise InputError(f"{each.file}: {each.reason}", "unreadable_table")
            files = listing.files
        candidates = _candidates(files)
        name = candidates[0] if len(candidates) == 1 else _chosen(candidates, layer)
        with open_binary(files[name]) as stream:
            start = stream.read(len(_GEOPACKAGE))
        if start == _GEOPACKAGE:
            copy = folder / "register.gpkg"
            shutil.copyfile(files[name], copy)
            with suppress(FileNotFoundError):  # the latest edits, while QGIS has the file open
                shutil.copyfile(f"{files[name]}-wal", f"{copy}-wal")
            database = stack.enter_context(closing(sqlite3.connect(copy)))
            yield _geopackage(database, layer if len(candidates) == 1 else None)
        elif start.startswith(_SHAPEFILE):
            yield _shapefile(files, name, folder)
        elif name.lower().endswith((".gpkg", *_SHAPEFILE_PARTS)):
            raise InputError(
                f"{name} is no GeoPackage and no Shapefile's .shp, or it is damaged.",
                "unreadable_table",
            )
        else:
            yield read_sheet(files[name], is_header=is_header)


def _is_archive(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return "[Content_Types].xml" not in archive.namelist()
    return False


def _candidates(files: Mapping[str, Path]) -> list[str]:
    layers = [name for name in files if name.lower().endswith((".shp", ".gpkg", ".json"))]
    tables = [name for name in files if named_as_table(name)]
    # Beside a layer or another table, a text is a licence or a readme.
    found = [*layers, *(name for name in tables if not name.lower().endswith(".txt"))] or tables
    if not found and len(files) != 1:
        raise InputError(
            "There is no Shapefile, GeoPackage, GeoJSON or table among these files.",
            "unreadable_table",
        )
    return found or list(files)


def _chosen(names: Collection[str], wanted: str | None) -> str:
    for name in names:
        if wanted in (name, PurePosixPath(name).stem) or (wanted is None and len(names) == 1):
            return name
    message = f"There is no layer '{wanted}'." if wanted else "The file has several layers."
    raise UnclearError([Question("layer", message, dict.fromkeys(names, ""))])


def _point_text(wkb: bytes | None) -> str:
    shape = shapely.from_wkb(wkb, on_invalid="ignore")
    if shape is None or shape.is_empty:
        return "" if wkb is None or shape is not None else "UNREADABLE"
    west, south, east, north = shape.bounds
    is_point = (west, south) == (east, north)
    return f"POINT ({west} {south})" if is_point else str(shape.geom_type).upper()


@contextmanager
def _as_damaged(kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise InputError(
            f"This is no {kind}, or it is damaged. Save it again.", "unreadable_table"
        ) from error


def _geopackage(database: sqlite3.Connection, layer: str | None) -> Sheet:
    """Only stored tables are read: a view or a virtual table is a program."""
    faults = (sqlite3.Error, LookupError, TypeError)
    with _as_damaged("GeoPackage", *faults):
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_CELL)
        database.execute("PRAGMA trusted_schema = OFF")
        listed = database.execute("SELECT name FROM sqlite_master WHERE type='table' AND rootpage")
        tables = {name: '"{}"'.format(name.replace('"', '""')) for (name,) in listed}
        described = database.execute(
            "SELECT table_name, column_name, organization, organization_coordsys_id, definition "
            f"FROM {tables['gpkg_geometry_columns']} "
            f"LEFT JOIN {tables['gpkg_spatial_ref_sys']} USING (srs_id)"
        )
        layers = {name: rest for name, *rest in described if name in tables}
        contents = database.execute(f"SELECT table_name FROM {tables['gpkg_contents']}")
        plain = [name for (name,) in contents if name in tables]
        if not plain:
            raise InputError("The GeoPackage has no table of features.", "empty_table")
        name = _chosen(layers or plain, layer)
        shapes, authority, code, definition = layers.get(name, [""] * 4)
        cursor = database.execute(f"SELECT * FROM {tables[name]}")
        header = [GEOMETRY if c[0].lower() == shapes.lower() else c[0] for c in cursor.description]

    def text(heading: str, value: object) -> str:
        if not isinstance(value, bytes):
            return cell_text(value)
        if heading != GEOMETRY:
            return ""
        return _point_text(value[8 + _ENVELOPE_BYTES[value[3] >> 1 & 7] :])

    def rows() -> Iterator[list[str]]:
        with _as_damaged("GeoPackage", *faults):
            yield from (list(map(text, header, row)) for row in cursor)

    crs = f"EPSG:{code}" if str(authority).upper() == "EPSG" else str(definition or "undefined")
    return Sheet(header, enumerate(rows(), 1), "", 0, [_COUNTED], crs)


def _shapefile(files: Mapping[str, Path], name: str, folder: Path) -> Sheet:
    stem = PurePosixPath(name).with_suffix("")
    by_name = {each.lower(): path for each, path in files.items()}
    parts = {suffix: by_name.get(f"{stem}{suffix}".lower()) for suffix in _SHAPEFILE_PARTS}
    prj = parts.pop(".prj")
    for suffix, path in parts.items():
        if path:
            shutil.copyfile(path, folder / f"register{suffix}")
        elif suffix != ".cpg":
            raise InputError(
                f"The Shapefile lacks {stem.name}{suffix}. Give all its files, or a ZIP of them.",
                "unreadable_table",
            )
    notes, encoding = [_COUNTED], None
    if not parts[".cpg"] and _is_utf8(folder / "register.dbf"):
        encoding = "utf-8"
    elif not parts[".cpg"]:
        notes.append("The Shapefile has no .cpg. If letters look wrong, save it again as UTF-8.")
    raw, errors = gis("pyogrio.raw"), gis("pyogrio.errors")

    def rows() -> Iterator[list[str]]:
        for start in count(0, _FEATURES_AT_ONCE):
            faults = (errors.DataSourceError, errors.DataLayerError, ValueError, LookupError)
            with _as_damaged("Shapefile", *faults), warnings.catch_warnings(action="ignore"):
                meta, _, shapes, columns = raw.read(
                    folder / "register.shp",
                    encoding=encoding,
                    force_2d=True,
                    skip_features=start,
                    max_features=_FEATURES_AT_ONCE,
                    datetime_as_string=True,
                )
            if not start:
                yield [*meta["fields"], GEOMETRY]
            shapes = [None] * len(columns[0]) if shapes is None else shapes
            for *cells, shape in zip(*(each.tolist() for each in columns), shapes, strict=True):
                # An empty number is read as NaN, which differs from itself.
                yield [*(cell_text(c) if c == c else "" for c in cells), _point_text(shape)]
            if not len(shapes):
                return

    table_rows = rows()
    crs = prj.read_text("utf-8-sig", "replace").strip() if prj else ""
    return Sheet(next(table_rows), enumerate(table_rows, 1), "", 0, notes, crs or "undefined")


def _is_utf8(path: Path) -> bool:
    """Many programs write UTF-8 and do not say so. GDAL would then read Latin-1."""
    with path.open("rb") as table:
        table.seek(int.from_bytes(table.read(10)[8:], "little"))  # past its header
        try:
            deque(codecs.iterdecode(iter(lambda: table.read(1 << 20), b""), "utf-8"), 0)
        except UnicodeDecodeError:
            return False
    return True
