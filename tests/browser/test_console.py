import json
import uuid
import zipfile

from playwright.sync_api import expect

from tests.browser.site import AREA, species_id
from tests.browser.visitors import Admin, Phone, upload
from tests.support import leaves
from tests.support.leaves import NAMES
from tests.support.pages import page_of


def active_index(site):
    return site.admin.get("accuracy").json()


def test_a_leaf_set_is_uploaded_corrected_rolled_back_exported_and_removed(admin, site):
    before = active_index(site)["id"]
    contents = leaves.files(("heart",)) | {f"{NAMES['heart']}/empty.jpg": b""}
    admin.go("Leaf sets")
    admin.press("Upload a leaf set")
    admin.field("Archive").set_input_files(upload(b"not an archive", "Hearts.zip"))
    admin.press("Upload")
    expect(admin.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("ZIP")
    admin.field("Archive").set_input_files(upload(leaves.zipped(contents), "Hearts.zip"))
    admin.confirm("Upload")
    admin.is_at("Import of Hearts")
    expect(admin.row("empty.jpg")).to_contain_text("is empty")
    expect(admin.page.get_by_role("listitem").filter(has_text="Imported")).to_have_text("3Imported")

    admin.press("See the leaves")
    hearts = admin.page.get_by_role("button", name=NAMES["heart"])
    expect(hearts).to_have_count(3)
    hearts.first.click()
    admin.sees_picture("The mask")
    admin.page.get_by_role("combobox", name="Species").fill("ovalu")
    admin.page.get_by_role("option", name=NAMES["oval"]).click()
    admin.confirm("Save")
    admin.page.get_by_role("button", name=NAMES["oval"]).click()
    admin.press("Remove")
    admin.confirm("Remove")
    expect(admin.page.get_by_role("button", name="No. ")).to_have_count(2)

    admin.go("Needs leaves")
    expect(admin.row(NAMES["heart"])).to_contain_text("2 of 10")

    admin.go("Indexes")
    newest = active_index(site)["id"]
    admin.press("Roll back")
    admin.confirm("Roll back")
    assert active_index(site)["id"] == before
    admin.row(f"Index {newest}").get_by_role("button", name="Activate").click()
    admin.confirm("Activate")
    assert active_index(site)["id"] == newest

    admin.go("Leaf sets")
    admin.press("Hearts")
    with admin.page.expect_download() as download:
        admin.press("Archive")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert sum(name.endswith((".jpg", ".png")) for name in archive.namelist()) == 2
    admin.press("Remove")
    admin.confirm("Remove")
    assert "Hearts" not in [each["name"] for each in site.admin.items("leaf-sets")]


def test_names_and_regions_are_edited(admin, site):
    admin.go("Regions")
    admin.press("New region")
    admin.field("Name").fill("Île de Ré")
    geojson = (
        b"\xef\xbb\xbf"
        + json.dumps(AREA | {"coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}).encode()
    )
    admin.field("Area").set_input_files(upload(geojson, "re.geojson"))
    admin.confirm("Create")
    assert site.admin.get("regions/ile-de-re").json()["has_area"]

    admin.go("Species")
    admin.press("Import a checklist")
    listed = b"scientificName,height\nPinus pinea,9\nOtros,\nNovagenus alba,\n"
    admin.field("Checklist").set_input_files(upload(listed, "list.csv"))
    admin.field("Region").select_option(label="Île de Ré")
    admin.press("Preview")
    admin.sees("1 species read, 1 of them new. Nothing has been changed yet.")
    assert site.admin.items("species", q="Pinus pinea") == []
    admin.sees("Columns not used: height.")
    admin.page.get_by_label("Novagenus alba (1 row)").check()
    admin.confirm("Import")
    admin.sees("Imported: 2 species read")
    admin.field("Search").fill("pine")
    expect(admin.page.get_by_role("row")).to_have_count(2)
    admin.press("Pinus pinea")
    admin.press("Edit the names")
    admin.field("Common names").fill("en: stone pine\nfr: pin parasol")
    admin.confirm("Save")
    names = site.admin.get(f"species/{species_id(site, 'Pinus pinea')}").json()["common_names"]
    assert names == {"en": ["stone pine"], "fr": ["pin parasol"]}


def test_a_new_app_key_comes_with_a_qr_code_and_a_link_that_opens_the_app(admin, visit):
    admin.go("Keys")
    admin.press("New key")
    admin.field("Name").fill("Open day")
    admin.confirm("Create")
    expect(admin.page.get_by_role("img", name="QR code")).to_be_visible()
    admin.sees_picture("QR code")
    phone = visit(Phone)
    phone.page.goto(admin.field("Link").input_value())
    phone.is_at("Which plant is this?")

    admin.confirm("Done")
    admin.row("Open day").get_by_role("button", name="Revoke").click()
    admin.confirm("Revoke")
    phone.go("Contributions")
    phone.sees("Your key no longer works")


def test_the_default_region_is_chosen_and_an_app_key_gets_a_region_of_its_own(admin, site):
    admin.go("Regions")
    admin.sees("Global library, picked automatically")
    for label, default in (("Bavaria", "bavaria"), ("Automatic", None)):
        admin.press("Change")
        admin.field("Region").select_option(label=label)
        admin.confirm("Save")
        expect(admin.row("Bavaria").get_by_text("Default")).to_have_count(int(bool(default)))
        assert site.admin.get("me").json()["default_region"] == default

    admin.go("Keys")
    admin.press("New key")
    admin.field("Name").fill("Park wardens")
    admin.field("Region").select_option(label="Bavaria")
    admin.confirm("Create")
    wardens = site.admin.with_key(admin.field("Key").input_value())
    admin.confirm("Done")
    expect(admin.row("Park wardens")).to_contain_text("Bavaria by default")
    assert wardens.get("me").json()["default_region"] == "bavaria"


def test_an_app_key_is_turned_away_and_a_regional_admin_gets_only_their_region(visit, site):
    admin = visit(Admin)
    admin.page.goto(f"{site.origin}/admin#key={site.admin.new_key('app').key}")
    admin.sees("The console needs an admin key")

    refused = []
    admin.page.on("response", lambda reply: reply.status >= 400 and refused.append(reply.url))
    admin.field("Admin key").fill(site.admin.new_key("admin", regions=["bavaria"]).key)
    admin.press("Sign in")
    admin.is_at("Overview")
    sections = admin.page.get_by_role("navigation").get_by_role("link").all_inner_texts()
    assert "Keys" not in sections
    for section in sections:
        admin.go(section)
    admin.go("Leaf sets")
    admin.press("Upload a leaf set")
    expect(admin.field("Region").get_by_role("option")).to_have_text(["Bavaria"])
    assert refused == []


def test_a_dry_run_a_synonym_a_merge_and_a_regions_edit_and_removal(admin, site):
    contents = {
        f"Folium {name}/a.jpg": leaves.photo("toothed", at)
        for at, name in enumerate(["una", "duo"])
    }
    admin.go("Leaf sets")
    admin.press("Upload a leaf set")
    admin.field("Archive").set_input_files(upload(leaves.zipped(contents), "Pair.zip"))
    admin.field("Only report what would be imported").check()
    admin.confirm("Upload")
    admin.sees("Folium duo")
    assert site.admin.items("species", q="Folium duo") == []

    leaf_set = site.admin.import_set(contents, "Pair")["leaf_set"]
    admin.page.goto(f"{admin.origin}/admin#/species/{species_id(site, 'Folium una')}")
    admin.press("Add a synonym")
    admin.field("Synonym").fill("Folium prima")
    admin.confirm("Add")
    admin.sees("Folium prima")
    admin.press("Add a synonym")
    admin.field("Synonym").fill("Folium falsum")
    admin.confirm("Add")
    admin.press("Remove the synonym Folium falsum")
    admin.confirm("Remove")
    assert site.admin.items("species", q="falsum") == []
    admin.press("Merge")
    admin.sees("Folium una disappears")
    admin.page.get_by_role("combobox", name="Species to keep").fill("duo")
    admin.page.get_by_role("option", name="Folium duo").click()
    admin.confirm("Merge")
    admin.is_at("Folium duo")
    assert site.admin.items("species", q="Folium prima")[0]["specimens"] == 2
    site.admin.delete(f"leaf-sets/{leaf_set}")

    site.admin.create_region("passing", area=AREA)
    admin.go("Regions")
    admin.row("passing").get_by_role("button", name="Edit").click()
    admin.field("Remove its area").check()
    admin.confirm("Save")
    expect(admin.row("passing")).to_contain_text("it has no area")
    key = {"role": "contributor", "name": "Rangers", "regions": ["passing"]}
    site.admin.post("keys", json=key, expect=201)
    admin.row("passing").get_by_role("button", name="Remove").click()
    admin.sees("The contributor key Rangers is limited to this region")
    admin.confirm("Remove")
    site.admin.get("regions/passing", expect=404)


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
