"""A region's area: GeoJSON in, a valid shape out."""

import json
import math
from functools import reduce

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from leafwise.errors import InputError
from leafwise_db.schema.tables import Document

_GLOBE = shapely.box(-180, -90, 180, 90)
_ROUNDING = 1e-6  # degrees by which a reprojected file may overshoot


def _invalid(problem: str) -> InputError:
    return InputError(
        f"The area {problem}. Give a GeoJSON Polygon or MultiPolygon, or a Feature or "
        "FeatureCollection of them, in degrees of longitude then latitude.",
        "invalid_area",
    )


def _polygons(geojson: Document) -> list[shapely.Polygon]:
    """A feature without a geometry, a point and a line enclose nothing, and are passed over."""
    features = geojson["features"] if geojson["type"] == "FeatureCollection" else [geojson]
    geometries = (each.get("geometry") if each["type"] == "Feature" else each for each in features)
    parts = shapely.force_2d([shape(each) for each in geometries if each is not None])
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def _enclosed(ring: shapely.LinearRing) -> shapely.Geometry:
    """What a ring encloses, cut at the antimeridian. An edge goes the short way round."""
    if ring.is_empty:
        return shapely.Polygon()
    lon, lat = shapely.get_coordinates(ring).T
    if abs(lon).max() > 360 or abs(lat).max() > 90 + _ROUNDING:
        raise _invalid("has coordinates off the globe")
    lon = np.where(abs(abs(lon) - 180) < _ROUNDING, np.copysign(180, lon), lon)
    steps = np.diff(lon)
    # An edge from -180 to 180 is meant to span the globe.
    turns = np.where((abs(steps) > 180) & (abs(steps) < 360), -np.sign(steps), 0).cumsum()
    if not turns[-1]:  # or else the short way would not close the ring
        lon[1:] += 360 * turns
    polygon = shapely.Polygon(np.column_stack([lon, lat.clip(-90, 90)]))
    whole = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    if abs(lon).max() <= 180:
        return whole
    laps = [translate(whole, offset) & _GLOBE for offset in (-360, 0, 360)]
    return shapely.union_all([part for part in shapely.get_parts(laps) if part.area])


def normalise(geojson: Document) -> Document:
    """One valid geometry. A ring that crosses itself, as drawn ones often do, is mended."""
    try:
        json.dumps(geojson, allow_nan=False)
        polygons = _polygons(geojson)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, ShapelyError):
        raise _invalid("is not made of polygons") from None
    except RecursionError:
        raise _invalid("is nested too deeply") from None
    if not polygons:
        raise _invalid("has no polygon")
    area = shapely.union_all(
        [
            reduce(shapely.difference, map(_enclosed, (polygon.exterior, *polygon.interiors)))
            for polygon in polygons
        ]
    )
    if not area.area:
        raise _invalid("is empty")
    return dict(json.loads(json.dumps(mapping(area))))


class Area:
    def __init__(self, geometry: Document) -> None:
        self._shape = shape(geometry)
        # Only compared between areas that overlap, so this rough measure does.
        self.size = float(self._shape.area * math.cos(math.radians(self._shape.centroid.y)))

    def covers(self, lat: float, lon: float) -> bool:
        return bool(self._shape.covers(shapely.Point(lon, lat)))

    def distance(self, lat: float, lon: float) -> float:
        """In degrees; 0 inside it."""
        return float(self._shape.distance(shapely.Point(lon, lat)))

    def share_of(self, west: float, south: float, east: float, north: float) -> float:
        """How much of a box it covers, from 0 to 1."""
        box = shapely.box(west, south, east, north)
        return float(self._shape.intersection(box).area / box.area)
