"""The console warns of a photo with several leaves, and imports each of them on request."""

from playwright.sync_api import expect

from tests.browser.visitors import upload
from tests.support import leaves
from tests.support.pages import page_of


def test_an_upload_warns_of_several_leaves_and_can_take_each(admin):
    page = page_of(("oval", 80, 300), ("oval", 81, 260), ("oval", 82, 240))
    archive = upload(leaves.zipped({f"{leaves.NAMES['oval']}/page.jpg": page}), "Pages.zip")
    would_import = admin.page.get_by_role("listitem").filter(has_text="Would be imported")

    for each_leaf, count, note in ((False, 1, "only one leaf"), (True, 3, "Each leaf counts")):
        admin.go("Leaf sets")
        admin.press("Upload a leaf set")
        admin.field("Archive").set_input_files(archive)
        admin.field("Make a specimen of each leaf in a photo").set_checked(each_leaf)
        admin.field("Only report what would be imported").check()
        admin.confirm("Upload")
        admin.sees(note)
        expect(admin.row("page.jpg")).to_contain_text("3")
        expect(would_import).to_have_text(f"{count}Would be imported")
