import json

import pytest

from leafwise.imaging.drawing import SHAPES
from leafwise_db.library import areas
from tests.support.client import names
from tests.support.leaves import NAMES, files, photo


def square(west, south, side):
    east, north = west + side, south + side
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [ring]}


def scores(result):
    return {each["species"]["scientific_name"]: each["score"] for each in result["results"]}


def test_the_smallest_area_around_a_place_answers(stocked):
    admin = stocked.admin
    admin.create_region("town", area={"type": "Feature", "geometry": square(12, 42, 1)})
    admin.create_region("country", area=square(10, 40, 10))

    def region(**place):
        return admin.identify(photo(), **place)["region"]

    assert region(lat=42.5, lon=12.5) == "town"
    assert region(lat=48, lon=12.5) == "country"
    assert region(lat=12.5, lon=42.5) is None
    admin.request("PATCH", "regions/town", 200, json={"area": square(40, 10, 5)})
    assert region(lat=12.5, lon=42.5) == "town"


def test_bad_regions_are_refused_with_the_cause(local):
    local.admin.create_region("taken")
    for body, code in [
        ({"slug": "taken"}, "region_exists"),
        ({"slug": "global"}, "invalid_slug"),
        ({"slug": "a", "area": {"type": "Point", "coordinates": [1, 2]}}, "invalid_area"),
        ({"slug": "a", "area": square(500_000, 5_000_000, 10)}, "invalid_area"),
        ({"slug": "a", "area": square(1, 1, 0)}, "invalid_area"),
        ({"slug": "a", "area": {"type": "Polygon", "coordinates": [[1]]}}, "invalid_area"),
    ]:
        assert local.admin.post("regions", json=body).json()["code"] == code
    assert [each["slug"] for each in local.admin.items("regions")] == ["taken"]


def test_a_regions_leaves_change_no_other_answers(stocked):
    admin, query = stocked.admin, photo(SHAPES[4], 50)
    admin.create_region("north")
    admin.create_region("south")
    before = scores(admin.identify(query))

    report = admin.import_set(files(SHAPES[4:5]), region="north")
    stocked.refit()

    north = admin.identify(query, region="north")
    assert names(north)[0] == NAMES[SHAPES[4]]
    assert set(before) < set(names(north))
    assert scores(admin.identify(query, region="south")) == scores(admin.identify(query)) == before
    admin.post("indexes/rollback", json={"region": "north"}, expect=200)
    assert scores(admin.identify(query, region="north")) == pytest.approx(before)
    admin.post(f"indexes/{report['index']['id']}/activate", expect=200)
    assert admin.top(query, region="north") == NAMES[SHAPES[4]]
    admin.delete("regions/north", expect=409)
    admin.delete(f"leaf-sets/{report['leaf_set']}")
    stocked.refit()
    assert scores(admin.identify(query, region="north")) == before
    admin.delete("regions/north")
    admin.create_region("north")


def test_a_species_list_raises_its_species_and_hides_none(stocked):
    query = photo(SHAPES[5], 50)
    before = scores(stocked.admin.identify(query))
    unlikely = min(before, key=before.get)

    stocked.admin.create_region("park", species=[unlikely])

    after = scores(stocked.admin.identify(query, region="park"))
    assert after[unlikely] > before[unlikely]
    assert set(after) == set(before)


def ring(*corners):
    return [*map(list, corners), list(corners[0])]


def box(west, south, east, north):
    corners = ring((west, south), (east, south), (east, north), (west, north))
    return {"type": "Polygon", "coordinates": [corners]}


def features(*geometries):
    members = [{"type": "Feature", "geometry": each} for each in geometries]
    return {"type": "FeatureCollection", "features": members}


FIJI_WITH_A_HOLE = [
    box(170, 0, -170, 20)["coordinates"][0],
    ring((-179, 9), (179, 9), (179, 11), (-179, 11)),
]


@pytest.mark.parametrize(
    ("geojson", "inside", "outside"),
    [
        (features(None, box(0, 0, 20, 20)), [10], [30]),
        (features({"type": "Point", "coordinates": [30, 10]}, box(0, 0, 20, 20)), [10], [30]),
        (box(170, 0, 180.00000000000006, 20), [175, 180], [-175, 0]),
        (box(170, 0, -170, 20), [175, 180, -175], [0, 160, -160]),
        (box(-170, 0, 170, 20), [175, -175], [0]),
        (box(170, 0, 190, 20), [175, -175], [0]),
        (box(-180.00000000000003, -90, 180, 90), [-179, 0, 179], []),
        ({"type": "Polygon", "coordinates": FIJI_WITH_A_HOLE}, [175, -175], [179.5, -179.5, 0]),
    ],
)
def test_geojson_is_read_as_maps_export_it(geojson, inside, outside):
    stored = areas.normalise(geojson)
    for geometry in (stored, areas.normalise(stored)):
        assert geometry["type"].endswith("Polygon")
        area = areas.Area(geometry)
        assert [lon for lon in inside + outside if area.covers(10, lon)] == inside


@pytest.mark.parametrize("database_url", [None])
def test_an_empty_hole_is_passed_over_and_endless_nesting_is_refused(local):
    holed = square(10, 40, 10)
    holed["coordinates"].append([])
    assert local.admin.create_region("holed", area=holed)["has_area"]

    opening, closing = '{"type": "GeometryCollection", "geometries": [', "]}"
    for depth, statuses in ((3, [201]), (450, [201, 422]), (900, [400, 422])):
        area = opening * depth + json.dumps(square(10, 40, 10)) + closing * depth
        body = f'{{"slug": "deep-{depth}", "name": "Deep", "area": {area}}}'
        assert local.admin.post("regions", data=body).status_code in statuses
    deep = '{"type": "Polygon", "coordinates": ' + "[" * 900 + "]" * 900 + "}"
    reply = local.admin.post("regions", data=f'{{"slug": "a", "name": "A", "area": {deep}}}')
    assert reply.status_code in (400, 422)
