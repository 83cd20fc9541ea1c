"""A walk through every screen, in a library whose texts are markup.

At each stop axe-core finds nothing serious, no text has become an element, and nothing is wider
than a phone. The colour schemes take turns: their colours are the same on every screen.
"""

from itertools import cycle

import pytest
from playwright.sync_api import expect

from tests.browser.site import MARKUP
from tests.browser.visitors import Admin, Phone, upload
from tests.support import leaves
from tests.support.browser import PHONE, npm_file

SERIOUS = """async () =>
  (await axe.run({ resultTypes: ["violations"], preload: false })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)"""


@pytest.fixture(scope="module")
def inspect():
    axe = npm_file("axe-core", "axe.min.js").read_text()

    schemes = cycle(["light", "dark"])

    def stop(visitor, text):
        page = visitor.page
        visitor.sees(text)
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        page.emulate_media(color_scheme=next(schemes))
        assert page.evaluate(SERIOUS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        assert page.locator("b, img[src=x]").count() == 0

    return stop


def test_the_app(visit, inspect):
    phone = visit(Phone)
    phone.page.goto(phone.origin)
    inspect(phone, "Welcome to Leafwise")
    inspect(phone.open(), "Which plant is this?")
    phone.field("Region").select_option(label=MARKUP)
    phone.send(leaves.photo("fan", 60))
    phone.leads_with(MARKUP)
    inspect(phone, f"{MARKUP} · {MARKUP}")
    phone.press("About this species")
    inspect(phone, "Pictures")
    phone.press("Result")
    phone.press("Correct the outline")
    inspect(phone, "Drag a box")
    phone.press("Result")
    phone.press("Record this tree")
    inspect(phone, "Share this record")
    phone.press("Result")
    phone.press("It is another species")
    phone.field("Its name").fill("onerror")
    expect(phone.page.get_by_role("option", name=MARKUP)).to_be_visible()
    inspect(phone, "Contribute this leaf")
    phone.page.get_by_role("option", name=MARKUP).tap()
    phone.page.get_by_label("I took these photos").tap()
    phone.press("Contribute")
    inspect(phone, "Waiting for review")
    phone.press("Withdraw")
    inspect(phone, "Withdraw this leaf?")
    phone.confirm("Withdraw")
    phone.choose(upload(b"no photo"))
    inspect(phone, "1 of 5")
    phone.page.get_by_role("button", name="Identify").tap()
    inspect(phone, "This could not be identified")
    phone.go("History")
    inspect(phone, MARKUP)
    phone.go("Settings")
    inspect(phone, "Offline use")
    phone.context.set_offline(True)
    phone.go("Contributions")
    inspect(phone, "No connection")
    phone.send_offline(leaves.photo("fan", 62))
    phone.press("Record this tree")
    typed = {"Latitude": "49.8", "Longitude": "9.9", "When": "2025-05-17T09:30", "Tree id": MARKUP}
    for label, value in typed.items():
        phone.field(label).fill(value)
    phone.field("Let Leafwise name it").check()
    phone.page.get_by_label("Share this record").check()
    phone.press("Record")
    inspect(phone, "Waiting to be sent")
    phone.page.locator("#connection a").tap()
    inspect(phone, "Waiting for the server")


def test_the_console(visit, site, inspect):
    sender = site.admin.new_key("app", "marked")
    sender.contribute(leaves.photo("fan", 61), MARKUP, credit=MARKUP, region="markup")
    admin = visit(Admin, **PHONE)
    admin.page.goto(f"{site.origin}/admin")
    inspect(admin, "Sign in to the console")
    inspect(admin.open(), "Latest jobs")
    admin.go("Review")
    inspect(admin, "In the library as")
    admin.press("All contributions")
    inspect(admin, "Oldest first")
    sender.delete("contributions", expect=200)
    asked = sender.identify(leaves.photo("fan", 61), region="markup")["id"]
    texts = dict.fromkeys(("species", "tree_id", "notes", "credit"), MARKUP)
    place = {"identification": asked, "lat": 1, "lon": 1}
    tree = sender.post("observations", json=place | texts, expect=201)
    admin.page.goto(f"{site.origin}/admin#/observations?region=markup")
    expect(admin.row("Unconfirmed")).to_contain_text(MARKUP)
    inspect(admin, "1 in view")
    admin.press("Unconfirmed observation")
    expect(admin.control("Confirm")).to_be_enabled()
    inspect(admin, "Recorded as")
    admin.go("Observations")
    admin.press("Accuracy in real use")
    inspect(admin, "By month")
    sender.delete(tree.headers["Location"])
    admin.go("Leaf sets")
    inspect(admin, f"{MARKUP} · {MARKUP}")
    admin.press("Upload a leaf set")
    inspect(admin, "A ZIP or tar")
    admin.confirm("Cancel")
    admin.press(MARKUP)
    inspect(admin, "Show masks")
    admin.page.get_by_role("button", name=MARKUP).first.click()
    inspect(admin, f"0{MARKUP}.jpg")
    admin.press("Correct the mask")
    inspect(admin, "Drag a box")
    admin.confirm("Cancel")
    admin.confirm("Close")
    admin.go("Species")
    inspect(admin, "Import a checklist")
    admin.press(MARKUP)
    inspect(admin, "Common name (en)")
    for section in ("Needs leaves", "Regions", "Keys", "Offline packs", "Indexes"):
        admin.go(section)
        inspect(admin, section)
    admin.row("Active").get_by_role("link").first.click()
    inspect(admin, "Weakest species")
    admin.go("Feature studies")
    inspect(admin, "No studies here yet")
    admin.press("Run a study")
    inspect(admin, "Most important features")
    expect(admin.page.get_by_role("img", name="Rule network")).to_contain_text(MARKUP)
    admin.go("Jobs and workers")
    inspect(admin, f"Import of {MARKUP}")
    admin.press(f"Import of {MARKUP}")
    inspect(admin, "New species")
    site.admin.post("keys", json={"role": "app", "name": MARKUP}, expect=201)
    admin.go("Keys")
    admin.press("Audit log")
    inspect(admin, f"Key “{MARKUP}” was created")
