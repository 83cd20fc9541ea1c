"""A person's data in the app: it says only what the server has done, and follows the server."""

import re
import zipfile
from datetime import timedelta

from playwright.sync_api import expect
from werkzeug import Response

from leafwise_db.schema.tables import Identification
from leafwise_db.submissions import identifications
from tests.browser.site import species_id
from tests.browser.visitors import Phone
from tests.support import leaves
from tests.support.leaves import NAMES

TOASTS = """window.said = [];
addEventListener("DOMContentLoaded", () => {
  const toasts = document.getElementById("toasts");
  new MutationObserver(() => said.push(toasts.textContent)).observe(toasts, { childList: true });
});"""


def refusing(method):
    return lambda request, answer: Response(status=502) if request.method == method else answer()


def try_now(phone):
    phone.page.locator("#connection a").tap()
    phone.page.evaluate("dispatchEvent(new Event('online'))")


def test_deleted_is_said_only_once_the_server_has_confirmed_it(visit, site):
    phone = visit(Phone)
    phone.context.add_init_script(TOASTS)
    phone.open()

    def lose_replies(request, answer):
        reply = request.method == "DELETE" or answer()
        return reply if request.method == "GET" else Response(status=504)

    site.meddle = lose_replies
    phone.send(leaves.photo("oval", 43))
    phone.is_at("Saved for later")
    phone.delete()
    phone.sees("Not deleted yet. Leafwise keeps trying")
    expect(phone.page.locator(".entry")).to_contain_text(["Not deleted yet"])
    assert len(phone.api.items("identifications")) == 1
    assert "Deleted." not in phone.page.evaluate("said")
    site.meddle = None
    try_now(phone)
    phone.sees("Nothing waits")
    assert phone.api.items("identifications") == []
    assert "Deleted." in phone.page.evaluate("said.splice(0)")

    phone.send(leaves.photo("oval", 43))
    phone.leads_with(NAMES["oval"])
    key_id = phone.api.get("me").json()["id"]
    phone.key = site.admin.post(f"keys/{key_id}/rotate", expect=200).json()["key"]
    phone.delete()
    phone.sees("Not done until you have a key: delete a plant.")
    assert len(phone.api.items("identifications")) == 1
    assert "Deleted." not in phone.page.evaluate("said")
    phone.field("Or paste a key or link").fill(phone.key)
    phone.press("Start")
    phone.sees("Deleted.")
    assert phone.api.items("identifications") == []

    phone.context.set_offline(True)
    phone.send(leaves.photo("oval", 43))
    phone.is_at("Saved for later")
    phone.delete()
    phone.sees("Deleted. It had not been sent.")
    expect(phone.page.locator("#connection")).to_have_text("Offline")


def test_a_contribution_is_shown_as_the_server_has_it(phone, site):
    def contributed():
        items = phone.api.items("contributions")
        return [(each["given_name"], each["credit"], each["status"]) for each in items]

    phone.send(leaves.photo("oval", 81))
    site.meddle = lambda request, answer: (
        Response(status=502) if request.path.endswith("confirm") else answer()
    )
    phone.contribute("First credit")
    phone.sees("Waiting to be sent")
    assert contributed() == []
    site.meddle = None
    phone.page.reload()
    phone.sees("Waiting for review")

    phone.open_plant(NAMES["oval"])
    phone.contribute("Second credit")
    phone.sees("Your contribution has been changed.")
    assert contributed() == [(NAMES["oval"], "Second credit", "pending")]
    phone.open_plant(NAMES["oval"])
    phone.contribute(other=NAMES["star"])
    phone.sees("The library disagrees")
    assert [each[::2] for each in contributed()] == [
        (NAMES["oval"], "withdrawn"),
        (NAMES["star"], "pending"),
    ]

    rejection = {"decision": "reject", "reason": "That is no star."}
    latest = phone.api.items("contributions")[-1]["id"]
    site.admin.post(f"contributions/{latest}/review", json=rejection, expect=200)
    phone.open_plant(NAMES["star"])  # the history has the user's correction
    phone.sees("Your contribution was rejected. That is no star.")
    expect(phone.page.get_by_text("You contributed")).to_have_count(0)

    phone.go("Contributions")
    site.meddle = refusing("DELETE")
    phone.press("Withdraw")
    phone.confirm("Withdraw")
    phone.sees("Waiting to be withdrawn")
    site.meddle = None
    try_now(phone)
    phone.sees("Nothing waits")
    assert contributed()[-1][2] == "withdrawn"


def test_stored_results_follow_new_names_withdrawals_and_expiry(phone, site):
    photo, giver = leaves.photo("palmate", 82), site.admin.new_key("app", "giver")
    given = giver.contribute(photo, NAMES["palmate"], credit="A passer-by")
    site.admin.post(f"contributions/{given['id']}/review", json={"decision": "accept"}, expect=200)
    phone.send(photo)
    phone.sees("A passer-by")
    phone.contribute()
    expect(phone.page.get_by_text("duplicate")).to_have_text(re.compile(r"^\D+$"))  # names no id
    phone.api.delete("contributions", expect=200)
    phone.go("Identify")

    giver.delete(f"contributions/{given['id']}")
    with site.local.state.write() as tx:
        (sent,) = phone.api.items("identifications")
        tx.get_one(Identification, sent["id"]).created_at -= timedelta(days=400)
        identifications.expire(tx)
    species = f"species/{species_id(site, NAMES['palmate'])}"
    site.admin.request("PATCH", species, 200, json={"scientific_name": "Folium novum"})
    try:
        phone.go("History")
        phone.sees("Folium novum")
    finally:
        site.admin.request("PATCH", species, 200, json={"scientific_name": NAMES["palmate"]})
    phone.context.set_offline(True)
    phone.open_plant("Folium novum")
    phone.sees("photo has expired, so it cannot be corrected, recorded or contributed")
    expect(phone.page.locator("main")).not_to_contain_text("A passer-by")

    phone.api.delete(f"identifications/{sent['id']}")
    phone.context.set_offline(False)
    phone.sees("The server no longer has this plant")


def test_an_identity_is_carried_to_a_second_phone_exported_and_erased(phone, visit, site):
    phone.send(leaves.photo("oval", 43))
    phone.leads_with(NAMES["oval"])
    phone.go("Settings")
    phone.press("Show my code")
    phone.sees("This link is a secret")
    phone.sees_picture("QR code")
    link, person = phone.field("Link").input_value(), phone.api
    assert re.fullmatch(rf"{site.origin}/#key=\w+&client=\w+", link)
    phone.confirm("Close")

    second = visit(Phone).open()
    second.send(leaves.photo("star", 43))
    second.leads_with(NAMES["star"])
    before = second.api
    for answer in ("Cancel", "Replace"):
        assert second.api.headers == before.headers
        second.page.goto(link)
        second.sees("Replace who you are on this phone?")
        assert before.headers["Leafwise-Client"] in second.field("Your present link").input_value()
        second.confirm(answer)
    second.sees("now shares its history")
    assert "client" not in second.page.url
    second.go("History")
    expect(second.page.locator(".entry")).to_have_text([re.compile(NAMES["oval"])])
    assert len(before.items("identifications")) == 1

    with phone.page.expect_download() as download:
        phone.press("Export my data")
    with zipfile.ZipFile(download.value.path()) as export:
        assert any(NAMES["oval"].encode() in export.read(name) for name in export.namelist())

    site.meddle = refusing("DELETE")
    phone.press("Erase everything")
    phone.sees("The server has 1 identification,")
    phone.confirm("Erase")
    phone.sees("Your data is not erased from the server yet.")
    assert len(person.items("identifications")) == 1
    site.meddle = None
    phone.page.reload()
    phone.sees("All your data has been erased.")
    assert person.items("identifications") == []
    assert phone.api.headers != person.headers, "the old link leads nowhere"
    second.page.reload()
    for each in (phone, second):
        each.go("History")
        each.sees("No plants yet")
