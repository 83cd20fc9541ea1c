"""The Indexes page says what made each index, and what a switch will do before it is made."""

import json
import re
from contextlib import closing

from playwright.sync_api import expect

from tests.browser.site import Site
from tests.browser.visitors import Admin
from tests.support import leaves
from tests.support.encoders import write_encoder


def test_the_dialogs_name_what_leaves_and_returns_and_held_leaves_can_be_taken_back(admin, site):
    report = site.admin.import_set(leaves.files(["lobed"], range(2)), "Lobes")
    row, these = admin.row(f"Index {report['index']['id']}"), "2 leaves of the set “Lobes”"
    dialog = admin.page.get_by_role("dialog")
    admin.go("Indexes")
    expect(row).to_contain_text("Import of “Lobes”")

    admin.press("Roll back")
    expect(dialog).to_contain_text(f"Will leave{these}")
    admin.confirm("Roll back")
    admin.sees(f"Held, and not answering: {these}")
    row.get_by_role("button", name="Activate").click()
    expect(dialog).to_contain_text(f"Will return{these}")
    admin.confirm("Cancel")

    admin.press("Re-index")
    expect(admin.field("Model")).to_have_value("dinov2-small")
    admin.field(these).check()
    admin.confirm("Start")
    admin.sees("Done")
    assert site.admin.get(f"leaf-sets/{report['leaf_set']}").json()["held"] == 0
    site.admin.delete(f"leaf-sets/{report['leaf_set']}")


def test_a_study_explains_its_names_and_figures(admin):
    admin.go("Feature studies")
    admin.press("Run a study")
    admin.sees("J is how much the rule tells")
    notes = admin.page.locator(".bars code + small")
    expect(notes.first).not_to_be_empty()
    assert all(notes.all_inner_texts())


def test_a_comparison_shows_the_scores_and_why_a_model_has_none(browser, tmp_path):
    with closing(Site(tmp_path / "home", weights=tmp_path, model=write_encoder(tmp_path))) as site:
        site.admin.import_set(leaves.files(seeds=range(7)))
        admin = Admin(browser, site)
        with closing(admin.context):
            admin.page.goto(f"{site.origin}/admin#key={site.admin.key}")
            admin.go("Indexes")
            admin.press("Compare models")
            admin.press("Start a comparison")
            admin.page.get_by_role("checkbox", name=re.compile("^large.*GB")).check()
            admin.confirm("Start")
            expect(admin.row("Recommended")).to_contain_text(" MB", timeout=60_000)
            admin.sees("21 held-out photos")
            admin.sees("large was not scored")
    assert admin.faults == []


def test_an_install_with_no_photos_says_what_answers_and_what_the_default_model_would_gain(
    browser, tmp_path
):
    gain = "The model standard would name more trees."

    def as_if_it_knew_names(request, answer):
        reply = answer()
        if request.path.endswith("/models"):
            models = [each | {"knows_names": True} for each in reply.json["items"]]
            reply.data = json.dumps({"items": models})
        if request.path.endswith("/overview"):
            matters = [{"code": "older_model", "detail": gain, "region": "global"}]
            reply.data = json.dumps(reply.json | {"matters": matters})
        return reply

    with closing(Site(tmp_path / "home", weights=tmp_path, starter=True)) as site:
        admin = Admin(browser, site, device_scale_factor=0.25)
        with closing(admin.context):
            admin.page.goto(f"{site.origin}/admin#key={site.admin.key}")
            admin.is_at("Where are your trees?")
            for section, text in (("Overview", "no photos yet."), ("Indexes", "No index here")):
                admin.go(section)
                admin.sees(text)
                expect(admin.page.locator("main")).not_to_contain_text(re.compile("by name|%"))

            admin.go("Leaf sets")
            expect(admin.row("starter")).to_contain_text("Names only")
            admin.go("Needs leaves")
            admin.sees("No species here yet")
            admin.go("Species")
            admin.sees("No species of your own")
            admin.field("Search").fill("Ginkgo biloba")
            expect(admin.row("Ginkgo biloba")).to_contain_text("Starter")

            site.meddle = as_if_it_knew_names
            for section in ("Overview", "Indexes"):
                admin.go(section)
                admin.sees("species are matched by name alone")
                admin.sees(gain)
            admin.press("Move to standard")
            expect(admin.field("Model")).to_have_value("standard")
    assert admin.faults == []
