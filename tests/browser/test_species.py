"""Species in the console and in the app."""

from playwright.sync_api import expect

from tests.browser.site import species_id
from tests.support import leaves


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
