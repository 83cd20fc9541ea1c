"""Where a register's trees stand: which columns say so, in which order and in which system."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from statistics import median

from leafwise.errors import InputError
from leafwise.formats.tabular import GEOMETRY
from leafwise.leafsets.tables.columns import has_value
from leafwise.registers.columns import IGNORED, OTHER, Layout
from leafwise.registers.numbers import number
from leafwise.registers.records import Question, gis

Point = tuple[float, float]  # east, then north

_DEGREES = "EPSG:4326"
_KINDS = (("wkt",), ("longitude", "latitude"), ("lat_lon",), ("lon_lat",), ("x", "y"))
_KINDS_OF_PAIR = (("x_y",), ("y_x",), ("position",))
_POINT = re.compile(
    r"(?i)(?:SRID=(\d+);)?(?:MULTI)?POINT ?Z?M? ?\(+ *([^\s(),]+) +([^\s(),]+)[^,]*"
)
_CODE = re.compile(r"(?i)(?:(?:urn:.*:|https?://.*/)?(EPSG|ESRI)[:/ ](?:[\d.]*[:/])?)?(\d{4,6})")
_COORDINATE = re.compile(r"-?(\d{1,3}[.,]\d{4,}|\d{5,8}[.,]\d+)")
_COORDINATES = re.compile(rf"[(\[]?{_COORDINATE.pattern}[ ,;/|]+{_COORDINATE.pattern}[)\]]?")
_NAMES_A_FILE = re.compile(r"(?i)=|PARAMETERFILE|PROJ4_GRIDS|GEOIDMODEL")
_SEXAGESIMAL = re.compile(
    r"([NSEW-]?) ?([\d.,]+) ?[°º]?(?: ?([\d.,]+) ?['\u2032’](?: ?([\d.,]+) ?(?:\"|″|''))?)?"
    r" ?([NSEW]?)"
)
_NORTH_FIRST = re.compile(r"[^EW]*[NS].*[EW]")
# Countries use one zone well beyond its bounds: Germany keeps UTM 32 up to 15° east.
_BEYOND_ITS_AREA = 4.0  # degrees
_NEAR_HOME = 1.0  # degrees
_MODERN = ("ETRS89 /", "NAD83 /", "GDA2020 /")  # datums
_LONGEST = 200  # letters
_DECIMALS = 8  # a millimetre


@dataclass(frozen=True)
class _System:
    name: str = _DEGREES
    transform: Callable[[float, float], Point] = lambda x, y: (x, y)
    bounds: tuple[float, float, float, float] = (-180, -90, 180, 90)

    def degrees(self, point: Point) -> Point | None:
        """None if it lies where the system is not used."""
        (lon, lat), (west, south, east, north) = self.transform(*point), self.bounds
        is_on_globe = abs(lon) <= 180 and abs(lat) <= 90
        is_within = (lon - west) % 360 <= east - west and south <= lat <= north
        return (lon, lat) if is_on_globe and is_within else None


def _system(text: str) -> _System | None:
    """From a code or WKT. None if it is unknown, or would make PROJ open a file that it names."""
    code = _CODE.fullmatch(text.strip())
    name = f"{(code[1] or 'EPSG').upper()}:{code[2]}" if code else ""
    if name == _DEGREES or text.endswith("CRS84"):
        return _System()
    if not code and ("[" not in text or _NAMES_A_FILE.search(text)):
        return None
    pyproj = gis("pyproj")
    pyproj.network.set_network_enabled(False)
    try:
        crs = pyproj.CRS(name) if code else pyproj.CRS.from_wkt(text)
        if known := crs.to_authority():  # which also tells where it is used
            name, crs = ":".join(known), pyproj.CRS.from_authority(*known)
        if not (crs.is_projected or crs.is_geographic) or "undefined" in crs.name.lower():
            return None
        transformer = pyproj.Transformer.from_crs(crs, _DEGREES, always_xy=True)
    except pyproj.exceptions.ProjError:
        return None
    west, south, east, north = crs.area_of_use.bounds if crs.area_of_use else _System.bounds
    east += 360 * (east < west)
    more = _BEYOND_ITS_AREA
    bounds = (west - more, south - more, east + more, north + more)
    return _System(name or crs.name, transformer.transform, bounds)


def _coordinate(text: str) -> float | None:
    if (plain := number(text)) is not None or not (match := _SEXAGESIMAL.fullmatch(text)):
        return plain
    parts = [number(part or "0") for part in match.group(2, 3, 4)]
    if None in parts:
        return None
    value = sum((part or 0) / 60.0**place for place, part in enumerate(parts))
    return -value if set(match[1] + match[5]) & set("SW-") else value


def _halves(text: str) -> list[str]:
    text = text.strip("()[] ")
    for separator in (r"\s*[;/|]\s*", r",\s+", r"(?<=[NSEW])\s+", r"\s+", ","):
        if len(parts := re.split(separator, text)) == 2:
            return parts
    return [",".join(parts[:2]), ",".join(parts[2:])]


@dataclass(frozen=True)
class PlaceColumns:
    columns: tuple[int, ...]  # east before north
    is_north_first: bool = False  # within one cell
    system: _System = _System()

    def written(self, row: Sequence[str]) -> Point | None:
        """The coordinates as the file has them. Registers write 0, 0 for a tree with no place."""
        texts = [row[at][:_LONGEST] for at in self.columns]
        if not any(map(has_value, texts)) or texts[0].upper().endswith("EMPTY"):
            return None
        parts = texts
        if len(texts) == 1:
            match = _POINT.fullmatch(texts[0])
            parts = [match[2], match[3]] if match else _halves(texts[0])
        first, second = map(_coordinate, parts)
        if first is None or second is None:
            raise InputError(f"Its place, '{' '.join(texts)[:60]}', is not one point.")
        if first == second == 0:
            return None
        return (second, first) if self.is_north_first else (first, second)

    def read(self, row: Sequence[str]) -> Point | None:
        """Longitude and latitude."""
        if (point := self.written(row)) is None:
            return None
        if (place := self.system.degrees(point)) is None:
            raise InputError(f"Its place, {_shown(point)}, lies outside {self.system.name}.")
        return place if place == point else (round(place[0], _DECIMALS), round(place[1], _DECIMALS))


def _shown(point: Point) -> str:
    return f"{point[0]:.10g}, {point[1]:.10g}"


def _on_the_globe(place: Point) -> str:
    lon, lat = place
    return f"{abs(lat):.3f}° {'NS'[lat < 0]}, {abs(lon):.3f}° {'EW'[lon < 0]}"


def _is_near(place: Point | None, home: Point | None) -> bool:
    return bool(place and home and math.dist(place, home) < _NEAR_HOME)


def place_columns(
    layout: Layout, declared: str, said: str | None, home: Point | None
) -> PlaceColumns | None:
    """Settle the place, or ask. `declared` is the file's system, and `said` the user's.

    `home` is somewhere in the region, if that is known. It tells the order of two coordinates.
    """
    system = _system(said) if said and _CODE.fullmatch(said.strip()) else None
    if said and system is None:
        raise InputError(
            f"'{said[:60]}' is no known coordinate system. Give --crs a code such as EPSG:25832.",
            "unknown_crs",
        )
    kind = _best_kind(layout, is_projected=bool(system and system.name != _DEGREES))
    if kind is None:
        _ask_if_any_look_like_coordinates(layout)
        return None
    columns = tuple(at for name in kind if (at := layout.column(name)) is not None)
    first = next(iter(layout.values(columns[0])), "")[:_LONGEST]
    if kind == ("position",) and _NORTH_FIRST.match(first):
        layout.fields[columns[0]], kind = "lat_lon", ("lat_lon",)
    place = PlaceColumns(columns, kind[0] in ("lat_lon", "y_x"))
    middle = _middle(layout, place)
    titles = " and ".join(f"'{layout.header[at]}'" for at in columns)
    if layout.header[columns[0]] != GEOMETRY:
        declared = (match[1] or "") if (match := _POINT.fullmatch(first)) else ""
    if system is None and declared:
        system = _system(declared)
    elif system is None and (middle is None or max(map(abs, middle)) <= 180):
        system = _System()
    if middle is None:
        return replace(place, system=system or _System())
    ways = [system.degrees(point) for point in (middle, middle[::-1])] if system else []
    if system is None or not any(ways):
        fault = f"cannot be in {system.name}" if system else "come with no known coordinate system"
        message = (
            f"The coordinates in {titles}, such as {_shown(middle)}, {fault}. "
            "Its code, such as EPSG:25832, is needed."
        )
        layout.questions.append(Question("crs", message, _systems_for(middle, home)))
        return None
    place = replace(place, system=system)
    is_home = [_is_near(each, home) for each in ways]
    likely = is_home if any(is_home) else list(map(bool, ways))
    # Surveyors call the northing X. A GIS never does, and a system's code comes from one.
    is_open = kind == ("x", "y") and not (said or layout.is_export) and all(likely)
    is_said = layout.said >= set(columns)
    if kind == ("position",) and likely.count(True) == 1:
        place = replace(place, is_north_first=likely[1])
        layout.fields[columns[0]] = _orders(layout, place)[likely[1]].partition("=")[0]
    elif kind == ("position",) or not (ways[0] and (is_said or (likely[0] and not is_open))):
        choices = zip(_orders(layout, place), ways, strict=True)
        layout.ask(
            f"The order of the coordinates in {titles} is unclear.",
            {value: f"the trees are near {_on_the_globe(at)}" for value, at in choices if at},
        )
    return place


def _best_kind(layout: Layout, *, is_projected: bool) -> tuple[str, ...] | None:
    """Of several ways in which a file gives the place, the others are kept as they are."""
    every = (*_KINDS, *_KINDS_OF_PAIR)
    columns = {kind: [at for at, f in layout.fields.items() if f in kind] for kind in every}
    whole = [kind for kind in every if len(columns[kind]) == len(kind)]
    # In an export, X and Y have been added by a GIS, in which the trees may have been moved.
    prefers_x = is_projected or layout.is_export
    best = max(
        whole,
        key=lambda kind: (
            bool(layout.said & set(columns[kind])),
            bool(layout.values(columns[kind][0])),
            kind == ("wkt",),
            prefers_x and kind == ("x", "y"),
        ),
        default=None,
    )
    for kind, at in [(each, at) for each in every if each != best for at in columns[each]]:
        if kind not in whole and at in layout.said:
            raise InputError(f"A place needs both {' and '.join(kind)}.", "unknown_column")
        is_ours = layout.is_export or layout.header[at] == GEOMETRY
        layout.fields[at] = IGNORED if is_ours else OTHER
    return best


def _ask_if_any_look_like_coordinates(layout: Layout) -> None:
    """Under headings that are not known. A register must not lose its places without a word."""
    singles, pairs = list[str](), list[str]()
    for at in layout.free():
        values = layout.values(at)
        for pattern, found in ((_COORDINATE, singles), (_COORDINATES, pairs)):
            if 2 * sum(bool(pattern.fullmatch(text)) for text in values) > len(values):
                found.append(layout.header[at])
    choices = {f"position={heading}": "both in one column" for heading in pairs}
    for east, north in permutations(singles[:3], 2):
        choices[f"x={east};y={north}"] = f"'{east}' is the longitude or easting"
    if choices:
        layout.ask(
            "No column is headed as a place, but some hold what may be coordinates.",
            choices | {";".join(f"{OTHER}={it}" for it in pairs + singles): "they are none"},
        )


def _middle(layout: Layout, place: PlaceColumns) -> Point | None:
    points: list[Point] = []
    for row in layout.sample:
        with suppress(InputError):
            points += filter(None, [place.written(row)])
    return (median(x for x, _ in points), median(y for _, y in points)) if points else None


def _orders(layout: Layout, place: PlaceColumns) -> list[str]:
    """What the user says for the coordinates as they were read, and for the other way round."""
    is_degrees = place.system.name == _DEGREES
    first, *rest = (layout.header[at] for at in place.columns)
    if rest:
        east, north = ("longitude", "latitude") if is_degrees else ("x", "y")
        return [f"{east}={first};{north}={rest[0]}", f"{east}={rest[0]};{north}={first}"]
    orders = [
        f"{name}={first}" for name in (("lon_lat", "lat_lon") if is_degrees else ("x_y", "y_x"))
    ]
    return orders[::-1] if layout.fields[place.columns[0]] in ("lat_lon", "y_x") else orders


def _systems_for(point: Point, home: Point | None) -> dict[str, str]:
    """The systems that would put a point in the region."""
    choices = {_DEGREES: "degrees of WGS 84"} if max(map(abs, point)) <= 180 else {}
    if home is None or choices:
        return choices
    pyproj = gis("pyproj")
    here = pyproj.aoi.AreaOfInterest(home[0] - 3, home[1], home[0] + 3, home[1])
    known = pyproj.database.query_crs_info("EPSG", "PROJECTED_CRS", here)
    # Brackets mark a variant, such as one with the northing first.
    for each in sorted(known, key=lambda it: ("(" in it.name, not it.name.startswith(_MODERN))):
        system = _system(each.code)
        if system and (place := system.degrees(point)) and _is_near(place, home):
            choices[system.name] = f"{each.name}: near {_on_the_globe(place)}"
    return choices
