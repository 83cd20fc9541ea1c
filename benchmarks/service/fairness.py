"""A polite client's wait under each greedy load, against its wait on an idle service.

LEAFWISE_TEST_DATA=... python -m benchmarks.service.fairness [--photos N] [LOAD...]

There is one worker with one process. The polite client sends one photo at a time, with the same
key as the greedy ones. Its idle wait is measured anew before each load.
"""

import argparse
import itertools
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np

from benchmarks.service.rig import App, Rig, timed
from leafwise_api.http.long_polling import MAX_WAITING
from tests.support import raw_http
from tests.support.servers import eventually
from tests.support.stack import metric

MOST = 3
SPECIES = 20_000
# So that its photos meet a load at every point of its cycle.
LONGEST_PAUSE = 0.5


@contextmanager
def repeating(*actions):
    """Each action again and again in a thread of its own. Its failure ends the benchmark."""
    stopped = threading.Event()

    def repeat(action):
        while not stopped.is_set():
            action()

    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            stopped.set()
            for each in running:
                each.result()


def _greedy(rig, name, address=None):
    client = rig.client.with_key(rig.client.key, name)
    if address:
        client.headers["X-Forwarded-For"] = address
    return client


@contextmanager
def _flooding(rig, clients, photos_waiting):
    """The clients keep so many photos waiting, in requests of five. They delete what is left."""
    sent, turns = [], itertools.cycle(clients)

    def top_up():
        """False if there is nothing to do."""
        [(waiting,)] = rig.query("SELECT 5 * count(*) FROM jobs WHERE state = 'queued'")
        if waiting < photos_waiting:
            client = next(turns)
            reply = client.send("identifications", *rig.photos[:5], expect=None)
            if reply.status_code == 202:
                sent.append((client, reply.headers["Location"]))
                return True
            assert reply.json()["code"] == "queue_full", reply.text
        return False

    while top_up():
        pass
    with repeating(lambda: top_up() or time.sleep(0.5)):
        yield
    for client, location in reversed(sent):
        client.delete(location)


def five_photos(rig):
    """30 five-photo requests from one client"""
    return _flooding(rig, [_greedy(rig, "greedy")], 150)


def full_queue(rig):
    """a queue filled by ten clients at an address"""
    return _flooding(rig, [_greedy(rig, f"id {n}", "192.0.2.1") for n in range(10)], np.inf)


@contextmanager
def long_polls(rig):
    """one client holding every long poll"""
    client = _greedy(rig, "greedy")
    # A job of the client's own that stays queued.
    own = client.identify(rig.photos[0])["id"]
    rig.query(
        "UPDATE jobs SET state = 'queued', run_after = now() + interval '1 day' "
        f"WHERE id = '{own}' RETURNING id"
    )

    opening = threading.Lock()

    def poll():
        with opening:  # connections that are opened together and say nothing yet are cut off
            request = raw_http.RawRequest(client, "GET", f"{raw_http.UPLOAD}/{own}?wait=25")
        with closing(request):
            request.reply()

    with repeating(*[poll] * MAX_WAITING):
        eventually(lambda: metric(rig.monitor, "leafwise_waiting_pollers") >= MAX_WAITING)
        yield
    client.delete(f"identifications/{own}")


def refit(rig):
    """one refit after another"""
    admin = rig.stack.client()
    return repeating(lambda: admin.follow(admin.post("reindex", json={})))


def _patient_admin(rig):
    return App(rig.stack.port, rig.stack.client().headers)


def _apply_checklist(admin, edition):
    """Each edition gives every species another common name."""
    words = ("".join(letters) for letters in itertools.product("aeioulmnrst", repeat=5))
    rows = (f"Quercus l{word},{word} {edition}" for word in itertools.islice(words, SPECIES))
    table = "\n".join(["scientific_name,common_name", *rows])
    part = raw_http.PART.replace(b"photo", b"checklist").replace(b"a.jpg", b"list.csv")
    admin.call(
        "POST", "/api/v1/checklists", part + table.encode() + raw_http.END, raw_http.MULTIPART
    )


@contextmanager
def checklist(rig):
    """20,000-row checklists, and contributions"""
    admin, editions, photos = _patient_admin(rig), itertools.count(), itertools.cycle(rig.photos)
    contributor = _greedy(rig, "contributor")
    with repeating(
        lambda: _apply_checklist(admin, next(editions)),
        lambda: (contributor.contribute(next(photos), "Acer rubrum"), time.sleep(2)),
    ):
        yield


def species_lists(rig):
    """twelve lists of 20,000 species at once"""
    _apply_checklist(_patient_admin(rig), "listed")
    client = _greedy(rig, "greedy")
    assert len(client.get("/v2/species").json()) >= SPECIES
    return repeating(*[lambda: client.get("/v2/species")] * 12)


LOADS = {
    load.__name__: load
    for load in (five_photos, full_queue, long_polls, refit, checklist, species_lists)
}


def _wait(rig, count):
    """The 95th percentile, in seconds."""
    pauses, waits = random.Random(0), []
    for photo in itertools.islice(itertools.cycle(rig.photos), count):
        time.sleep(pauses.uniform(0, LONGEST_PAUSE))
        waits.append(timed(rig.identify, photo))
    return np.percentile(waits, 95)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", type=int, default=80, help="for each wait")
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=", ".join(LOADS))
    options = parser.parse_args()
    if unknown := set(options.loads) - set(LOADS):
        parser.error(f"There is no load {unknown.pop()}.")
    with tempfile.TemporaryDirectory() as folder, closing(Rig(folder)) as rig:
        rig.warm_workers(1)
        print("A polite client's 95th-percentile wait / its wait when idle, under:")
        for load in map(LOADS.get, options.loads or LOADS):
            idle = _wait(rig, options.photos)
            with load(rig):
                loaded = _wait(rig, options.photos)
            rig.wait_until_drained()
            note = f"{loaded * 1000:.0f} against {idle * 1000:.0f} ms"
            rig.report(load.__doc__, loaded / idle, note, most=MOST)
    return 1 if rig.missed else 0


if __name__ == "__main__":
    sys.exit(main())
