import pytest

from tests.support.leaves import NAMES, files, photo

OVAL, STAR, FAN = (NAMES[shape] for shape in ("oval", "star", "fan"))
SOUND = files(("oval", "star", "fan"), range(8))
PLANTED = {f"{OVAL}/star.jpg": photo("star", 20), f"{STAR}/fan.jpg": photo("fan", 20)}


@pytest.fixture
def admin(weights, local):
    assert local.admin.import_set(SOUND)["suspects"] == 0
    return local.admin


def listed(admin, **query):
    return {each["specimen"]["file"]: each for each in admin.items("suspects", **query)}


def audit(admin, **body):
    return admin.follow(admin.post("specimens/audit", json=body))["report"]


def test_planted_labels_are_counted_by_their_import_and_listed_until_settled(admin):
    assert admin.import_set(PLANTED, "planted")["suspects"] == 2
    star, fan = (listed(admin)[file] for file in PLANTED)
    assert [each["looks_like"]["scientific_name"] for each in (star, fan)] == [STAR, FAN]
    assert star["reason"] == f"It looks more like {STAR} than like the other photos of {OVAL}."
    first = admin.get("suspects", limit=1).json()
    rest = admin.get("suspects", cursor=first["next_cursor"]).json()["items"]
    assert [each["specimen"]["file"] for each in first["items"] + rest] == list(listed(admin))
    star, fan = (f"specimens/{each['specimen']['id']}" for each in (star, fan))

    admin.post(f"{star}/keep", expect=204)
    assert audit(admin) == {"examined": 26, "suspects": 1}
    assert list(listed(admin)) == [f"{STAR}/fan.jpg"]
    admin.delete(fan)
    assert listed(admin) == {}

    admin.request("PATCH", star, 200, json={"species": FAN})
    audit(admin)
    assert list(listed(admin)) == [f"{OVAL}/star.jpg"]
    admin.request("PATCH", star, 200, json={"species": STAR})
    assert listed(admin) == {}
    assert admin.post(f"{star}/keep", expect=409).json()["code"] == "not_suspect"


@pytest.mark.parametrize("database_url", [None])
def test_a_region_is_judged_by_the_global_library_and_settled_by_its_own_admin(admin):
    for slug in ("north", "south"):
        admin.create_region(slug)
    admin.import_set(PLANTED, "planted", region="north")
    north, south = (admin.new_key("admin", regions=[slug]) for slug in ("north", "south"))

    assert audit(north) == audit(admin, region="north") == {"examined": 2, "suspects": 2}
    assert audit(south) == {"examined": 0, "suspects": 0}
    assert audit(admin) == {"examined": 26, "suspects": 2}
    assert set(listed(north)) == set(PLANTED)
    assert listed(south) == listed(admin, region="south") == {}


@pytest.mark.parametrize("database_url", [None])
def test_a_library_of_names_has_nothing_to_examine(make_local):
    assert audit(make_local(starter=True).admin) == {"examined": 0, "suspects": 0}
