"""A survey from the volunteer's phone to the ecologist's files."""

from contextlib import closing

from playwright.sync_api import expect
from werkzeug import Response

from leafwise_db.schema.tables import Identification
from tests.browser.photos import drawn, exif_of
from tests.browser.site import MARKUP, Site
from tests.browser.visitors import Admin, Phone
from tests.support import leaves, world
from tests.support.leaves import NAMES
from tests.support.photos import saved
from tests.support.servers import eventually
from tests.support.survey import ogrinfo, read_archive

TREES = {"A-1": ("oval", 59.912345, 10.751234), MARKUP: ("star", 59.934567, 10.712345)}


def test_two_trees_are_recorded_offline_then_one_is_corrected_and_both_exported(
    visit, admin, site, tmp_path
):
    site.admin.create_region("oslo", name="Oslo", area=world.square(10.6, 59.8, 0.3))
    phone = visit(Phone).open()
    phone.context.set_offline(True)
    for tree_id, (shape, lat, lon) in TREES.items():
        exif = exif_of(lat, lon, "2025:05:17 09:30:12", "+02:00", 4.5)
        phone.send_offline(saved(drawn(shape, 47), "JPEG", exif=exif))
        phone.press("Record this tree")
        # The second is a star, and the volunteer is wrong about it.
        phone.page.get_by_role("radio", name="Another species").check()
        phone.field("Its name").fill(NAMES["oval"])
        phone.field("Tree id").fill(tree_id)
        phone.page.get_by_label("Share this record").check()
        phone.press("Record")
        phone.is_at("Your trees")
    assert site.admin.items("observations", region="oslo") == []
    phone.context.set_offline(False)
    eventually(lambda: len(site.admin.items("observations", region="oslo")) == 2, 60, "two trees")

    hosts = set()
    admin.page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    admin.page.reload()
    admin.sees("2 observations wait to be confirmed.")
    admin.go("Observations")
    admin.field("Region").select_option(label="Oslo")
    admin.sees("2 observations, 2 unconfirmed.")
    admin.sees("2 in view")
    expect(admin.page.locator(".map path.outline")).to_be_visible()
    expect(admin.page.get_by_role("link", name="Unconfirmed observation")).to_have_count(2)
    admin.press("Confirm them")
    admin.sees(f"The library took it for {NAMES['star']}.")
    admin.sees(MARKUP)
    admin.sees_picture("Photo 1")
    admin.decide("r")
    admin.sees("A-1")
    admin.decide("u")
    admin.sees(MARKUP)
    admin.decide("1")
    admin.sees(f"Corrected to {NAMES['star']}")
    admin.decide("a")
    admin.sees("Nothing to confirm")
    admin.press("See the map")
    expect(admin.row(MARKUP)).to_contain_text("Corrected")

    files = {}
    for name in ("csv", "geojson", "dwca"):
        admin.press("Export")
        admin.field("Format").select_option(name)
        with admin.page.expect_download() as download:
            admin.confirm("Download")
        files[name] = tmp_path / download.value.suggested_filename
        download.value.save_as(files[name])

    expected = {id_: (NAMES[shape], lat, lon) for id_, (shape, lat, lon) in TREES.items()}
    when = "2025-05-17T09:30:12+02:00"
    for name in ("csv", "geojson"):
        assert expected == {
            each["tree_id"]: (each["scientific_name"], *(round(n, 6) for n in each["point"][::-1]))
            for each in ogrinfo(files[name])
        }
    occurrences, _ = read_archive(files["dwca"])
    assert {
        (each["organismName"], each["scientificName"], each["eventDate"]) for each in occurrences
    } == {(id_, name, when) for id_, (name, *_) in expected.items()}
    site.admin.with_key(None).get(occurrences[0]["media"][0]["identifier"])

    admin.press("Accuracy in real use")
    admin.sees("2 of 2; likely 34–100%")
    admin.sees("Not real use: the library scoring itself")
    assert hosts == {site.origin.split("/")[2]}
    for each in phone.api.items("observations"):
        phone.api.delete(f"observations/{each['id']}")
    site.admin.delete("regions/oslo")


def test_the_map_shows_the_operators_tiles_and_splits_a_cluster(browser, site, tmp_path):
    def serve_tiles(request, answer):
        return Response(leaves.blank_page(), mimetype="image/jpeg")

    site.meddle = serve_tiles
    tiles = {"map_tiles_url": f"{site.origin}/{{z}}/{{x}}/{{y}}.jpg", "map_tiles_credit": MARKUP}
    (tmp_path / "none").mkdir()
    with closing(Site(tmp_path / "home", weights=tmp_path / "none", **tiles)) as own:
        own.admin.import_set(leaves.files(seeds=[0]))
        asked = own.admin.identify(leaves.photo())["id"]
        with own.local.state.write() as tx:
            answered = tx.get(Identification, asked)
            answered.result = answered.result | {"verdict": "uncertain"}
        for lat in (10, 50, 50.001):
            place = {"identification": asked, "lat": lat, "lon": 10}
            own.admin.post("observations", json=place, expect=201)
        admin = Admin(browser, own, device_scale_factor=0.25)
        with closing(admin.context):
            admin.open().go("Observations")
            admin.sees(MARKUP)
            expect(admin.page.locator(".leaflet-tile-loaded").first).to_be_attached()
            admin.page.get_by_title("2 observations, 2 unconfirmed").click()
            admin.sees("2 in view")
            expect(admin.page.get_by_role("link", name="Unconfirmed observation")).to_have_count(2)
            expect(admin.row("Unconfirmed")).to_have_count(2)

            # An uncertain answer has named none of them.
            admin.page.get_by_role("link", name="No name yet").first.click()
            admin.sees("the library was not sure")
            admin.decide("x")
            admin.sees("Coarsened. An admin marked it as sensitive")
            admin.decide("1")
            admin.sees("Confirmed as")
            admin.decide("u")
            admin.sees("It is unconfirmed again.")
            assert {each["scientific_name"] for each in own.admin.items("observations")} == {None}
    assert admin.faults == []
