"""Review and species in both pages: nothing is decided unseen, and slips can be mended."""

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from tests.browser.site import hold_reply, species_id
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


def test_needs_leaves_is_honest_about_an_empty_region_and_keeps_its_place(admin, site):
    site.admin.create_region("heath")
    admin.page.goto(f"{admin.origin}/admin#/wanted?region=heath")
    admin.page.reload()
    admin.sees("No species here yet")
    listed = [f"Erica sp. {number:03}" for number in range(120)]
    site.admin.request("PATCH", "regions/heath", 200, json={"species": listed})
    admin.page.reload()

    admin.press("Show more")
    admin.control(listed[80]).evaluate("link => { link.scrollIntoView(); link.click(); }")
    admin.press("Edit the description")
    admin.field("Description").fill("A heath.")
    admin.confirm("Save")
    admin.sees("A heath.")
    admin.page.go_back()

    expect(admin.control(listed[80])).to_be_in_viewport()
    admin.field("Search").fill("sp. 11")
    expect(admin.page.get_by_role("row")).to_have_count(11)
    with admin.page.expect_download() as download:
        admin.press("Download")
    assert download.value.path().read_text().count("Erica") == 10
    site.admin.delete("regions/heath")


def test_the_app_shows_a_species_with_credits_and_asks_before_it_sends_a_new_one(phone, site):
    source, name = "https://example.org/observations/1", "Ilex picta"
    manifest = f"file,species,credit,licence,source_url\na.jpg,{name},A walker,CC BY 4.0,{source}"
    contents = {"a.jpg": leaves.photo("toothed", 73), "manifest.csv": manifest}
    leaf_set = site.admin.import_set(contents, "Credited")["leaf_set"]
    facts = {"description": "A drawn holly.", "description_source": "Drawn by Leafwise"}
    site.admin.request("PATCH", f"species/{species_id(site, name)}", 200, json=facts)

    phone.send(contents["a.jpg"])
    phone.leads_with(name)
    expect(phone.control("Source")).to_have_attribute("href", source)
    phone.press("About this species")
    phone.is_at(name)
    for text in (*facts.values(), "A walker · CC BY 4.0 · Source"):
        phone.sees(text)
    phone.press("Enlarge this picture")
    phone.sees_picture(f"A photo of {name}")
    phone.confirm("Close")

    phone.press("Result")
    phone.press("It is another species")
    phone.page.get_by_label("I took these photos").tap()
    phone.field("Its name").fill("Ilex pitca")
    phone.press("Contribute")
    phone.sees("Did you mean")
    expect(phone.control(name)).to_be_visible()
    assert phone.api.items("contributions") == []
    site.admin.delete(f"leaf-sets/{leaf_set}")
