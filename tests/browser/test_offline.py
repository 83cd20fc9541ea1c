import time

from playwright.sync_api import expect
from sqlalchemy import func, select
from werkzeug import Response

from leafwise_api.web import assets
from leafwise_db.schema.tables import Identification
from tests.browser.site import LAN_HOST
from tests.browser.visitors import Phone
from tests.support import leaves
from tests.support.leaves import NAMES


def identifications(site):
    with site.local.state.read() as tx:
        return tx.scalar(select(func.count()).select_from(Identification))


def is_upload(request):
    return request.method == "POST" and request.path == "/api/v1/identifications"


def installed(visit):
    phone = visit(Phone, service_workers="allow").open()
    phone.page.evaluate(
        """navigator.serviceWorker.controller ?? new Promise((resolve) =>
          navigator.serviceWorker.addEventListener("controllerchange", resolve))"""
    )
    return phone


def test_photos_taken_offline_outlast_a_restart_and_are_sent_once_by_two_tabs(visit, site):
    phone, before, uploads = installed(visit), identifications(site), []
    site.meddle = lambda request, answer: Response(status=502)
    phone.context.set_offline(True)
    for shape in ("oval", "star"):
        phone.send(leaves.photo(shape, 43))
        phone.is_at("Saved for later")
    phone.page.close()

    tabs = [phone.context.new_page() for _ in range(2)]
    for tab in tabs:
        tab.goto(f"{site.origin}/#/history")
        expect(tab.get_by_text("Waiting to be sent")).to_have_count(2)

    def count(request, answer):
        uploads.append(is_upload(request))
        return answer()

    site.meddle = count
    phone.context.set_offline(False)
    for tab in tabs:
        for shape in ("oval", "star"):
            expect(tab.get_by_role("link", name=NAMES[shape])).to_be_visible()
    assert (sum(uploads), identifications(site)) == (2, before + 2)


def test_a_photo_whose_reply_was_lost_is_sent_again_and_identified_once(visit, site):
    """Over plain http, where no lock keeps the second tab from sending it too."""
    phone, before = (
        visit(Phone, origin=f"http://{LAN_HOST}:{site.port}").open(),
        identifications(site),
    )
    statuses = []

    def lose_two_replies(request, answer):
        reply = answer()
        if not is_upload(request):
            return reply
        statuses.append(reply.status_code)
        return Response(status=504) if len(statuses) <= 2 else reply

    site.meddle = lose_two_replies
    phone.send(leaves.photo("oval", 43))
    phone.is_at("Saved for later")
    phone.context.new_page().goto(phone.origin)
    phone.leads_with(NAMES["oval"])
    assert len(statuses) >= 3
    assert (set(statuses), identifications(site)) == ({202}, before + 1)


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks_even_after_a_reload(phone, site):
    tries = []

    def refuse_once(request, answer):
        if is_upload(request):
            tries.append(time.monotonic())
            if len(tries) == 1:
                return Response('{"detail": "Too many photos wait."}', 429, {"Retry-After": "4"})
        return answer()

    site.meddle = refuse_once
    phone.send(leaves.photo("oval", 43))
    phone.sees("Too many photos wait.")
    phone.page.reload()
    phone.leads_with(NAMES["oval"])
    assert len(tries) == 2
    assert tries[1] - tries[0] > 3.9


FIRST_RELEASE = """(records) => new Promise((resolve) => {
  const request = indexedDB.open("leafwise", 1);
  request.onupgradeneeded = () => {
    const leaves = request.result.createObjectStore("leaves", { keyPath: "id" });
    for (const { photos, ...record } of records) {
      const stored = (bytes) => ({ bytes: new Uint8Array(bytes).buffer, type: "image/jpeg" });
      leaves.add({ ...record, photos: photos && photos.map(stored) });
    }
  };
  request.onsuccess = () => resolve(request.result.close());
})"""


def test_what_the_first_release_stored_is_still_sent_shown_and_deleted(visit, site):
    """One of its results is from an earlier key that is still in use."""
    phone, client = visit(Phone), "0123456789abcdef" * 2
    phone.page.goto(f"{site.origin}/healthz")
    phone.page.evaluate("id => localStorage['leafwise.client'] = JSON.stringify(id)", client)
    earlier = site.admin.new_key("app", client)
    result = earlier.identify(leaves.photo("star", 43))
    common = {"at": 1, "previews": [None], "fields": {"top_k": 5}, "hints": {}}
    waiting = {"state": "waiting", "photos": [list(leaves.photo("oval", 43))], "copies": []}
    done = {"state": "done", "photos": None, "key": earlier.key, "result": result}
    remote = {"remote": result["id"], "copies": [result["id"]]}
    records = [common | waiting | {"id": "a"}, common | done | remote | {"id": "b"}]
    phone.page.evaluate(FIRST_RELEASE, records)

    phone.open().open_plant(NAMES["star"])
    expect(phone.control("This is it")).to_be_visible()
    phone.delete()
    phone.sees("Deleted.")
    assert earlier.items("identifications") == []
    expect(phone.page.locator(".entry")).to_contain_text([NAMES["oval"]])
    phone.page.reload()
    expect(phone.page.locator(".entry")).to_have_count(1)
    assert "leafwise" not in [each["name"] for each in phone.page.evaluate("indexedDB.databases()")]


def test_an_installed_app_picks_up_an_upgrade_and_drops_the_old_files(visit, monkeypatch):
    phone = installed(visit)
    monkeypatch.setattr(assets, "version", lambda: "upgraded")
    phone.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    phone.sees("Leafwise has been updated.")
    with phone.page.expect_response("**/assets/upgraded/app/main.js") as script:
        phone.press("Reload")
    assert script.value.from_service_worker
    assert [name.split()[-1] for name in phone.page.evaluate("caches.keys()")] == ["upgraded"]
