"""The Indexes page says what made each index, and what a switch will do before it is made."""

from playwright.sync_api import expect

from tests.support import leaves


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
