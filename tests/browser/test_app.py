import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect
from werkzeug import Response

from tests.browser.photos import drawn, exif_of, two_leaves
from tests.browser.site import LAN_HOST, MARKUP, answering
from tests.browser.visitors import Admin, Phone, upload
from tests.support import leaves
from tests.support.leaves import NAMES
from tests.support.photos import saved
from tests.support.thickets import thicket


def identification(phone, *files):
    """Send photos, and return the identification as the API has it."""
    with phone.page.expect_response(lambda reply: reply.status == 202) as accepted:
        phone.send(*files)
    return phone.api.get(f"identifications/{accepted.value.json()['id']}", wait=25).json()


def test_a_leaf_is_identified_refined_by_strokes_contributed_accepted_and_withdrawn(phone, visit):
    first = identification(phone, two_leaves())
    phone.leads_with(NAMES["star"])
    phone.sees_picture(f"A leaf of {NAMES['star']}")

    phone.press("Correct the outline")
    expect(phone.control("Apply")).to_be_disabled()
    phone.stroke((0.6, 0.15), (0.8, 0.5), (0.99, 0.85))
    phone.field("Leaf").tap()
    phone.stroke((0.81, 0.38), (0.81, 0.45), (0.81, 0.52))
    phone.stroke((0.3, 0.4), (0.32, 0.6))
    phone.press("Undo")
    phone.field("Background").tap()
    phone.stroke((0.25, 0.5), (0.3, 0.55), (0.4, 0.5))
    with phone.page.expect_response("**/refine") as refined:
        phone.press("Apply")
    second = refined.value.json()
    hint = refined.value.request.post_data_json["hint"]
    assert hint["rect"] == pytest.approx([0.6, 0.15, 0.39, 0.7], abs=0.01)
    assert [line[0] for line in hint["leaf"]] == [pytest.approx([0.81, 0.38], abs=0.01)]
    assert [line[-1] for line in hint["background"]] == [pytest.approx([0.4, 0.5], abs=0.01)]
    phone.leads_with(NAMES["oval"])

    phone.press("This is it")
    phone.field("Credit").fill("Field group")
    phone.press("Contribute")
    assert phone.api.items("contributions") == [], "nothing is sent without consent"
    phone.page.get_by_label("I took these photos").tap()
    phone.press("Contribute")
    phone.sees("Waiting for review")

    admin = visit(Admin).open()
    admin.go("Review")
    admin.sees("Field group · CC BY 4.0")
    admin.sees_picture("Photo 1")
    expect(admin.control("Accept")).to_be_enabled()
    admin.page.keyboard.press("a")
    admin.sees("Nothing to review")
    (contribution,) = phone.api.items("contributions")
    assert (contribution["status"], contribution["given_name"]) == ("accepted", NAMES["oval"])

    phone.page.reload()
    phone.sees("Accepted")
    phone.press("Withdraw")
    phone.confirm("Withdraw")
    phone.sees("Withdrawn.")
    assert phone.api.items("contributions")[0]["status"] == "withdrawn"

    phone.open_plant(NAMES["oval"])
    phone.delete()
    phone.sees("No plants yet")
    for copy in (first["id"], second["id"]):
        phone.api.get(f"identifications/{copy}", expect=404)


def test_photos_are_shrunk_and_turned_upright_and_the_undecodable_go_as_they_are(phone):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    sideways = saved(drawn("palmate", 41).resize((3200, 2400)), "JPEG", exif=exif)
    heic = upload(saved(drawn("palmate", 42), "HEIF"), "leaf.heic", "image/heic")
    found = identification(phone, heic, sideways)
    assert [(p["width"], p["height"]) for p in found["photos"]] == [(320, 320), (1200, 1600)]
    phone.leads_with(NAMES["palmate"])
    shown = phone.page.get_by_role("img", name="Photo 1, with the outline").locator("image")
    expect(shown).to_have_count(2)
    assert found["photos"][0]["url"].endswith(shown.last.get_attribute("href"))
    phone.context.set_offline(True)
    phone.go("History")
    expect(phone.page.locator(".entry img")).to_have_js_property("naturalWidth", 320)


def test_an_unsure_answer_is_put_in_plain_words(phone, site):
    def unsure(result):
        first, second = result["results"][:2]
        first |= {"score": 0.614, "similar": []}
        second["species"]["scientific_name"] = "Folium alterum"
        difference = {"traits": [{"code": "more_toothed_margin"}], "accuracy": 0.9}
        verdict = {"verdict": "uncertain", "genus": "Folium", "difference": difference}
        return verdict | {"results": [first, second]}

    site.meddle = answering(unsure)
    phone.send(leaves.photo("oval", 43))
    phone.is_at("A species of Folium")
    phone.leads_with("61%")
    phone.sees("This species has no picture yet")
    phone.sees(f"Beside Folium alterum, a leaf of {NAMES['oval']} has a more toothed margin.")


def test_species_known_by_name_only_say_so_and_show_no_empty_picture(phone, site):
    def by_name(result):
        return {"results": [r | {"known_by": "name", "similar": []} for r in result["results"]]}

    site.meddle = answering(by_name)
    phone.send(leaves.photo("oval", 43))
    phone.leads_with("By name only")
    phone.sees("The library has no photos of this species")
    expect(phone.page.locator(".candidates .picture")).to_have_count(0)
    expect(phone.control("This is it")).to_be_visible()


def test_a_photo_of_no_plant_gets_no_species_record_or_contribution(phone, site):
    site.meddle = answering(lambda result: {"verdict": "no_leaf"})
    phone.send(leaves.photo("oval", 43))
    phone.is_at("This does not look like a plant")
    expect(phone.page.locator("main")).not_to_contain_text(NAMES["oval"])
    expect(phone.page.locator("a[href*=record], a[href*=contribute]")).to_have_count(0)
    result = phone.page.url
    for form in ("record", "contribute"):
        phone.page.goto(f"{result}/{form}")
        phone.sees("neither recorded nor contributed")
        phone.press("See the result")
        expect(phone.control("Take another photo")).to_be_visible()


def test_each_photo_may_name_its_organ_and_only_a_leaf_can_be_marked(phone):
    phone.choose(thicket(1), leaves.photo("oval", 45))
    phone.field("What photo 1 shows").select_option(label="Flower")
    with phone.page.expect_response(lambda reply: reply.status == 202) as accepted:
        phone.page.get_by_role("button", name="Identify").tap()
    result = phone.api.get(f"identifications/{accepted.value.json()['id']}", wait=25).json()

    assert [each["organ"] for each in result["photos"]] == ["flower", "auto"]
    phone.sees("Your leaf")
    expect(phone.page.locator("main a[href*=outline]")).to_be_hidden()
    phone.press("Photo 2")
    expect(phone.control("Correct the outline")).to_be_visible()


def test_chosen_photos_outlast_a_reload_and_a_refusal_is_mended_in_place(visit, site):
    site.admin.create_region("fleeting", name="Fleeting")
    phone = visit(Phone)
    phone.context.add_init_script("navigator.storage.persist = async () => (window.asked = true)")
    phone.open().field("Region").select_option(label="Fleeting")
    good = leaves.photo("oval", 43)
    phone.choose(good, upload(b"a shopping list"), *[good] * 4)
    phone.sees("the rest were left out")
    phone.sees("5 of 5")
    assert phone.page.evaluate("window.asked"), "the app asks for persistent storage"
    phone.page.reload()
    for last in (5, 4):
        phone.press(f"Remove photo {last}")
        phone.sees(f"{last - 1} of 5")

    site.admin.delete("regions/fleeting")
    phone.page.get_by_role("button", name="Identify").tap()
    phone.sees("The region that you chose has been removed")
    expect(phone.field("Region")).not_to_contain_text("Fleeting")
    phone.press("Send again")
    phone.sees("Photo 2 of 3: The file is not an image")
    phone.press("Remove photo 2")
    expect(phone.control("Remove photo 3")).to_have_count(0)
    phone.press("Send again")
    phone.leads_with(NAMES["oval"])
    assert [len(each["photos"]) for each in phone.api.items("identifications")] == [2]
    expect(phone.page.locator("#connection")).to_be_empty()


def test_one_of_several_leaves_is_tapped_and_each_is_a_contribution_of_its_own(phone):
    phone.send(two_leaves(41))
    phone.leads_with(NAMES["star"])
    phone.contribute()
    phone.sees("Waiting for review")
    phone.open_plant(NAMES["star"])
    phone.sees("You contributed this")

    phone.page.locator(".found circle").last.tap(force=True)
    phone.leads_with(NAMES["oval"])
    expect(phone.control("Leaf 2")).to_have_attribute("aria-pressed", "true")
    expect(phone.page.get_by_text("You contributed this")).to_have_count(0)
    phone.contribute()
    expect(phone.page.get_by_text("Waiting for review")).to_have_count(2)

    phone.open_plant(NAMES["oval"])
    phone.press("Use the automatic outline")
    phone.leads_with(NAMES["star"])
    phone.sees(f"You contributed this as {NAMES['star']}")
    phone.press("Leaf 2")
    phone.leads_with(NAMES["oval"])
    assert len(phone.api.items("identifications")) == 2, "a leaf is asked about once"
    phone.go("Contributions")
    phone.press("Withdraw all")
    phone.confirm("Withdraw")
    expect(phone.page.locator(".badge", has_text="Withdrawn")).to_have_count(2)


def test_the_position_picks_the_region_and_the_number_of_species_is_kept(visit):
    here = {"geolocation": {"latitude": 49.8, "longitude": 9.9}, "permissions": ["geolocation"]}
    phone = visit(Phone, **here).open()
    phone.field("Region").select_option(label="My position")
    phone.field("Show").select_option(label="3 species")
    phone.page.reload()
    phone.send(leaves.photo("oval", 43))
    phone.sees("Likeliest species")
    phone.sees("Bavaria")
    expect(phone.page.locator("main summary")).to_have_count(3)


def test_with_no_region_chosen_the_server_decides_by_the_position_if_the_app_may_use_it(
    visit, site
):
    def answered_by(phone, name, photo=None):
        phone.send(photo or leaves.photo("oval", 43))
        expect(phone.page.get_by_title("The region that answered")).to_have_text(name)

    here = {"latitude": 49.8, "longitude": 9.9}
    phone = visit(Phone, geolocation=here).open()
    answered_by(phone, "Global library")
    site.admin.request("PUT", "default-region", 200, json={"region": "markup"})
    try:
        answered_by(phone, MARKUP)
        phone.context.grant_permissions(["geolocation"])
        answered_by(phone, "Bavaria")
        elsewhere = saved(drawn("oval", 43), "JPEG", exif=exif_of(-34, 151, "2025:05:17 09:30:12"))
        answered_by(phone, MARKUP, elsewhere)  # a photo's own place goes first
        phone.go("Settings")
        phone.page.get_by_label("Use my position").uncheck()
        answered_by(phone, MARKUP)
        phone.go("Identify")
        phone.field("Region").select_option(label="Global library")
        answered_by(phone, "Global library")
    finally:
        site.admin.delete("default-region", expect=200)


def test_a_box_begins_in_the_very_corner_and_marks_are_drawn_by_keyboard_and_taken_back(phone):
    phone.send(leaves.photo("oval", 43))
    phone.press("Correct the outline")
    phone.stroke((0, 0), (0.5, 0.5), (0.95, 0.95))
    phone.field("Leaf").check()
    phone.page.get_by_role("application").focus()
    for key in ("Space", "ArrowUp", "ArrowUp", "Space"):
        phone.page.keyboard.press(key)
    with phone.page.expect_request("**/refine") as refined:
        phone.press("Apply")
    hint = refined.value.post_data_json["hint"]
    assert hint["leaf"] == [[[0.5, 0.5], [0.5, 0.475], [0.5, 0.45]]]
    assert hint["rect"] == pytest.approx([0, 0, 0.95, 0.95], abs=0.01)

    phone.press("Correct the outline")
    phone.press("Clear")
    phone.press("Apply")
    phone.sees("Likeliest species")
    expect(phone.control("Use the automatic outline")).to_have_count(0)


def test_the_link_works_over_plain_http_on_a_lan_and_behind_a_path_prefix(visit, site):
    def proxy(request, answer):
        if request.host.startswith(LAN_HOST):
            if not request.path.startswith("/leaves/"):
                return Response(status=404)
            request.environ["PATH_INFO"] = request.path.removeprefix("/leaves")
        return answer()

    site.meddle = proxy
    phone = visit(Phone, origin=f"http://{LAN_HOST}:{site.port}/leaves").open()
    assert phone.page.evaluate("isSecureContext") is False
    assert phone.key not in phone.page.url
    expect(phone.page.get_by_role("option", name="needs HTTPS")).to_be_disabled()
    phone.page.reload()
    phone.field("Region").select_option(label="Bavaria")
    assert identification(phone, leaves.photo("oval", 43))["region"] == "bavaria"
    phone.sees_picture(f"A leaf of {NAMES['oval']}")


def test_a_wrong_link_keeps_the_key_and_a_revoked_key_loses_no_photo(phone, site):
    phone.page.goto(f"{site.origin}/#key=lw_wrong")
    phone.sees("Your earlier key is still in use")

    key_id = phone.api.get("me").json()["id"]
    phone.choose(leaves.photo("oval", 43))
    phone.sees("1 of 5")
    site.admin.delete(f"keys/{key_id}")
    phone.page.get_by_role("button", name="Identify").tap()
    phone.sees("Your key no longer works")
    phone.field("Or paste a key or link").fill(
        f" {site.origin}/#key={site.admin.new_key('app').key}"
    )
    phone.press("Start")
    phone.leads_with(NAMES["oval"])


def test_the_app_works_where_the_browser_forbids_storage(visit):
    phone = visit(Phone)
    phone.context.add_init_script(
        """for (const name of ["localStorage", "indexedDB"]) Object.defineProperty(window, name, {
          get() { throw new DOMException("forbidden", "SecurityError"); } })"""
    )
    phone.open().send(leaves.photo("oval", 43))
    phone.leads_with(NAMES["oval"])
