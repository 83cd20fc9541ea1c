"""A service that a browser can reach: the in-process one, with a socket and a worker thread."""

import csv
import io
import json
import logging
import threading
from contextlib import contextmanager

from werkzeug.serving import make_server
from werkzeug.wrappers import Request

from leafwise.settings import Settings
from tests.browser.texts import PSEUDO
from tests.support import leaves, world
from tests.support.client import Client
from tests.support.local import Local

# The browser is told that this is 127.0.0.1. It treats it as any plain http host on a LAN.
LAN_HOST = "leafwise.test"

MARKUP = "<img src=x onerror=alert(1)><b>&amp;'"
AREA = {"type": "Polygon", "coordinates": [[[9, 47], [14, 47], [14, 51], [9, 51], [9, 47]]]}
TOWN = world.square(8.9, 53.0, 0.2)


class Site:
    """`meddle(request, answer)` may stand in for the network: it returns the reply to send."""

    def __init__(self, home, **settings):
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        settings = {"starter": False, "refit_delay_seconds": 3600} | settings
        self.local = Local(Settings(home=home, **settings))
        self.meddle = None
        self._wake, self._open = threading.Event(), True
        self._server = make_server("127.0.0.1", 0, Request.application(self._serve), threaded=True)
        self.port = self._server.server_port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.admin = Client(self.origin, self.local.admin.key)
        self._threads = [
            threading.Thread(target=t) for t in (self._server.serve_forever, self._work)
        ]
        for thread in self._threads:
            thread.start()

    def _serve(self, request):
        def answer():
            reply = self.local.app.response_class.from_app(self.local.app, request.environ, True)
            if request.method != "GET":
                self._wake.set()
            return reply

        return self.meddle(request, answer) if self.meddle else answer()

    def _work(self):
        while self._open:
            self._wake.wait(5)
            self._wake.clear()
            self.local.work()

    def close(self):
        self._open = False
        self._wake.set()
        self._server.shutdown()
        for thread in self._threads:
            thread.join()
        self._server.server_close()
        self.local.close()


def stock(site):
    """Three drawn species; a fourth, a leaf set and a region whose every text is markup."""
    drawn = leaves.files(("oval", "palmate", "star"))
    site.admin.import_set(drawn, credit="Drawn by Leafwise", licence="CC0")
    site.admin.create_region("bavaria", name="Bavaria", area=AREA)
    site.admin.create_region("markup", name=MARKUP)
    marked = {f"{MARKUP}/{seed}{MARKUP}.jpg": leaves.photo("fan", seed) for seed in range(3)}
    site.admin.import_set(marked, MARKUP, credit=MARKUP, licence=MARKUP)
    names = {"family": MARKUP, "common_names": {"en": [MARKUP], PSEUDO: [MARKUP]}}
    site.admin.request("PATCH", f"species/{species_id(site, MARKUP)}", 200, json=names)


@contextmanager
def town(site, rows=()):
    """A region for a register, which goes with all its trees and visits. Apps see the `rows`."""
    site.admin.create_region("town", name="Town", area=TOWN)
    if rows:
        table = io.StringIO()
        writer = csv.DictWriter(table, rows[0])
        writer.writeheader()
        writer.writerows(rows)
        file = {"register": ("trees.csv", table.getvalue())}
        site.admin.post("trees/imports", files=file, data={"region": "town"}, expect=200)
        site.admin.request("PUT", "registers/town", 200, json={"shown_to_apps": True})
    try:
        yield
    finally:
        for path in ("observations", "trees"):
            for each in site.admin.items(path, region="town"):
                site.admin.delete(f"{path}/{each['id']}")
        site.admin.delete("regions/town")


def hold_reply(site, method):
    """Makes the line slow. Returns the events: that a request was served, and to let it reply."""
    served, release = threading.Event(), threading.Event()

    def slow(request, answer):
        reply = answer()
        if request.method == method:
            served.set()
            release.wait(60)
        return reply

    site.meddle = slow
    return served, release


def answering(changes):
    """Stands in for the network, and changes each finished identification by `changes(result)`."""

    def meddle(request, answer):
        reply = answer()
        if reply.is_json and reply.json.get("verdict"):
            reply.data = json.dumps(reply.json | changes(reply.json))
        return reply

    return meddle


def species_id(site, name):
    return next(s["id"] for s in site.admin.items("species") if s["scientific_name"] == name)
