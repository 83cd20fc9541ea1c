"""A region's area: GeoJSON in, a valid shape out."""

import json
import math

import shapely
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from leafwise.errors import InputError
from leafwise_db.schema.tables import Document


def _invalid(problem: str) -> InputError:
    return InputError(
        f"The area {problem}. Give a GeoJSON Polygon or MultiPolygon, or a Feature or "
        "FeatureCollection of them, in degrees of longitude then latitude.",
        "invalid_area",
    )


def _polygons(geojson: Document) -> list[Document]:
    match geojson["type"]:
        case "Polygon" | "MultiPolygon":
            return [geojson]
        case "Feature":
            return _polygons(geojson["geometry"])
        case "FeatureCollection" | "GeometryCollection":
            parts = geojson.get("features") or geojson["geometries"]
            return [polygon for part in parts for polygon in _polygons(part)]
    raise ValueError


def normalise(geojson: Document) -> Document:
    """One valid geometry. A ring that crosses itself, as drawn ones often do, is mended."""
    try:
        json.dumps(geojson, allow_nan=False)
        parts = [shapely.force_2d(shape(polygon)) for polygon in _polygons(geojson)]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, ShapelyError):
        raise _invalid("is not made of polygons") from None
    for west, south, east, north in (part.bounds for part in parts):
        if west < -180 or east > 180 or south < -90 or north > 90:
            raise _invalid("has coordinates off the globe")
    area = shapely.union_all(shapely.make_valid(parts, method="structure", keep_collapsed=False))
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
