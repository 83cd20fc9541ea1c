"""Recording trees in the app."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from leafwise_api.web import assets
from tests.browser.photos import drawn, exif_of
from tests.browser.visitors import Phone
from tests.support import leaves
from tests.support.leaves import NAMES
from tests.support.photos import saved

AT_THE_TREE = {"latitude": 49.794412, "longitude": 9.929387, "accuracy": 7}
AT_HOME = {"latitude": 50.1, "longitude": 10.2, "accuracy": 30}
FORMATS = ("HEIF", "AVIF", "PNG", "WEBP")


def place(observation):
    return [observation[name] for name in ("lat", "lon", "accuracy_m")]


def test_a_record_has_the_place_and_time_of_its_photo_and_is_changed_and_withdrawn(visit, site):
    phone = visit(Phone, geolocation=AT_THE_TREE, permissions=["geolocation"]).open()
    phone.context.set_offline(True)
    phone.take(leaves.photo("oval", 43))
    phone.page.get_by_role("button", name="Identify").tap()
    phone.is_at("Saved for later")
    phone.context.set_geolocation(AT_HOME)
    phone.record("Let Leafwise name it", "camera")
    exif = exif_of(48.137154, 11.576124, "2025:05:17 09:30:12", "+02:00", 4.5)
    phone.send_offline(saved(drawn("star", 43), "JPEG", exif=exif))
    phone.record("Let Leafwise name it", "galery")
    phone.send_offline(leaves.photo("palmate", 43))
    phone.record("Let Leafwise name it", "regretted", here=True)
    expect(phone.page.get_by_text("Waiting to be sent")).to_have_count(3)
    phone.page.get_by_role("link", name="regretted").tap()
    phone.press("Withdraw")
    phone.confirm("Withdraw")
    expect(phone.page.get_by_text("Waiting to be sent")).to_have_count(2)

    # A record whose reply is lost is made once, and a change to it is not lost.
    sent = []

    def lose_replies(request, answer):
        reply = answer()
        if (request.method, request.path) != ("POST", "/api/v1/observations"):
            return reply
        sent.append(reply.json["tree_id"])
        return Response(status=500)

    site.meddle = lose_replies
    with phone.page.expect_response(
        lambda reply: reply.status == 500 and "galery" in reply.request.post_data
    ):
        phone.context.set_offline(False)
    phone.page.get_by_role("link", name="galery").tap()
    phone.field("Tree id").fill("gallery")
    phone.press("Save")
    phone.is_at("Your trees")
    with phone.page.expect_response("**/observations?*"):
        phone.page.reload()
    expect(phone.page.get_by_text("Waiting to be sent")).to_have_count(2)
    expect(phone.page.locator(".entry")).to_have_count(2)
    site.meddle = None
    phone.page.reload()
    expect(phone.page.locator(".badge", has_text="Recorded")).to_have_count(2)
    assert set(sent) == {"camera", "galery"}

    listed = phone.api.items("observations")
    camera, gallery = sorted(listed, key=lambda each: each["tree_id"])
    verdict = phone.api.get(f"identifications/{camera['identification']}").json()["verdict"]
    assert camera["given_name"] == (NAMES["oval"] if verdict == "confident" else None)
    assert place(camera) == list(AT_THE_TREE.values())
    assert datetime.now(UTC) - datetime.fromisoformat(camera["observed_at"]) < timedelta(minutes=9)
    assert place(gallery) == pytest.approx([48.137154, 11.576124, 4.5], abs=1e-6)
    assert datetime.fromisoformat(gallery["observed_at"]) == datetime(
        2025, 5, 17, 7, 30, 12, 0, UTC
    )
    assert gallery["tree_id"] == "gallery"

    phone.page.get_by_role("link", name="camera").tap()
    phone.field("Another species").check()
    phone.field("Its name").fill(NAMES["palmate"])
    phone.field("Notes").fill("Hollow trunk")
    phone.press("Save")
    phone.sees("The record has been changed.")
    changed = phone.api.get(f"observations/{camera['id']}").json()
    assert (changed["scientific_name"], changed["notes"]) == (NAMES["palmate"], "Hollow trunk")
    assert (place(changed), changed["observed_at"]) == (place(camera), camera["observed_at"])
    for name in ("camera", "gallery"):
        phone.page.get_by_role("link", name=name).tap()
        phone.press("Withdraw")
        phone.confirm("Withdraw")
    phone.sees("No trees recorded yet")
    assert phone.api.items("observations") == []


def test_the_place_and_time_are_read_from_each_format_and_never_guessed(phone):
    def read(content):
        script = """async ([module, bytes]) =>
          (await import(module)).readExif(new Uint8Array(bytes).buffer)"""
        return phone.page.evaluate(
            script, [f"/{assets.root()}/app/identify/exif.js", list(content)]
        )

    image, when = drawn("oval", 1, 64), "2024:02:29 23:59:58"
    south_west = exif_of(-34.6037, -58.3816, when)
    known = {"at": "2024-02-29T23:59:58", "lat": -34.6037, "lon": -58.3816, "accuracy_m": None}
    for kind, endian in [("JPEG", ">"), ("JPEG", "<"), *((k, ">") for k in FORMATS)]:
        south_west.endian = endian
        assert read(saved(image, kind, exif=south_west.tobytes())) == pytest.approx(known), kind
    assert read(saved(image, "JPEG", exif=exif_of(0, 0, "0000:00:00 00:00:00"))) == {}
    assert read(saved(image, "JPEG", exif=south_west)[:60]) == read(saved(image, "JPEG")) == {}
