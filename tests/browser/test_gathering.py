"""A new install's first steps in the console, against a loopback server."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.site import MARKUP, Site
from tests.browser.visitors import Admin, upload
from tests.support.inaturalist import unpaced
from tests.support.leaves import photo


@pytest.fixture
def fake():
    with unpaced() as server:
        yield server


@pytest.fixture
def site(tmp_path, weights, fake):
    with closing(Site(tmp_path, **fake.settings)) as site:
        yield site


def test_a_new_install_asks_where_the_trees_are(visit, site, fake):
    fake.add_taxon("Salix alba", names=[("en", MARKUP)])
    fake.add_drawn(each=2).add_place("München, Germany")
    admin = visit(Admin)
    admin.page.goto(f"{site.origin}/admin#key={site.admin.key}")
    admin.is_at("Where are your trees?")

    admin.field("Place").fill("Atlantis")
    admin.press("Gather")
    admin.sees("knows no place called 'Atlantis'")
    job = admin.page.url
    admin.go("Overview")
    admin.press("Dismiss")
    expect(admin.page.get_by_text("Gathering failed")).to_have_count(0)
    admin.page.goto(job)
    admin.press("Back to the form")
    expect(admin.field("Place")).to_have_value("Atlantis")
    admin.field("Place").fill("München")
    expect(admin.field("Region")).to_have_value("munchen")
    admin.field("Region").fill("München")
    admin.field("Only list the species, photos, size and time").check()
    admin.press("Gather")
    expect(admin.row("Salix alba")).to_contain_text(MARKUP)
    assert site.admin.items("regions") == []

    admin.press("Gather these")
    admin.control("See the leaves").wait_for()
    admin.go("Leaf sets")
    expect(admin.row("inaturalist-munchen")).to_contain_text("München")
    assert [each["specimens"] for each in site.admin.items("leaf-sets")] == [6]

    [url] = fake.observe("Quercus robur", photo("oval"))
    table = f"image_url,species,licence\n{url},Quercus robur,CC BY-NC".encode()
    admin.press("Upload a leaf set")
    admin.field("Archive").set_input_files(upload(table, "oaks.csv"))
    admin.press("Upload")
    admin.sees("turn on `fetch`")
    admin.field("Fetch the photos that it names by URL").check()
    admin.field("Licences").select_option(index=1)
    admin.confirm("Upload")
    admin.press("See the leaves")
    admin.is_at("oaks")
