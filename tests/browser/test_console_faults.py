"""The console says what is so: with a slow line, a server that is down, and several tabs."""

import json
from contextlib import closing
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from werkzeug.wrappers import Response

from leafwise_db.jobs import queues
from leafwise_db.schema.tables import GLOBAL
from tests.browser.site import Site, hold_reply
from tests.browser.visitors import Admin
from tests.support import leaves


def key_named(site, name):
    return next(key for key in site.admin.items("keys") if key["name"] == name)


def test_the_overview_follows_the_server_and_leads_to_the_remedy(admin, site):
    sender = site.admin.new_key("app", "waiting")
    sender.contribute(leaves.photo("star", 70), "Folium expectans", region="bavaria")
    admin.sees("Bavaria: 1 contribution waits for review.")
    expect(admin.row("Bavaria").first.locator("[data-label='To review']")).to_have_text("1")

    site.meddle = lambda request, answer: Response("Bad Gateway", 502)
    admin.sees("Leafwise is not answering")
    expect(admin.page.get_by_text("Latest jobs")).to_have_count(0)
    site.meddle = None
    admin.is_at("Overview")
    admin.page.locator(".notice", has_text="Bavaria").get_by_role("link").click()
    admin.sees("Folium expectans")
    sender.delete("contributions", expect=200)


def test_a_job_that_learns_names_counts_names_and_reports_no_import(admin, site):
    def half_done(request, answer):
        reply = answer()
        if "/jobs/" in request.path:
            running = {"status": "running", "done": 64, "total": 128, "progress": 0.5}
            reply.data = json.dumps(reply.json | running)
        return reply

    with site.local.state.write() as tx:
        queues.add_once(tx, "names", GLOBAL, timedelta())
    site.meddle = half_done
    admin.go("Jobs and workers")
    admin.press("Learning names")
    admin.sees("64 of 128 names")
    site.meddle = None
    admin.sees("Names learned")
    expect(admin.page.locator("main .notice")).to_have_count(0)


def test_signing_out_signs_out_every_tab(admin, site):
    address = f"{site.origin}/admin"
    awake, away = admin.context.new_page(), admin.context.new_page()
    for tab in (awake, away):
        tab.goto(f"{address}#key={site.admin.key}")
        expect(tab.get_by_role("heading", level=1)).to_have_text("Overview")
    away.goto(f"{site.origin}/healthz")

    admin.press("Sign out")
    expect(awake.get_by_role("heading", level=1)).to_have_text("Sign in to the console")
    admin.field("Admin key").fill(site.admin.key)
    admin.press("Sign in")
    admin.is_at("Overview")
    awake.reload()
    away.goto(address)
    for tab in (awake, away):
        expect(tab.get_by_role("heading", level=1)).to_have_text("Sign in to the console")
    admin.page.reload()
    admin.is_at("Overview")


def test_cancelling_on_a_slow_line_leaves_no_unseen_key_and_no_stale_list(admin, site):
    admin.go("Keys")
    served, release = hold_reply(site, "POST")
    admin.press("New key")
    admin.field("Name").fill("Second thoughts")
    admin.press("Create")
    assert served.wait(60)
    admin.confirm("Cancel")
    admin.sees("It was already sent")
    release.set()
    expect(admin.row("Second thoughts")).to_contain_text("Revoked")
    assert key_named(site, "Second thoughts")["revoked_at"]

    site.admin.post("keys", json={"role": "app", "name": "Too late"}, expect=201)
    admin.page.reload()
    served, release = hold_reply(site, "DELETE")
    admin.row("Too late").get_by_role("button", name="Revoke").click()
    admin.press("Revoke")
    assert served.wait(60)
    admin.confirm("Cancel")
    release.set()
    expect(admin.row("Too late")).to_contain_text("Revoked")


@pytest.fixture
def own_admin(browser, tmp_path):
    """Of an install with one key, which the test may lose or crowd."""
    with closing(Site(tmp_path / "home", weights=tmp_path)) as site:
        admin = Admin(browser, site, device_scale_factor=0.25)
        with closing(admin.context):
            admin.page.goto(f"{site.origin}/admin#key={site.admin.key}")
            admin.is_at("Where are your trees?")
            admin.go("Keys")
            yield admin
        assert admin.faults == []


def test_revoking_the_last_admin_key_warns_and_offers_a_new_secret(own_admin):
    admin, api = own_admin, own_admin.site.admin
    other = admin.context.new_page()
    other.goto(f"{admin.origin}/admin#key={api.key}")
    expect(other.get_by_role("button", name="Sign out")).to_be_visible()
    admin.press("Revoke")
    admin.sees("This is the last admin key")
    admin.confirm("Replace its secret instead")
    admin.sees("The old secret stops at once")
    admin.confirm("Replace")
    expect(admin.page.get_by_role("dialog", name="The new key")).to_be_visible()
    other.get_by_role("link", name="Keys").click()
    expect(other.get_by_text("Your key has been revoked")).to_be_visible()
    other.close()
    renewed = api.with_key(admin.field("Key").input_value())
    admin.confirm("Done")
    api.get("me", 401)

    renewed.new_key("admin")
    admin.page.reload()
    admin.row("Yours").get_by_role("button", name="Revoke").click()
    admin.sees("You will be signed out")
    expect(admin.page.get_by_text("last admin key")).to_have_count(0)
    admin.confirm("Cancel")
    admin.press("Audit log")
    expect(admin.row("Replace a key's secret")).to_contain_text("Secret: the old one → a new one")


def test_a_list_keeps_its_length_and_place_after_an_edit_and_after_back(own_admin):
    admin, page = own_admin, own_admin.page
    for number in range(60):
        admin.site.admin.post("keys", json={"role": "contributor", "name": f"Ranger {number}."})
    page.reload()
    admin.press("Show more")
    last = admin.row("Ranger 59.")
    last.get_by_role("button", name="Revoke").click()
    admin.confirm("Revoke")
    expect(last).to_contain_text("Revoked")
    expect(last).to_be_in_viewport()

    page.evaluate("location.hash = '/audit'")
    admin.is_at("Audit log")
    page.go_back()
    admin.is_at("Keys")
    expect(last).to_be_in_viewport()
