"""An admin erases a person from the console."""

import uuid

from playwright.sync_api import expect

from tests.support import leaves


def test_an_admin_sees_how_much_a_person_has_and_erases_it(admin, site):
    person = site.admin.new_key("app", uuid.uuid4().hex)
    person.contribute(leaves.photo("star", 81), "Folium delendum", region="bavaria")
    admin.page.goto(f"{site.origin}/admin#/contributions?region=bavaria&status=pending")
    admin.row("Folium delendum").get_by_role("button", name="Erase sender").click()
    admin.sees("0 identifications, 1 contribution, 0 observations.")
    admin.confirm("Cancel")

    admin.press("Erase a person")
    admin.field("Their reference").fill("0" * 32)
    admin.press("Find")
    admin.sees("Nothing is stored under this reference.")
    admin.field("Their reference").fill(person.get("me/data").json()["reference"])
    admin.confirm("Find")
    admin.sees("Erase all of this person's data?")
    assert len(person.items("contributions")) == 1
    admin.confirm("Erase")

    admin.sees("Erased 0 identifications, 1 contribution")
    expect(admin.row("Folium delendum")).to_have_count(0)
    assert person.items("contributions") == []
