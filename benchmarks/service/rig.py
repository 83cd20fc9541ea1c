"""The stack that all parts share, and the report."""

import http.client
import json
import os
import threading
import time
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

import psycopg

from benchmarks.described_sets import phone_photos
from tests.support import raw_http
from tests.support.servers import Postgres, Redis, eventually
from tests.support.stack import Stack


def timed(function, *args):
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def photos(data_set, count):
    files = sorted(Path(os.environ["LEAFWISE_TEST_DATA"], data_set).glob("*/*.jpg"))
    return [file.read_bytes() for file in files[:: len(files) // count][:count]]


class App(threading.local):
    """A lean client with a kept connection for each thread: it shares the service's cores."""

    def __init__(self, port, headers):
        self._connection, self._headers = http.client.HTTPConnection("127.0.0.1", port), headers
        self._used_at = 0

    def call(self, method, path, body=None, headers=None):
        if time.monotonic() - self._used_at > 10:
            self._connection.close()  # before the server does
        self._connection.request(method, path, body, self._headers | (headers or {}))
        reply = self._connection.getresponse()
        document, self._used_at = json.loads(reply.read() or "null"), time.monotonic()
        assert reply.status < 300, document
        return document, reply.headers


class Rig:
    def __init__(self, folder, model="dinov2-small"):
        """That model is the quickest, so that the service's own cost shows most."""
        self.folder, self.missed, self.workers = Path(folder), False, []
        self.photos = photos("leafsnap-field-800", 40)
        with ExitStack() as exits:
            self.postgres = exits.enter_context(closing(Postgres(durable=True)))
            self.stack = Stack(
                folder,
                database_url=self.postgres.new_database(),
                broker_url=exits.enter_context(closing(Redis())).url,
                model=model,
                # Still counted, but out of reach.
                key_rate_limit="1000000/minute",
                client_rate_limit="1000000/minute",
                trusted_proxies=1,  # so that a client can play another address
            )
            exits.callback(self.stack.close)
            self.stack.run("import", Path(os.environ["LEAFWISE_TEST_DATA"], "leafsnap-regional"))
            self.api = self.stack.api()
            app = self.stack.client("app")
            self.client = app.with_key(app.key, "benchmark")
            self.monitor = self.stack.client("monitor")
            self.app = App(self.stack.port, self.client.headers)
            self.close = exits.pop_all().close

    @cached_property
    def phone_photos(self):
        """At 12 MP, outdoors and on paper in turn."""
        sets = (phone_photos(self.folder, name, 10) for name in ("on-tree", "leafsnap-field-800"))
        read = [[path.read_bytes() for path in each] for each in sets]
        return [photo for pair in zip(*read, strict=True) for photo in pair]

    def query(self, sql):
        with psycopg.connect(self.stack.settings["database_url"], autocommit=True) as connection:
            return connection.execute(sql).fetchall()

    def run_workers(self, count):
        while len(self.workers) > count:
            self.workers[-1].terminate()
            self.workers.pop().wait()
        self.workers += [self.stack.worker() for _ in range(count - len(self.workers))]

    def warm_workers(self, count):
        self.run_workers(0)
        self.run_workers(count)

        def each_has_answered():
            for reply in [self.send(photo) for photo in self.photos[:4]]:
                self.result(reply)
            return all("Ran identify" in worker.log.read_text() for worker in self.workers)

        eventually(each_has_answered, 300)

    def send(self, photo):
        """Returns where to poll."""
        body = raw_http.PART + photo + raw_http.END
        return self.app.call("POST", raw_http.UPLOAD, body, raw_http.MULTIPART)[1]["Location"]

    def result(self, location):
        while "Retry-After" in (polled := self.app.call("GET", f"{location}?wait=25"))[1]:
            time.sleep(0.1)
        result = polled[0]
        assert result["status"] == "done" and not result["outline_only"], result
        return result

    def identify(self, photo):
        return self.result(self.send(photo))

    def wait_until_drained(self):
        with psycopg.connect(self.stack.settings["database_url"], autocommit=True) as connection:
            unfinished = "SELECT 1 FROM jobs WHERE state IN ('queued', 'running') LIMIT 1"
            eventually(lambda: time.sleep(0.5) or not connection.execute(unfinished).rowcount, 1800)

    def report(self, what, value, note="", *, least=None, most=None):
        met = (least is None or value >= least) and (most is None or value <= most)
        self.missed |= not met
        target = f">= {least}" if least else f"<= {most}" if most else ""
        verdict = "" if not target else "met" if met else "MISSED"
        print(f"{what:58}{value:8.2f}  {target:8}{verdict:7}{note}", flush=True)
