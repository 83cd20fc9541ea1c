"""What the console says and counts is what the server has."""

from playwright.sync_api import expect

from tests.browser.visitors import Admin, upload
from tests.support import leaves, world
from tests.support.leaves import NAMES
from tests.support.survey import patch

OVAL, STAR = NAMES["oval"], NAMES["star"]


def test_observations_are_filtered_by_the_local_day_and_decided_whole(visit, site):
    site.admin.create_region("sydney", area=world.square(151, -34, 1))
    app = site.admin.new_key("app", "a surveyor")
    asked = {"identification": app.identify(leaves.photo("oval", 81))["id"], "lat": -33.5}

    def record(species, when):
        body = asked | {"lon": 151.5, "species": species, "observed_at": f"2025-05-{when}:00+10:00"}
        return app.post("observations", json=body, expect=201).json()

    tree, *_ = record(STAR, "17T07:30"), record(STAR, "16T23:30"), record(OVAL, "17T12:00")
    admin = visit(Admin, timezone_id="Australia/Sydney").open()
    admin.page.goto(
        f"{site.origin}/admin#/observations?region=sydney&since=2025-05-17&species={STAR}"
    )
    admin.sees("1 observation, 1 unconfirmed.")
    admin.press("Confirm them")
    admin.sees("1 of 1 observation")

    patch(site.admin, tree, species=OVAL)
    made = site.admin.follow(site.admin.post(f"observations/{tree['id']}/contribute"))
    site.admin.post(f"contributions/{made['id']}/review", json={"decision": "accept"}, expect=200)
    admin.page.goto(f"{site.origin}/admin#/observations/{tree['id']}")
    admin.is_at("Observation")
    admin.decide("r")
    admin.sees("Corrected to")
    assert site.admin.items("specimens", region="sydney") == []
    admin.decide("u")
    admin.sees(f"Undone. It is confirmed as {OVAL} again.")
    assert [each["state"] for each in site.admin.items("specimens", region="sydney")] == ["live"]

    patch(site.admin.new_key("admin"), tree, species=STAR)
    admin.decide("r")
    admin.sees(f"It is confirmed as {STAR}, by key")
    for each in app.items("observations"):
        app.delete(f"observations/{each['id']}")
    site.admin.delete("regions/sydney")


def test_held_leaves_count_once_a_checklist_shows_slips_and_a_low_window_hides_nothing(admin, site):
    site.admin.create_region("counted")
    report = site.admin.import_set(leaves.files(["oval"], [82, 83]), "counted", region="counted")
    site.admin.post("indexes/rollback", json={"region": "counted"}, expect=200)
    admin.page.goto(f"{site.origin}/admin#/leaf-sets/{report['leaf_set']}")
    admin.is_at("counted")
    admin.press("Remove")
    admin.sees("This deletes 2 leaves")
    admin.confirm("Remove")
    site.admin.delete("regions/counted")

    admin.go("Species")
    admin.press("Import a checklist")
    names = f"scientificName\n{OVAL[:-1]}\nUlmus glabra\n".encode()
    admin.field("Checklist").set_input_files(upload(names, "list.csv"))
    admin.press("Preview")
    admin.sees(f"{OVAL[:-1]} is new, and may be a misspelling of {OVAL}.")
    expect(admin.row("Ulmus glabra")).to_be_visible()
    admin.confirm("Cancel")
    admin.confirm("Cancel")

    admin.page.set_viewport_size({"width": 1366, "height": 625})
    keys = admin.page.get_by_role("navigation").get_by_role("link", name="Keys").bounding_box()
    assert keys["y"] + keys["height"] <= admin.page.locator("#account").bounding_box()["y"]
    admin.go("Keys")
