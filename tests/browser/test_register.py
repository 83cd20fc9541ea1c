"""A town's register, from its file to volunteers' visits and back."""

from math import pi

import pytest
from playwright.sync_api import expect

from leafwise_api.web import assets
from tests.browser.site import town
from tests.browser.visitors import Phone, upload
from tests.support import leaves
from tests.support.leaves import NAMES
from tests.support.servers import eventually
from tests.support.survey import ogrinfo

OVAL, PALMATE, STAR = (NAMES[shape] for shape in ("oval", "palmate", "star"))
# On the central meridian of UTM 32, where this northing is this latitude.
NORTHING, LAT, LON = 5_883_400, 53.100047, 9.0
METRE = 1 / 111_195
HERE = {
    "geolocation": {"latitude": LAT, "longitude": LON, "accuracy": 4},
    "permissions": ["geolocation"],
}

# Tree 42 is really a star.
REGISTER = f"""Baumnummer;Baumart;Rechtswert;Hochwert;dbh;Wuchs;Straße
41;{PALMATE};500000,0;{NORTHING + 30},0;30,5;8,5;Am Wall
42;{OVAL};500000,0;{NORTHING + 6},0;38;12;Am Wall
43;{OVAL};500000,0;{NORTHING + 900},0;20;5;Deich
"""


def row(number, name, metres_north, **more):
    place = {"latitude": LAT + metres_north * METRE, "longitude": LON}
    return {"tree_id": number, "species": name, **place, "girth_cm": 120, **more}


def on_the_phone(phone):
    script = """async (store) =>
      (await (await import(store)).get("lists", "register"))?.items ?? []"""
    return phone.page.evaluate(script, f"/{assets.root()}/app/sync/store.js")


def open_register(phone):
    phone.go("Trees")
    phone.press("Trees near you")
    phone.is_at("Trees near you")


def test_from_an_imported_register_to_a_contradicted_tree_its_correction_and_an_export(
    visit, admin, site, tmp_path
):
    with town(site):
        admin.page.reload()
        admin.go("Trees")
        admin.press("Import")
        admin.field("Register").set_input_files(upload(REGISTER.encode(), "baeume.csv", "text/csv"))
        admin.field("Region").select_option(label="Town")
        admin.press("Preview")
        admin.sees("The file leaves something open")
        expect(admin.field("Column Baumnummer")).to_have_value("tree_id")
        admin.field("Or another coordinate system").fill("EPSG:25832")
        admin.page.get_by_role("radio", name="diameter in centimetres").check()
        admin.press("Go on")
        admin.sees("Nothing has been changed yet")
        expect(admin.page.locator(".map path.point")).to_have_count(3)
        expect(admin.field("Column dbh")).to_have_value("diameter_cm")

        # What has not been previewed cannot be imported.
        admin.field("Column Wuchs").select_option(label="Height in m")
        expect(admin.page.get_by_role("button", name="Import")).to_have_count(0)
        admin.press("Preview again")
        expect(admin.row(PALMATE)).to_contain_text("8.5")
        assert site.admin.items("trees") == []
        admin.press("Import")
        admin.sees("Imported into Town.")
        admin.sees("Volunteers do not see these trees")
        admin.press("Show to apps…")
        admin.page.get_by_role("checkbox", name="Town").check()
        admin.confirm("Save")
        admin.sees("Volunteers see the register of Town")

        phone = visit(Phone, **HERE).open()
        open_register(phone)
        expect(phone.tree("42")).to_contain_text("6 m north · not visited yet")
        for number, shape in (("42", "star"), ("41", "palmate"), ("43", "oval")):
            phone.visit_tree(number, "The same", leaves.photo(shape, 48), leaves.photo(shape, 49))
            if number == "43":
                phone.sees("from the tree. Is it the right one?")
            phone.press("Record the visit")
            expect(phone.tree(number)).to_contain_text("You visited it")

        admin.press("See the trees")
        admin.sees("3 trees on the map: 1 contradicted, 0 unvisited.")
        expect(admin.row("41")).to_contain_text("Agrees")
        admin.field("Number").fill("43")
        admin.press("Find")
        admin.is_at("Tree 43")
        admin.sees("Far: 900 m")
        admin.press("Trees")
        admin.field("Not visited since").fill("2001-01-01")
        admin.sees("None match these filters")
        admin.field("Not visited since").fill("")
        admin.sees("3 in view")
        admin.field("Photo check").select_option(label="Contradicts")
        admin.sees("1 in view")
        admin.press("Contradicted tree")
        admin.is_at("Tree 42")
        admin.sees("The photos contradict the register.")
        admin.sees_picture("Photo 2")
        admin.press(f"Correct it to {STAR}")
        admin.confirm("Rename")
        admin.sees("The photos agree with the register.")
        admin.press("Correct")
        admin.field("Girth (cm)").fill("131")
        admin.confirm("Save")
        admin.sees("131 cm")

        admin.go("Trees")
        admin.press("Export")
        with admin.page.expect_download() as download:
            admin.confirm("Download")
        file = tmp_path / download.value.suggested_filename
        download.value.save_as(file)

    assert file.suffix == ".gpkg"
    exported = {each["tree_id"]: each for each in ogrinfo(file)}
    names = ("scientific_name", "girth_cm", "height_m", "photo_check", "Straße")
    assert {number: [each[name] for name in names] for number, each in exported.items()} == {
        "41": [PALMATE, pytest.approx(30.5 * pi, abs=0.1), 8.5, "agrees", "Am Wall"],
        "42": [STAR, 131, 12, "agrees", "Am Wall"],
        "43": [OVAL, pytest.approx(20 * pi, abs=0.1), 5, "cannot_tell", "Deich"],
    }
    assert exported["42"]["point"] == pytest.approx([LON, LAT + 6 * METRE], abs=METRE)


def test_the_nearest_trees_are_listed_and_visited_offline(visit, admin, site):
    rows = [row("1", OVAL, 40), row("2", OVAL, -12), row("3", PALMATE, 20), row("4", STAR, 1)]
    with town(site, rows):
        site.admin.request("PATCH", "regions/town", 200, json={"sensitive_species": [STAR]})
        phone = visit(Phone, **HERE).open()
        eventually(lambda: on_the_phone(phone), 60, "the register")
        phone.context.set_offline(True)
        open_register(phone)
        numbers = phone.page.locator(".entry .tag")
        expect(numbers).to_have_text(["2", "3", "1"])
        expect(phone.tree("2")).to_contain_text("12 m south")
        phone.context.set_geolocation(HERE["geolocation"] | {"latitude": LAT + 30.5 * METRE})
        expect(numbers).to_have_text(["1", "3", "2"])
        phone.field("Find by number").fill("2")
        expect(numbers).to_have_text(["2"])
        phone.field("Find by number").fill("")

        # Photos stay with the tree that they were taken of.
        phone.visit_tree("2", "Gone", leaves.blank_page())
        phone.press("Trees near you")
        phone.tree("1").tap()
        phone.page.get_by_role("radio", name="The same").check()
        phone.page.get_by_label("Share this record").check()
        phone.press("Record the visit")
        phone.sees("Add a photo first.")
        phone.press("Trees near you")
        phone.tree("2").tap()
        phone.page.get_by_role("radio", name="Gone").check()
        phone.page.get_by_label("Share this record").check()
        phone.press("Record the visit")

        phone.visit_tree("1", "The same", leaves.photo("oval", 48))
        expect(phone.field("Girth (cm)")).to_have_value("120")
        phone.field("Girth (cm)").fill("124.5")
        phone.field("Condition").select_option(label="Poor")
        phone.press("Record the visit")
        phone.visit_tree("3", "Different", leaves.photo("oval", 49))
        phone.page.get_by_role("radio", name="Another species", exact=True).check()
        phone.field("Its name").fill(OVAL)
        phone.press("Record the visit")
        expect(phone.page.get_by_text("Waiting to be sent")).to_have_count(3)
        phone.tree("1").tap()
        expect(phone.field("Girth (cm)")).to_have_value("124.5")
        phone.press("Trees near you")
        assert site.admin.items("observations", region="town") == []

        phone.context.set_offline(False)
        expect(phone.page.get_by_text("You visited it")).to_have_count(2)
        expect(phone.tree("2")).to_contain_text("You found it gone")
        sent = {each["tree_id"]: each for each in site.admin.items("observations", region="town")}
        names = ("scientific_name", "girth_cm", "condition", "state")
        assert {number: [each[name] for name in names] for number, each in sent.items()} == {
            "1": [OVAL, 124.5, "poor", "standing"],
            "2": [None, None, "", "gone"],
            "3": [OVAL, None, "", "standing"],
        }
        assert sent["1"]["lat"] == pytest.approx(LAT + 30.5 * METRE)

        for number, fact, outcome in (
            ("1", "124.5 cm", "Confirmed as Folium"),
            ("2", "Confirm that it is gone", "Confirmed as gone"),
        ):
            admin.page.goto(f"{site.origin}/admin#/observations/{sent[number]['id']}")
            admin.sees(fact)
            admin.decide("a")
            admin.sees(outcome)
        trees = {each["tree_id"]: each for each in site.admin.items("trees")}
        assert (trees["1"]["girth_cm"], trees["2"]["state"]) == (124.5, "gone")
        phone.page.reload()
        expect(numbers).to_have_text(["1", "3"])


def test_a_phone_keeps_a_register_only_while_its_key_may_see_it(visit, site):
    def show(is_shown):
        site.admin.request("PUT", "registers/town", 200, json={"shown_to_apps": is_shown})
        phone.page.reload()
        eventually(lambda: bool(on_the_phone(phone)) == is_shown, 60, "the phone to follow")

    # More than the few that are read each time, and the farthest first.
    with town(site, [row(f"T{n}", OVAL, 5 * (205 - n)) for n in range(205)]):
        phone = visit(Phone, **HERE).open()
        open_register(phone)
        expect(phone.page.locator(".entry .tag").first).to_have_text("T204")
        assert len(on_the_phone(phone)) == 205
        [nearest] = site.admin.items("trees", tree_id="T204")
        hidden = {"seen": nearest["version"], "sensitive": True}
        site.admin.request("PATCH", f"trees/{nearest['id']}", 200, json=hidden)
        phone.page.reload()
        expect(phone.page.locator(".entry .tag").first).to_have_text("T203")
        assert len(on_the_phone(phone)) == 204

        show(False)
        phone.is_at("There is no register to show")
        phone.go("Trees")
        phone.sees("No trees recorded yet")
        expect(phone.page.get_by_text("Trees near you")).to_have_count(0)
        show(True)
        site.admin.delete(f"keys/{phone.api.get('me').json()['id']}")
        phone.page.reload()
        phone.sees("Your key no longer works.")
        eventually(lambda: not on_the_phone(phone), 60, "the register to go")
