import pytest

from leafwise.drawing import SHAPES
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
