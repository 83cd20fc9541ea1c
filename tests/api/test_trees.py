"""Finding and correcting trees, and who is shown them."""

import math
import random

import pytest

from leafwise_db.library import regions, species_counts
from tests.support.register import confirmed, correct, plant, tree
from tests.support.survey import LOBED, OTHER, OWN, patch, small_survey


@pytest.fixture
def survey(tmp_path, database_url):
    with small_survey(tmp_path, database_url) as survey:
        yield survey


def numbers(client, **query):
    found, cursor = [], None
    while True:
        page = client.get("trees", cursor=cursor, **query).json()
        found += [each["tree_id"] for each in page["items"]]
        if (cursor := page["next_cursor"]) is None:
            return found


def show(survey, slug="south", shown=True):
    body = {"shown_to_apps": shown}
    return survey.admin.request("PUT", f"registers/{slug}", 200, json=body).json()


@pytest.mark.parametrize(("lat", "lon"), [(49.8, 9.9), (-16.8, 179.9999)])
def test_pages_of_the_nearest_have_each_tree_once_and_in_order(survey, lat, lon):
    rng, places = random.Random(0), []
    for spread in [0.0003, 0.003, 0.03, 0.3] * 10:
        places.append((rng.gauss(lat, spread), (rng.gauss(lon, spread) + 180) % 360 - 180))
    places += places[:5]
    rows = [{"tree_id": str(n), "lat": y, "lon": x} for n, (y, x) in enumerate(places)]
    plant(survey.local, *rows, {"tree_id": "unplaced", "lat": None, "lon": None})

    def angle(row):
        one, other, apart = map(math.radians, (lat, row["lat"], lon - row["lon"]))
        return math.sin((one - other) / 2) ** 2 + (
            math.cos(one) * math.cos(other) * math.sin(apart / 2) ** 2
        )

    expected = [row["tree_id"] for row in sorted(rows, key=angle)]
    assert numbers(survey.admin, near=f"{lat},{lon}", limit=4) == expected
    assert numbers(survey.admin, limit=23) == [*(row["tree_id"] for row in rows), "unplaced"]
    [first] = survey.admin.get("trees", near=f"{lat},{lon}", limit=1).json()["items"]
    metres = 2 * 6_371_000 * math.asin(math.sqrt(angle(rows[int(expected[0])])))
    assert first["distance_m"] == pytest.approx(metres, abs=0.1)
    assert len(numbers(survey.admin, near="-90,0")) == len(rows)


def test_filters_narrow_the_list_and_the_map(survey):
    plant(
        survey.local,
        {"tree_id": "1", "name": OWN},
        {"tree_id": "2", "name": f"{OWN} 'Globosum'", "lat": 49.9},
        {"tree_id": "3", "name": OTHER, "state": "gone"},
        {"tree_id": "4", "lat": None, "lon": None},
    )
    survey.record(tree_id="1", observed_at="2025-06-01T00:30:00+02:00")
    for query, expected in [
        ({"species": OWN}, "12"),
        ({"species": f"{OWN} 'globosum'"}, "2"),
        ({"species": OWN.split()[0]}, "123"),
        ({"species": "Tilia"}, ""),
        ({"bbox": "9,49.85,10,50"}, "2"),
        ({"tree_id": "3"}, "3"),
        ({"state": "standing", "region": "south"}, "124"),
        ({"region": "north"}, ""),
        ({"photo_check": "agrees"}, "1"),
        ({"not_visited_since": "2025-06-01"}, "234"),
        ({"not_visited_since": "2025-06-02T08:00:00Z"}, "1234"),
    ]:
        assert "".join(numbers(survey.admin, **query)) == expected, query
        clusters = survey.admin.get("trees/map", **query).json()["clusters"]
        assert sum(each["count"] for each in clusters) == len(expected.replace("4", ""))
    for fault in ("near=1", "near=91,0", "near=nan,0", "cursor=x", "not_visited_since=2025"):
        survey.admin.get(f"trees?{fault}", 422)


def test_apps_see_only_a_register_that_is_shown_and_no_sensitive_tree(survey):
    admin, app = survey.admin, survey.app
    names = (LOBED, OWN, f"{LOBED} 'Aurea'", OTHER, OWN, f"{LOBED}m")
    rows = ({"tree_id": str(n), "name": it, "extra": {"Owner": "x"}} for n, it in enumerate(names))
    plant(survey.local, *rows)
    admin.request("PATCH", "regions/south", 200, json={"sensitive_species": [LOBED]})
    survey.record(tree_id="1")
    assert numbers(app) == numbers(admin.new_key("contributor")) == []
    app.get(f"trees/{tree(survey, '1')['id']}", 404)

    assert show(survey) == {"region": "south", "name": "south", "trees": 6, "shown_to_apps": True}

    assert numbers(app, limit=1) == numbers(app, limit=2, near="49.79,9.95") == ["1", "3", "4"]
    assert numbers(app, species=LOBED) == numbers(app, tree_id="0") == []
    app.get(f"trees/{tree(survey, '0')['id']}", 404)
    seen = app.get(f"trees/{tree(survey, '1')['id']}").json()
    assert (seen["extra"], seen["answer"], seen["sensitive"], seen["visits"]) == (*[None] * 3, [])
    patch(admin, confirmed(survey, tree_id="3", species=OTHER), sensitive=True)
    correct(survey, "1", sensitive=True)
    survey.record(tree_id="1", notes="Later")
    patch(app, survey.record(tree_id="4", species=OWN), tree_id="0")
    assert numbers(app) == ["4"]
    assert all(each["sensitive"] for each in admin.items("observations"))
    northern = admin.new_key("admin", regions=["north"])
    assert numbers(northern) == []
    for method in ("GET", "PATCH", "DELETE"):
        northern.request(method, f"trees/{seen['id']}", 404, json={"seen": seen["version"]})

    admin.delete("regions/south")
    assert numbers(app) == []
    show(survey, "global")
    assert numbers(app) == ["4"]


def test_a_region_stays_while_its_trees_would_collide_or_be_shown(survey):
    for region in ("south", "global"):
        plant(survey.local, {"tree_id": "1"}, region=region)
    assert "tree 1" in survey.admin.delete("regions/south", 409).json()["detail"]
    survey.admin.delete(f"trees/{tree(survey, '1', region='global')['id']}")
    show(survey, "global")
    assert "hidden" in survey.admin.delete("regions/south", 409).json()["detail"]


def test_a_correction_names_the_version_that_it_saw_and_is_logged(survey):
    plant(survey.local, {"tree_id": "1", "name": f"{OWN} 'Aurea'", "girth_cm": 80, "height_m": 5})
    stale = tree(survey, "1")["version"]
    assert correct(survey, "1", height_m=None, state=None)["scientific_name"] == f"{OWN} 'Aurea'"

    done = correct(survey, "1", species=OTHER, latitude=49.812345, longitude=9.9, condition="fair")

    assert (done["scientific_name"], done["girth_cm"], done["height_m"]) == (OTHER, 80, None)
    entry = survey.admin.items("audit")[0]
    changed = {each["field"] for each in entry["things"][0]["changes"]}
    assert changed == {"species", "cultivar", "place", "condition"} and "49.81" not in str(entry)
    assert correct(survey, "1", 409, seen=stale, girth_cm=1)["code"] == "changed_meanwhile"
    assert correct(survey, "1", 409, species="Folum", new_species=False)["code"] == "new_species"
    correct(survey, "1", 422, latitude=None)
    assert tree(survey, "1")["version"] == done["version"]
    own = done["species"]["id"]
    assert correct(survey, "1", species_id=own, cultivar="'Nana'")["cultivar"] == "Nana"


def test_standing_trees_are_counted_for_the_place_unless_they_are_sensitive(survey):
    states = ("standing", "standing", "gone")
    rows = [{"tree_id": str(n), "name": OTHER, "state": it} for n, it in enumerate(states)]
    plant(survey.local, *rows, {"tree_id": "rare", "name": LOBED}, {"tree_id": "unnamed"})
    survey.admin.request("PATCH", "regions/south", 200, json={"sensitive_species": [LOBED]})
    with survey.local.state.read() as tx:
        counts = species_counts.of_region(tx, regions.resolve(tx, "south"))
    assert counts == [(tree(survey, "0")["species"]["id"], species_counts.NO_MONTH, 2)]
    assert survey.admin.get("regions/south").json()["listed_species"] == 2
