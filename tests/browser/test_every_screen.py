"""A walk through every screen, in a library whose texts are markup.

At each stop axe-core finds nothing serious, no text has become an element, and nothing is wider
than a phone. The colour schemes take turns: their colours are the same on every screen.
"""

import re
from itertools import cycle

import pytest
from playwright.sync_api import expect

from tests.browser.photos import two_leaves
from tests.browser.site import MARKUP, answering, town
from tests.browser.texts import PSEUDO, cut_off, shown_texts, speak_pseudo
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


def no_plant(result):
    return {"verdict": "no_leaf", "reason_code": "no_leaf"}


def by_name_and_unsure(result):
    named = [each | {"known_by": "name", "similar": []} for each in result["results"]]
    return {"verdict": "uncertain", "reason_code": "no_clear_match", "results": named}


def walk_through_app(phone, stop, glance):
    """`stop(visitor, text)` and `glance` look at a screen. The second is for minor ones."""
    phone.context.add_init_script("navigator.standalone = false")
    phone.page.goto(phone.origin)
    stop(phone, "Welcome to Leafwise")
    stop(phone.open(), "Which plant is this?")
    for tab, text in (
        ("History", "No plants yet"),
        ("Trees", "No trees recorded"),
        ("Contributions", "Nothing contributed"),
    ):
        phone.go(tab)
        glance(phone, text)
    phone.go("Identify")
    phone.field("Region").select_option(label=MARKUP)
    phone.send(leaves.photo("fan", 60))
    phone.leads_with(MARKUP)
    stop(phone, f"{MARKUP} · {MARKUP}")
    phone.press("About this species")
    stop(phone, "Pictures")
    phone.press("Result")
    phone.press("Correct the outline")
    stop(phone, "Drag a box")
    phone.press("Result")
    phone.press("Record this tree")
    stop(phone, "Share this record")
    phone.press("Result")
    phone.press("It is another species")
    phone.page.get_by_label(phone.said("I took these photos")).tap()
    phone.field("Its name").fill("1-2")
    phone.press("Contribute")
    glance(phone, "Is this a new species?")
    phone.confirm("Cancel")
    phone.field("Its name").fill("onerror")
    expect(phone.page.get_by_role("option", name=MARKUP)).to_be_visible()
    stop(phone, "Contribute this leaf")
    phone.page.get_by_role("option", name=MARKUP).tap()
    phone.press("Contribute")
    stop(phone, "Waiting for review")
    phone.press("Withdraw")
    stop(phone, "Withdraw this leaf?")
    phone.confirm("Withdraw")
    phone.choose(upload(b"no photo", "1"), *[leaves.photo("fan", 60)] * 2)
    phone.field(phone.said("What photo {number} shows").format(number=3)).select_option("bark")
    stop(phone, "A file that this browser cannot show")
    phone.page.get_by_role("button", name=phone.said("Identify")).tap()
    stop(phone, "This could not be identified")
    phone.press("Delete")
    glance(phone, "Delete this identification?")
    phone.confirm("Cancel")
    for photo, change, text in (
        (two_leaves(), by_name_and_unsure, "By name only"),
        (leaves.photo("fan", 60), no_plant, "Take another photo"),
    ):
        phone.site.meddle = answering(change)
        phone.send(photo)
        glance(phone, text)
    phone.site.meddle = None
    phone.go("History")
    stop(phone, MARKUP)
    phone.go("Settings")
    stop(phone, "This service offers no pack")
    for control, text in (
        ("Show my code", "This link is a secret"),
        ("Erase everything", "All of it goes"),
        ("Forget this key", "You will need a key"),
    ):
        phone.press(control)
        glance(phone, text)
        phone.confirm("Close")
    phone.press("Put Leafwise on the home screen")
    glance(phone, "Tap the browser")
    phone.press("Done")
    phone.is_at("Settings")
    phone.context.set_offline(True)
    phone.go("Contributions")
    stop(phone, "There is no connection.")
    phone.send_offline(leaves.photo("fan", 62))
    glance(phone, "Saved for later")
    phone.press("Record this tree")
    typed = {"Latitude": "49.8", "Longitude": "9.9", "When": "2025-05-17T09:30", "Tree id": MARKUP}
    for label, value in typed.items():
        phone.field(label).fill(value)
    phone.page.get_by_role("radio", name=phone.said("Let Leafwise name it")).check()
    phone.page.get_by_label(phone.said("Share this record")).check()
    phone.press("Record")
    stop(phone, "Waiting to be sent")
    phone.page.get_by_role("link", name=MARKUP).tap()
    glance(phone, "Withdraw")
    phone.page.locator("#connection a").tap()
    stop(phone, "Waiting for the server")
    for address, text in (
        ("species/1", "No connection"),
        ("leaf/1", "It may have been"),
        ("1", "There is no such page"),
    ):
        phone.page.goto(f"{phone.origin}/#/{address}")
        glance(phone, text)


def marked_trees():
    tree = {"species": leaves.NAMES["oval"], "longitude": 9.0, "girth_cm": 120, MARKUP: MARKUP}
    return [
        tree | {"tree_id": MARKUP, "latitude": 53.1, "condition": MARKUP},
        tree | {"tree_id": "2026/000123-4", "latitude": 53.12, "condition": "good"},
    ]


def walk_through_register(phone, stop, glance):
    with town(phone.site, marked_trees()):
        phone.open().go("Trees")
        glance(phone, "Trees near you")
        phone.press("Trees near you")
        stop(phone, "Without your position, the trees")
        phone.context.grant_permissions(["geolocation"])
        phone.context.set_geolocation({"latitude": 53.1001, "longitude": 9.0001, "accuracy": 5})
        phone.page.reload()
        glance(phone, phone.said("Your position is known").split("{")[0])
        phone.visit_tree(MARKUP, "Gone", leaves.photo("oval", 63))
        phone.press("Record the visit")
        glance(phone, "You found it gone")
        phone.context.set_offline(True)
        phone.visit_tree("2026/000123-4", "Different", leaves.photo("oval", 63))
        phone.page.get_by_role("radio", name=phone.said("Let Leafwise name it")).check()
        stop(phone, phone.said("This visit is").split("{")[0])
        phone.press("Record the visit")
        stop(phone, "Waiting to be sent")
        phone.go("Trees")
        phone.page.get_by_role("link", name=MARKUP).tap()
        glance(phone, "Withdraw")


@pytest.mark.parametrize("walk", [walk_through_app, walk_through_register])
def test_the_app(visit, site, inspect, walk):
    """It is in a made-up language, so that a text shows if it is not translated or does not fit."""
    phone = visit(Phone, locale=PSEUDO, viewport={"width": 360, "height": 740})
    speak_pseudo(phone)
    names = [each["name"] for each in site.admin.items("regions")]
    library = [
        MARKUP,
        *names,
        *leaves.NAMES.values(),
        "Drawn by Leafwise",
        "CC0",
        "CC BY",
        "Leafwise",
    ]
    not_ours = re.compile("|".join(map(re.escape, library)))

    def glance(phone, text):
        phone.sees(text)
        ours = (not_ours.sub("", each) for each in shown_texts(phone.page))
        assert [each for each in ours if re.search("[A-Za-z]", each)] == []
        assert set(cut_off(phone.page)) <= {MARKUP}

    def stop(phone, text):
        inspect(phone, text)
        glance(phone, text)

    walk(phone, stop, glance)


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


def test_the_consoles_register(visit, site, inspect):
    admin = visit(Admin, **PHONE).open()
    admin.go("Trees")
    inspect(admin, "No register yet")
    with town(site, marked_trees()):
        sender = site.admin.new_key("app", "marked")
        asked = sender.identify(leaves.photo("fan", 61), region="town")["id"]
        texts = dict.fromkeys(("tree_id", "notes", "credit", "condition"), MARKUP)
        place = {"identification": asked, "lat": 53.1, "lon": 9.0}
        sender.post("observations", json=place | texts, expect=201)
        admin.page.reload()
        expect(admin.row(MARKUP).first).to_be_visible()
        inspect(admin, "2 in view")
        admin.press("Show to apps…")
        inspect(admin, "Anyone with an app key")
        admin.confirm("Cancel")
        admin.press(MARKUP)
        admin.page.get_by_text("Other columns").click()
        inspect(admin, "At the last visit")
        admin.press("Correct")
        inspect(admin, "Cultivar")
        admin.confirm("Cancel")
        admin.go("Trees")
        admin.press("Import")
        rows = f"tree_id,species,lat,lon,dbh,{MARKUP}\n{MARKUP},{leaves.NAMES['oval']},53.1,9,4,x\n"
        admin.field("Register").set_input_files(upload(rows.encode(), "trees.csv", "text/csv"))
        admin.field("Region").select_option(label="Town")
        admin.press("Preview")
        inspect(admin, "The file leaves something open")
        admin.page.get_by_role("radio").first.check()
        admin.press("Go on")
        admin.page.locator(".map path.point").hover()
        inspect(admin, f"{MARKUP}: ")
