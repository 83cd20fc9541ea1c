"""The app in WebKit, which every browser on an iPhone is made of.

Playwright drives only its own build of WebKit, so this speaks WebDriver to WebKitGTK.
"""

import os
import signal
import subprocess

import pytest
import requests
from PIL import ExifTags

from tests.browser.photos import drawn, exif_of
from tests.support import needs
from tests.support.leaves import NAMES
from tests.support.photos import saved
from tests.support.servers import eventually, free_port


class WebKit:
    def __init__(self, origin):
        self._http, self._url = requests.Session(), origin
        self._http.trust_env = False
        eventually(self._is_up, what="WebKit's driver")
        self._url += f"/session/{self.post('session', capabilities={})['sessionId']}"

    def _is_up(self):
        try:
            return self._http.get(f"{self._url}/status", timeout=60).ok
        except requests.ConnectionError:
            return False

    def post(self, path, **body):
        reply = self._http.post(f"{self._url}/{path}", json=body, timeout=120)
        assert reply.ok, reply.text
        return reply.json()["value"]

    def run(self, script, *arguments):
        return self.post("execute/sync", script=script, args=arguments)

    def sees(self, text):
        eventually(lambda: text in self.run("return document.body.innerText"), what=text)

    def press(self, text):
        """The last control that begins so, which is a dialog's if one is open."""
        script = """const found = [...document.querySelectorAll("a, button, label")].findLast(
              (it) => it.textContent.startsWith(arguments[0]) && it.offsetParent);
            found?.click();
            return Boolean(found)"""
        eventually(lambda: self.run(script, text), what=text)


@pytest.fixture
def webkit(tmp_path):
    port = free_port()
    command = [needs.program("xvfb-run"), "-a", needs.program("WebKitWebDriver"), f"--port={port}"]
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "TMPDIR"), str(tmp_path))
    without_gpu = {"WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    with subprocess.Popen(
        command, env=os.environ | folders | without_gpu, start_new_session=True
    ) as driver:
        try:
            yield WebKit(f"http://127.0.0.1:{port}")
        finally:
            os.killpg(driver.pid, signal.SIGTERM)


def test_from_the_link_to_an_answer_a_record_and_an_erasure(webkit, site):
    exif = exif_of(49.8, 9.9, "2025:05:17 09:30:12")
    exif[ExifTags.Base.Orientation] = 6
    photo = saved(drawn("star", 43).resize((400, 320)), "JPEG", exif=exif)
    key = site.admin.new_key("app").key

    webkit.post("url", url=f"{site.origin}/#key={key}")
    webkit.sees("Which plant is this?")
    webkit.run(
        """const [picker, chosen] = [document.querySelector("[multiple]"), new DataTransfer()];
        chosen.items.add(new File([new Uint8Array(arguments[0])], "a.jpg", { type: "image/jpeg" }));
        picker.files = chosen.files;
        picker.dispatchEvent(new Event("change"));""",
        list(photo),
    )
    webkit.sees("1 of 5")
    webkit.press("Identify")
    webkit.sees("Likeliest species")
    for control in ("Record this tree", NAMES["star"], "Share this record", "Record"):
        webkit.press(control)
    webkit.sees("Your trees")

    person = site.admin.with_key(
        key, webkit.run("return JSON.parse(localStorage['leafwise.client'])")
    )
    [tree] = eventually(lambda: person.items("observations"))
    assert (tree["scientific_name"], tree["lat"]) == (NAMES["star"], pytest.approx(49.8))
    [sent] = person.items("identifications")[0]["photos"]
    assert (sent["width"], sent["height"]) == (320, 400), "it was turned upright"

    webkit.post("refresh")
    webkit.press("History")
    webkit.sees("Your record")
    for control in ("Settings", "Erase everything", "Erase"):
        webkit.press(control)
    webkit.sees("All your data has been erased.")
    assert person.items("identifications") == []
