"""A place to gather from: round a point, by name, or within a region's area."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import shapely
from babel import Locale, localedata
from babel.languages import get_official_languages
from shapely import affinity
from shapely.geometry import mapping, shape

from leafwise.errors import InputError
from leafwise.sources.inaturalist.client import FoundPlace, INaturalist, NamedPlace, Page

DEFAULT_RADIUS_KM = 25.0
MAX_RADIUS_KM = 2000.0
_CHOICES_SHOWN = 10
_KM_PER_DEGREE = 111.2
_SUGGESTED = 10  # the most places that autocomplete gives
_SEARCH_PAGES, _SEARCH_PAGE_SIZE = 5, 50
_WIDER_PLACES_ASKED = 150  # so that the URL stays short
_ALSO_CALLED = {"GB": ["UK", "Great Britain"], "US": ["USA", "United States of America"]}


@dataclass(frozen=True)
class Place:
    name: str
    query: dict[str, str]  # how the API is asked for it
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None
    area: dict[str, Any] | None = None  # a GeoJSON geometry


def place_near(lat: float, lon: float, radius_km: float = DEFAULT_RADIUS_KM) -> Place:
    if not (-90 <= lat <= 90 and -180 <= lon <= 180):
        raise InputError(
            f"{lat:g},{lon:g} is no position. Give the latitude (-90 to 90), then the longitude.",
            "invalid_place",
        )
    if not 0 < radius_km <= MAX_RADIUS_KM:
        raise InputError(
            f"The radius must be above 0 and at most {MAX_RADIUS_KM:g} km.", "invalid_place"
        )
    # API v2 takes only whole kilometres.
    query = {"lat": f"{lat:g}", "lng": f"{lon:g}", "radius": str(math.ceil(radius_km))}
    return Place(f"{radius_km:g} km around {lat:g},{lon:g}", query, lat, lon, radius_km)


def place_of_area(name: str, area: dict[str, Any]) -> Place:
    """The box round a GeoJSON geometry, feature or collection: the API takes no other shape."""
    try:
        parts = [shape(part) for part in area.get("features", [area])]
        lons, lats = shapely.get_coordinates(parts).T
        # An area that is cut at the 180th meridian lies in a narrower box across it.
        across = lons % 360
        if sum(map(len, map(shapely.get_parts, parts))) > 1 and _span(across) < _span(lons):
            lons = across
        west, east = (lon - 360 if lon > 180 else lon for lon in (lons.min(), lons.max()))
    except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as e:
        raise InputError(f"The area of {name} is not a GeoJSON shape.", "invalid_place") from e
    box = {"swlat": lats.min(), "swlng": west, "nelat": lats.max(), "nelng": east}
    query = {key: f"{value:.5f}" for key, value in box.items()}
    return Place(name, query, float(lats.min() + lats.max()) / 2, area=area)


def place_named(api: INaturalist, text: str) -> Place:
    """The one place with this name, "name, wider place" or iNaturalist id."""
    if re.fullmatch(r"[0-9]{1,12}", text := text.strip()):
        found = api.page(Page[NamedPlace], f"places/{text}", {}).results
    else:
        name, *wider = (part.strip() for part in text.split(","))
        namesakes = _called(api, name) if name else []
        found = [
            each for each in namesakes if wider and _plain(each.display_name) == _plain(text)
        ] or _within(api, namesakes, list(filter(None, wider)))
        if namesakes and not found:
            raise InputError(
                f"iNaturalist knows no place called '{text[:100]}'. It has {_listed(namesakes)}. "
                "Give one's whole name or number, or a position.",
                "unknown_place",
            )
        found = [each for each in found if _plain(each.name) == _plain(name)] or found
    if not found:
        raise InputError(
            f"iNaturalist knows no place called '{text[:100]}'. Try its local or its English "
            "name alone, or give a position.",
            "unknown_place",
        )
    if len(found) > 1:
        raise InputError(
            f"'{text[:100]}' may mean several places: {_listed(found)}. "
            "Give one's whole name or number.",
            "ambiguous_place",
        )
    (place,) = found
    centre = re.fullmatch(r"(-?\d+\.?\d*),(-?\d+\.?\d*)", place.location)
    return Place(
        place.display_name or place.name,
        {"place_id": str(place.id)},
        float(centre[1]) if centre else None,
        float(centre[2]) if centre else None,
        area=place.geometry_geojson or place.bounding_box_geojson,
    )


def _called(api: INaturalist, name: str) -> list[NamedPlace]:
    """The places that iNaturalist suggests for a name and, if those are not all, its namesakes."""
    found = api.page(Page[NamedPlace], "places/autocomplete", {"q": name}).results
    seen = 0
    for number in range(1, _SEARCH_PAGES + 1) if len(found) >= _SUGGESTED else ():
        query = {"q": name, "sources": "places", "per_page": _SEARCH_PAGE_SIZE, "page": number}
        page = api.page(Page[FoundPlace], "search", query)
        found += [each.record for each in page.results if _plain(each.record.name) == _plain(name)]
        seen += len(page.results)
        if not page.results or seen >= page.total_results:
            break
    return list({each.id: each for each in found}.values())


def _within(api: INaturalist, places: list[NamedPlace], wider: list[str]) -> list[NamedPlace]:
    """Those that lie in all these wider places. A display name has only their codes: "BY, DE"."""
    names: dict[int, str] = {}

    def lies_within(place: NamedPlace) -> bool:
        ancestors = (names.get(each, "") for each in place.ancestor_place_ids)
        around = set(map(_plain, [*_countries(place.display_name), *ancestors]))
        return all(_has(place.display_name, part) or _plain(part) in around for part in wider)

    ids = list(dict.fromkeys(each for place in places for each in place.ancestor_place_ids))
    if ids and not all(map(lies_within, places)):
        path = f"places/{','.join(map(str, ids[:_WIDER_PLACES_ASKED]))}"
        page = api.page(Page[NamedPlace], path, {"no_geom": "true"})
        names |= {each.id: each.name for each in page.results}
    return list(filter(lies_within, places))


def _countries(display_name: str) -> list[str]:
    """What the country whose code ends a display name is called, in English and at home."""
    code = display_name.rpartition(",")[2].strip()
    languages = filter(localedata.exists, ["en", *get_official_languages(code, de_facto=True)])
    names = [Locale.parse(each).territories.get(code, "") for each in languages]
    return [*names, *_ALSO_CALLED.get(code, ())]


def _listed(places: list[NamedPlace]) -> str:
    shown = "; ".join(f"{each.display_name} ({each.id})" for each in places[:_CHOICES_SHOWN])
    return f"{shown}; and {more} more" if (more := len(places[_CHOICES_SHOWN:])) else shown


def area_of(place: Place) -> dict[str, Any] | None:
    """The place as a GeoJSON geometry. A circle across the 180th meridian is cut there."""
    if place.lat is None or place.lon is None or place.radius_km is None:
        return place.area
    height = place.radius_km / _KM_PER_DEGREE
    width = min(180, height / math.cos(math.radians(place.lat)))
    circle = affinity.scale(shapely.Point(place.lon, place.lat).buffer(1), width, height)
    turns = shapely.union_all([affinity.translate(circle, turn) for turn in (-360, 0, 360)])
    return dict(mapping(turns.intersection(shapely.box(-180, -90, 180, 90))))


def _span(values: Any) -> float:
    return round(float(values.max() - values.min()), 6)


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


def _has(display_name: str, part: str) -> bool:
    return f" {_plain(part)} " in f" {_plain(display_name)} "
