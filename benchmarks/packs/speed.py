"""The time of an answer in Chromium on one thread, beside the server's on one thread."""

import base64
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.described_sets import data_folder
from benchmarks.recognition.sets import WILD
from leafwise.imaging import read_photo
from leafwise.models.describer import load_describer
from leafwise.recogniser import Recogniser
from leafwise_db.schema.tables import GLOBAL
from tests.browser.site import Site
from tests.browser.visitors import Phone
from tests.support import packs
from tests.support.browser import chromium

PHOTOS = 5
_ASK = """async (text) => {
  const main = document.querySelector("script[type=module]").src;
  const { answerOffline } = await import(new URL("offline/answers.js", main));
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0)).buffer;
  return (await answerOffline([{ bytes, type: "image/jpeg" }])).verdict;
}"""


def _browser_seconds():
    """Of CPU, in all of its processes."""
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))


def _timed(clock, work, *arguments):
    start = clock()
    work(*arguments)
    return clock() - start


def speed():
    """From a JPEG to an answer, in CPU seconds; each photo is timed on both sides in turn."""
    data = data_folder()
    library = {
        f"{p.parent.name}/{p.name}": p.read_bytes() for p in sorted(data.glob(f"{WILD}/*/*"))
    }
    library = dict(list(library.items())[::36])
    with (
        TemporaryDirectory() as home,
        closing(Site(Path(home), onnxruntime_web=packs.runtime_tarball())) as site,
        chromium() as browser,
    ):
        site.admin.import_set(library)
        packs.turn_on(site.admin)
        context = site.local.context
        searcher = context.searchers.get(GLOBAL)
        uncached = load_describer(searcher.model, context.state.settings)
        server = Recogniser(uncached, searcher.index, {})
        phone = Phone(browser, site).open()
        phone.go("Settings")
        phone.press("Use offline")
        phone.control("Remove").wait_for()

        def on_server(photo):
            server.answer([server.look(read_photo(photo)).description], 5)

        def on_phone(photo):
            phone.page.evaluate(_ASK, base64.b64encode(photo).decode())

        first = next(iter(library.values()))
        print(f"  first answer, with loading: {_timed(_browser_seconds, on_phone, first):.1f} s")
        on_phone(first), on_server(first)
        for name in (WILD, "leafsnap-field-800"):
            paths = sorted(data.glob(f"{name}/*/*"))
            photos = [path.read_bytes() for path in paths[1 :: len(paths) // PHOTOS][:PHOTOS]]
            times = [
                (
                    _timed(_browser_seconds, on_phone, each),
                    _timed(time.thread_time, on_server, each),
                )
                for each in photos
            ]
            here, there = np.mean(times, axis=0)
            print(f"  {name}: Chromium {here:.2f} s, server {there:.2f} s, {here / there:.1f}×")
