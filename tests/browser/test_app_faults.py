"""What the app shows and records when the phone and the server have drifted apart."""

from PIL import Image
from playwright.sync_api import expect

from leafwise_api.web import assets
from tests.browser.site import species_id
from tests.browser.visitors import Phone, upload
from tests.support import leaves
from tests.support.leaves import NAMES
from tests.support.photos import saved

OVAL, STAR = NAMES["oval"], NAMES["star"]
HERE = {"geolocation": {"latitude": 49.8, "longitude": 9.9}, "permissions": ["geolocation"]}


def edit_store(phone, edit, argument=None):
    """`edit` is a script's text, with `store`, `plants` and `argument` at hand."""
    script = f"""async ([folder, argument]) => {{
      const store = await import(`${{folder}}/store.js`);
      const plants = await import(`${{folder}}/plants.js`);
      await {edit};
    }}"""
    phone.page.evaluate(script, [f"/{assets.root()}/app/sync", argument])


def test_a_tree_is_recorded_once_and_its_rejection_or_deletion_elsewhere_shows(visit, site):
    phone = visit(Phone, **HERE).open()
    phone.send(leaves.photo("oval", 43))
    phone.leads_with(OVAL)
    result = phone.page.url
    other = phone.page.locator("summary .latin").nth(1).text_content()
    phone.record(other, "first", here=True)
    phone.page.goto(f"{result}/record")
    phone.is_at("Your record")
    [tree] = phone.api.items("observations")

    site.admin.request("PATCH", f"observations/{tree['id']}", 200, json={"status": "rejected"})
    phone.go("History")
    phone.sees(f"Rejected: {other}")
    expect(phone.page.locator(".entry .latin").first).not_to_have_text(other)

    phone.go("Trees")
    phone.page.get_by_role("link", name="first").tap()
    phone.context.set_offline(True)
    phone.field("Tree id").fill("second")
    phone.press("Save")
    phone.sees("Waiting to be sent")
    phone.api.delete(f"observations/{tree['id']}")
    phone.context.set_offline(False)
    phone.sees("No trees recorded yet")
    phone.press("1 failed")
    phone.sees("It may have been deleted on another device.")

    phone.context.set_offline(True)
    items = [tree | {"id": "damaged", "observed_at": "never"}, tree]
    edit_store(
        phone,
        "store.write(['lists', 'observations', (list) => ({ ...list, items: argument })])",
        items,
    )
    phone.go("Trees")
    phone.sees("This entry cannot be shown.")
    expect(phone.page.locator(".entry")).to_have_count(1)


def test_an_old_link_opened_offline_leaves_the_working_key(phone, site):
    old, key_id = phone.key, phone.api.get("me").json()["id"]
    phone.key = site.admin.post(f"keys/{key_id}/rotate", expect=200).json()["key"]
    phone.open().page.wait_for_function(
        "key => localStorage['leafwise.account'].includes(key)", arg=phone.key
    )
    phone.context.set_offline(True)
    phone.page.goto(f"{site.origin}/#key={old}")
    phone.sees("Your earlier key is still in use")
    phone.context.set_offline(False)
    phone.send(leaves.photo("oval", 43))
    phone.leads_with(OVAL)


def test_a_record_has_the_name_that_the_phone_showed_and_a_position_that_came_late(visit, site):
    phone = visit(Phone, **HERE)
    phone.context.add_init_script(
        """const read = navigator.geolocation.getCurrentPosition.bind(navigator.geolocation);
        navigator.geolocation.getCurrentPosition = (found, failed, options) =>
          options.enableHighAccuracy ? (window.fix = () => read(found)) : read(found);"""
    )
    phone.open().context.set_offline(True)
    phone.take(leaves.photo("oval", 43))
    phone.page.get_by_role("button", name="Identify").tap()
    phone.is_at("Saved for later")
    # As a pack gives it. The server will take the photo for another species.
    species = {"id": species_id(site, STAR), "scientific_name": STAR, "family": "Foliaceae"}
    answer = {"offline": True, "verdict": "confident", "reason_code": "clear_match"}
    answer["results"] = [{"species": species, "score": 0.9, "similar": []}]
    answer["photos"] = [{"outline": [], "width": 1, "height": 1}]
    edit_store(
        phone, "plants.change((await plants.all())[0].id, () => ({ offline: argument }))", answer
    )

    phone.press("About this species")
    phone.sees("only what the phone knows")
    phone.sees("Foliaceae")
    phone.press("Result")
    phone.press("Record this tree")
    phone.sees("The photo does not say where it was taken.")
    expect(phone.page.get_by_role("radio", name="Let Leafwise name it")).to_have_count(0)
    phone.page.evaluate("fix()")
    expect(phone.field("Latitude")).to_have_value("49.8")
    phone.page.get_by_label("Share this record").check()
    phone.press("Record")
    phone.is_at("Your trees")
    phone.context.set_offline(False)
    phone.sees("The tree has been recorded.")
    [tree] = phone.api.items("observations")
    assert (tree["scientific_name"], tree["lat"]) == (STAR, 49.8)
    assert tree["suggestions"][0]["species"]["scientific_name"] == OVAL
    phone.api.delete("me")


def test_a_record_whose_photo_was_refused_says_so_and_follows_once_that_is_mended(visit):
    phone = visit(Phone, **HERE).open()
    phone.context.set_offline(True)
    phone.send_offline(leaves.photo("oval", 43), upload(b"a shopping list"))
    phone.record("Let Leafwise name it", here=True)
    phone.context.set_offline(False)
    phone.sees("Its photos could not be identified.")
    phone.press("2 failed")
    expect(phone.page.get_by_text("There is no connection")).to_have_count(0)
    phone.page.get_by_role("link", name="Open").last.tap()
    phone.press("Remove photo 2")
    expect(phone.control("Remove photo 1")).to_have_count(0)
    phone.press("Send again")
    phone.sees("You recorded this")
    assert len(phone.api.items("observations")) == 1
    phone.api.delete("me")


def test_a_record_made_offline_of_no_plant_is_refused_in_words_and_can_be_given_up(visit):
    phone = visit(Phone, **HERE).open()
    phone.context.set_offline(True)
    phone.send_offline(saved(Image.new("RGB", (320, 240), "white"), "JPEG"))
    phone.record("Let Leafwise name it", here=True)
    phone.context.set_offline(False)
    phone.press("1 failed")
    phone.is_at("Waiting for the server")
    phone.sees("This does not look like a plant, so it cannot be shared.")
    phone.press("Give up")
    phone.confirm("Give up")
    phone.go("Trees")
    phone.sees("No trees recorded yet")
    assert phone.api.items("observations") == []


def test_a_contribution_follows_a_corrected_outline_of_the_same_leaf(phone):
    phone.send(leaves.photo("oval", 84))
    phone.contribute()
    phone.sees("Waiting for review")
    phone.open_plant(OVAL)
    phone.press("Correct the outline")
    phone.stroke((0.02, 0.02), (0.5, 0.5), (0.98, 0.98))
    phone.press("Apply")
    expect(phone.control("Use the automatic outline")).to_be_visible()
    phone.sees(f"You contributed this as {OVAL}")
    phone.press("Delete")
    phone.sees("stays until you withdraw it")
    phone.confirm("Cancel")

    phone.contribute()
    phone.sees("Withdrawn")
    phone.sees("Waiting for review")
    corrected = phone.api.items("identifications")[0]["id"]
    made = [
        (each["status"], each["identification"] == corrected)
        for each in phone.api.items("contributions")
    ]
    assert made == [("withdrawn", False), ("pending", True)]
    phone.api.delete("me")
