"""The desk of Review and the label audit. `test_survey.py` has that of observations."""

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from tests.browser.site import hold_reply
from tests.support import leaves
from tests.support.leaves import NAMES

OVAL = NAMES["oval"]


@pytest.fixture
def sender(site):
    client = site.admin.new_key("app", "tended")
    yield client
    site.meddle = None
    client.delete("contributions", expect=200)


def statuses(sender):
    return [each["status"] for each in sender.items("contributions")]


def test_the_review_queue_is_worked_by_keyboard_alone(admin, site):
    sender = site.admin.new_key("app", "reviewed")
    for shape, seed, name in [
        ("round", 1, "Wrong one"),
        ("star", 50, "Wrong two"),
        ("oval", 51, "Wrong three"),
    ]:
        sender.contribute(leaves.photo(shape, seed), name)
    keyboard, claim = admin.page.keyboard, admin.page.get_by_role("heading", level=2).first
    admin.go("Review")
    expect(claim).to_have_text("Wrong one")

    keyboard.press("n")
    expect(claim).to_have_text("Wrong two")
    expect(admin.control("Accept")).to_be_enabled()
    keyboard.press("1")
    expect(claim).to_have_text("Wrong three")
    expect(admin.control("Accept")).to_be_enabled()
    keyboard.press("e")
    keyboard.type("ovalu")
    expect(admin.page.get_by_role("option", name=NAMES["oval"])).to_be_visible()
    for key in ("ArrowDown", "Enter", "Enter"):
        keyboard.press(key)
    expect(admin.page.get_by_role("heading", name="Wrong one")).to_be_focused()
    keyboard.press("r")
    keyboard.type("A jam jar label\n")
    admin.sees("Nothing to review")

    rejected, *accepted = sender.items("contributions")
    assert (rejected["status"], rejected["reason"]) == ("rejected", "A jam jar label")
    assert [(each["status"], each["species"]["scientific_name"]) for each in accepted] == [
        ("accepted", NAMES["star"]),
        ("accepted", NAMES["oval"]),
    ]
    sender.delete("contributions", expect=200)


def test_a_second_press_accepts_nothing_unseen_and_decisions_are_undone(admin, site, sender):
    sent = [sender.contribute(leaves.photo("oval", seed), OVAL) for seed in (70, 71)]
    admin.go("Review")
    expect(admin.control("Accept")).to_be_enabled()
    # The second press comes as soon as the next photo is on the desk.
    admin.page.evaluate(
        """() => new MutationObserver((_, observer) => {
          observer.disconnect();
          setTimeout(() => document.body.dispatchEvent(
            new KeyboardEvent("keydown", { key: "a", bubbles: true })));
        }).observe(document.querySelector(".desk"), { childList: true })"""
    )

    admin.page.keyboard.press("a")
    admin.sees("1 of 1 contribution")
    expect(admin.control("Accept")).to_be_enabled()
    assert statuses(sender) == ["accepted", "pending"]

    admin.press("Withdraw all from this sender")
    admin.sees("Withdraw 2 contributions from this sender?")
    admin.confirm("Cancel")
    admin.press("Reject")
    admin.confirm("Reject")
    admin.sees("Nothing to review")
    for place in ("1 of 1 contribution", "1 of 2 contributions"):
        admin.page.keyboard.press("u")
        admin.sees(place)
    assert statuses(sender) == ["pending", "pending"]

    created = site.admin.post("keys", json={"role": "admin", "name": "Front desk"}).json()
    colleague = site.admin.with_key(created["key"])
    colleague.post(f"contributions/{sent[0]['id']}/review", json={"decision": "accept"})
    admin.press("Reject")
    admin.confirm("Reject")
    admin.sees(f"accepted as {OVAL} by Front desk")
    assert statuses(sender) == ["accepted", "pending"]


def test_quick_presses_each_count_and_an_undo_that_fails_stays_the_next(admin, site, sender):
    sent = [sender.contribute(leaves.photo("oval", seed), OVAL) for seed in (74, 75, 76, 77)]
    admin.go("Review")
    admin.sees("1 of 4 contributions")
    admin.page.keyboard.type("nnnp")
    admin.sees("3 of 4 contributions")
    admin.page.keyboard.type("pp")
    for left in ("4 contributions", "3 contributions", "2 contributions"):
        admin.sees(f"1 of {left}")
        admin.decide("a")
    admin.sees("1 of 1 contribution")

    site.meddle = lambda request, answer: (
        Response(status=503) if request.method == "POST" else answer()
    )
    admin.page.keyboard.press("u")
    expect(admin.page.locator(".toast")).to_contain_text("The undo failed.")
    site.meddle = None
    admin.page.keyboard.press("u")
    admin.sees("1 of 2 contributions")
    assert statuses(sender) == ["accepted", "accepted", "pending", "pending"]

    # On a slow line, all three presses come before the first reply.
    served, release = hold_reply(site, "POST")
    admin.decide("a")
    assert served.wait(60)
    admin.page.keyboard.type("uu")
    release.set()
    admin.sees("1 of 3 contributions")
    expect(admin.page.locator(".toast")).to_have_text(f"Undone. {OVAL} waits for review again.")
    assert statuses(sender) == ["accepted", "pending", "pending", "pending"]

    admin.decide("a")
    admin.sees("1 of 2 contributions")
    sender.delete(f"contributions/{sent[1]['id']}")
    admin.page.keyboard.type("uu")
    admin.sees("The undo failed. The contribution is withdrawn.")
    assert statuses(sender) == ["accepted", "withdrawn", "pending", "pending"]
    admin.page.keyboard.type("su")
    admin.sees("1 of 3 contributions")
    assert statuses(sender) == ["pending", "withdrawn", "pending", "pending"]


def test_presses_that_come_too_soon_do_not_put_off_the_one_that_counts(admin, sender):
    for seed in (79, 80):
        sender.contribute(leaves.photo("oval", seed), OVAL)
    admin.go("Review")
    admin.page.evaluate(
        """() => { setInterval(() => document.body.dispatchEvent(
          new KeyboardEvent("keydown", { key: "a", bubbles: true })), 200); }"""
    )
    admin.sees("Nothing to review")
    assert statuses(sender) == ["accepted", "accepted"]


def test_a_contribution_whose_photo_does_not_load_can_only_be_rejected(admin, site, sender):
    sender.contribute(leaves.photo("oval", 78), OVAL)
    site.meddle = lambda request, answer: (
        Response(status=502) if "/pictures/" in request.path else answer()
    )
    admin.go("Review")
    admin.sees("A photo did not load.")
    expect(admin.control("Reject")).to_be_enabled()
    expect(admin.control("Another name")).to_be_disabled()
    site.meddle = None
    admin.press("Try again")
    admin.decide("a")
    admin.sees("Nothing to review")


def test_enter_on_half_a_name_adds_no_species(admin, site, sender):
    sender.contribute(leaves.photo("oval", 72), "hardy rubber tree")
    admin.go("Review")

    admin.decide("a")
    admin.sees("no species called “hardy rubber tree”")
    admin.confirm("Cancel")
    admin.decide("e")
    admin.page.keyboard.type(f"{OVAL[:-3]}\n")
    admin.sees("Did you mean")
    admin.page.keyboard.press("Enter")
    admin.confirm(OVAL)

    admin.sees("Nothing to review")
    assert sender.items("contributions")[0]["species"]["scientific_name"] == OVAL


def test_a_leaf_of_a_species_that_has_no_photos_is_reviewed_with_no_picture_beside_it(
    admin, site, sender
):
    site.admin.create_region("listed", species=["Alnus incana"])
    sender.contribute(leaves.photo("oval", 72), "Alnus incana", region="listed")
    admin.go("Review")
    admin.sees("In the library as Alnus incana")
    expect(admin.page.locator(".references")).to_have_text("No picture.")
    expect(admin.page.get_by_text("This name is new")).to_have_count(0)
    admin.decide("a")
    admin.sees("Accepted as Alnus incana")
    sender.delete("contributions", expect=200)
    site.admin.delete("regions/listed")


def test_suspects_are_kept_relabelled_and_removed_by_keyboard(admin, site):
    site.admin.create_region("audited")
    planted = {f"{NAMES['oval']}/planted.jpg": leaves.photo("star", 20)}
    contents = leaves.files(("oval", "star", "palmate"), range(10, 16)) | planted
    leaf_set = site.admin.import_set(contents, "audited", region="audited")["leaf_set"]
    [suspect] = site.admin.items("suspects", region="audited")
    path = f"specimens/{suspect['specimen']['id']}"
    admin.page.goto(f"{site.origin}/admin#/suspects?region=audited")
    admin.sees(f"It looks like {NAMES['star']}")
    admin.sees_picture(NAMES["star"])

    admin.decide("a")
    admin.sees("No suspects")
    admin.press("Undo")
    admin.decide("e")
    admin.page.keyboard.type(f"{NAMES['oval']}\n")
    admin.sees("That is its label already. Nothing was changed.")
    admin.decide("1")
    admin.sees("No suspects")
    assert site.admin.get(path).json()["species"]["scientific_name"] == NAMES["star"]
    admin.decide("u")
    admin.sees("1 of 1 suspect")
    expect(admin.page.locator(".toast")).to_have_text(f"Undone. It is labelled {OVAL} again.")
    assert site.admin.get(path).json()["species"]["scientific_name"] == NAMES["oval"]

    admin.press("Run the audit")
    admin.sees("1 suspect among 19 photos.")
    admin.decide("r")
    admin.confirm("Remove")
    admin.sees("No suspects")
    admin.decide("u")
    admin.sees("A removed specimen cannot be brought back.")
    site.admin.get(path, expect=404)
    site.admin.delete(f"leaf-sets/{leaf_set}")
    site.admin.delete("regions/audited")
