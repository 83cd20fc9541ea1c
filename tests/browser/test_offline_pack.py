"""Answering on the phone from a pack, with real photos."""

import io
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect
from werkzeug import Response

from tests.browser.site import Site
from tests.browser.visitors import Admin, Phone, upload
from tests.support import packs
from tests.support.photos import saved
from tests.support.servers import eventually

SPECIES = ("Acer palmatum", "Ginkgo biloba", "Quercus robur")
_RECORDS = """async () => {
  const main = document.querySelector("script[type=module]").src;
  return (await import(new URL("sync/plants.js", main))).all();
}"""


@pytest.fixture
def site(tmp_path, weights):
    with closing(Site(tmp_path / "site", onnxruntime_web=packs.runtime_tarball())) as own:
        yield own


def photos(data, species):
    return sorted(next((data / "wild-trees").glob(species.replace(" ", "?"))).iterdir())


def library(data, *species):
    return {f"{s}/{path.name}": path.read_bytes() for s in species for path in photos(data, s)[:3]}


def lossless(path):
    """So that Python and the browser see the same pixels."""
    stream = io.BytesIO()
    Image.open(path).convert("RGB").save(stream, "PNG")
    return stream.getvalue()


def cutting(sha256):
    def meddle(request, answer):
        reply = answer()
        if not request.path.endswith(sha256):
            return reply
        content = reply.get_data()
        half = iter([content[: len(content) // 2]])
        return Response(half, reply.status_code, {"Content-Length": len(content)})

    return meddle


def checksum(site, name):
    listed = site.admin.get("packs/global").json()["files"]
    return next(each["sha256"] for each in listed if each["name"] == name)


def test_a_pack_answers_offline_as_python_does_and_outlasts_a_cut_download(
    visit, site, data, tmp_path
):
    site.admin.import_set(library(data, *SPECIES[:2]), credit="A photographer", licence="CC BY")
    admin = visit(Admin).open()
    admin.go("Offline packs")
    admin.press("Turn on")
    admin.confirm("Turn on")
    expect(admin.row("Global library").get_by_text("On", exact=True)).to_be_visible()
    packs.download(site.admin, tmp_path / "pack")
    place = {"geolocation": {"latitude": 49.8, "longitude": 10}, "permissions": ["geolocation"]}
    phone, fetched = visit(Phone, service_workers="allow", **place).open(), []
    phone.page.wait_for_function("() => navigator.serviceWorker.controller")

    def noting(request, answer):
        if "/files/" in request.path:
            fetched.append((request.path.rpartition("/")[2], request.range is not None))
        return answer()

    phone.go("Settings")
    phone.sees("a download of 2")
    site.meddle = cutting(network := checksum(site, "network.bin"))
    phone.press("Use offline")
    phone.sees("Leafwise cannot be reached")
    site.meddle = noting
    phone.press("Use offline")
    phone.control("Remove").wait_for()
    assert fetched[0] == (network, True)  # it went on from where it was cut

    site.admin.import_set(library(data, SPECIES[2]), "more")
    packs.turn_on(site.admin)
    site.meddle = cutting(checksum(site, "library.bin"))
    phone.page.reload()
    phone.press("Update")
    phone.sees("Leafwise cannot be reached")

    site.meddle = lambda request, answer: Response(status=502)
    phone.context.set_offline(True)
    phone.page.close()
    phone.page = phone.context.new_page()
    phone.page.goto(site.origin)
    photo = lossless(photos(data, SPECIES[1])[5])
    phone.send(upload(photo, "tree.png", "image/png"))
    phone.sees("Answered on this phone")
    phone.leads_with(SPECIES[1])
    phone.sees("A photographer")
    phone.sees_picture(SPECIES[1])
    [record] = phone.page.evaluate(_RECORDS)
    found = {r["species"]["scientific_name"]: r["score"] for r in record["offline"]["results"]}
    # Relative, so that the least likely species counts as much as the best.
    expected = packs.NativeApp(tmp_path / "pack").ask(photo)[0]
    assert found == pytest.approx(expected, rel=0.4, abs=0)
    assert found == pytest.approx(expected, abs=0.03)
    phone.record(SPECIES[1], "no. 7", here=True)
    phone.open_plant(SPECIES[1])
    phone.sees("Answered on this phone")

    fetched.clear()
    site.meddle = noting
    phone.context.set_offline(False)
    expect(phone.page.get_by_text("Answered on this phone")).to_have_count(0)
    phone.leads_with(SPECIES[1])
    [tree] = eventually(lambda: phone.api.items("observations"), 60, "the record")
    assert (tree["tree_id"], tree["species"]["scientific_name"]) == ("no. 7", SPECIES[1])
    phone.go("Settings")
    phone.sees("3 species")  # it has brought itself up to date
    assert fetched
    assert network not in dict(fetched)
    phone.press("Remove")
    phone.sees("a download of 2")


def test_with_no_region_chosen_the_pack_of_the_default_region_answers(visit, site, data):
    for slug, species in (("alps", SPECIES[:2]), ("coast", SPECIES[1:])):
        site.admin.create_region(slug, name=slug.title())
        site.admin.import_set(library(data, *species), slug, region=slug)
        packs.turn_on(site.admin, slug)
    phone = visit(Phone).open()
    site.admin.request("PUT", "default-region", 200, json={"region": "coast"})
    phone.go("Settings")
    for name in ("Alps", "Coast"):
        pack = phone.page.get_by_role("group", name=name)
        pack.get_by_role("button", name="Use offline").tap()
        expect(pack).to_contain_text("On this phone")

    site.meddle = lambda request, answer: (
        Response(status=502) if "/api/" in request.path else answer()
    )
    phone.send(photos(data, SPECIES[1])[5].read_bytes())
    phone.sees("Answered on this phone")
    expect(phone.page.get_by_title("The region that answered")).to_have_text("Coast")
    phone.send(saved(Image.effect_noise((640, 480), 3).convert("RGB"), "JPEG"))
    phone.is_at("This does not look like a plant")
    expect(phone.page.locator("main .latin, a[href*=record]")).to_have_count(0)
