"""What waiting pollers cost an upload, and what a long history costs a poll."""

from contextlib import ExitStack, closing
from statistics import median

import psycopg

from benchmarks.service.rig import App, timed
from tests.support.raw_http import RawRequest
from tests.support.servers import eventually
from tests.support.stack import Stack, metric

POLLERS = 200
ROUNDS = 3
# Two installs that are alike differ by a few per cent in this measurement.
NO_SLOWER = 1.05

_HISTORY = """
SET session_replication_role = replica;  -- no foreign key checks, which would take minutes
SET work_mem = '256MB';
INSERT INTO jobs (id, kind, queue, state, region_id, payload, step, done, total, attempts, sender,
                  run_after, created_at, finished_at)
SELECT md5(n::text), 'identify', 'photos', 'done', 1, '{}', 0, 0, 0, 1, md5((n / 100)::text),
       at, at, at
FROM generate_series(1, 1000000) n, LATERAL (SELECT now() - n * interval '1 s' AS at) moment
ORDER BY 1;
INSERT INTO identifications (id, top_k, lang, result, expired, created_at)
SELECT id, 5, 'en', '{"results": []}', false, created_at FROM jobs
WHERE kind = 'identify' AND request_id IS NULL ORDER BY id;
INSERT INTO identification_photos (identification_id, position, width, height)
SELECT id, 0, 800, 600 FROM jobs WHERE kind = 'identify' AND request_id IS NULL ORDER BY id;
"""


def waiting_pollers(rig):
    """With no worker, each poller waits for a queued photo of its own."""
    rig.run_workers(0)
    sent = []

    def upload(photo):
        sent.append(rig.send(photo))

    def waiting():
        return metric(rig.monitor, "leafwise_waiting_pollers")

    alone, crowded = [], []
    for _ in range(ROUNDS):
        for _ in range(POLLERS):
            upload(rig.photos[0])
        alone += [timed(upload, photo) for photo in rig.photos]
        with ExitStack() as exits:
            for location in sent[:POLLERS]:
                exits.enter_context(closing(RawRequest(rig.client, "GET", f"{location}?wait=25")))
            eventually(lambda: waiting() == POLLERS)
            crowded += [timed(upload, photo) for photo in rig.photos]
            assert waiting() == POLLERS
            while sent:
                rig.app.call("DELETE", sent.pop())
            eventually(lambda: waiting() == 0)
    note = f"{median(crowded) * 1000:.1f} against {median(alone) * 1000:.1f} ms"
    what = f"Accepting an upload with {POLLERS} pollers waiting / none"
    rig.report(what, median(crowded) / median(alone), note, most=2)


def million_jobs(rig):
    """Polls go in turn to two copies of the install, of which one has the history."""
    rig.warm_workers(1)
    done = [rig.send(photo) for photo in rig.photos[:10]]
    rig.wait_until_drained()
    rig.run_workers(0)
    queued = [rig.send(photo) for photo in rig.photos[:10]]
    rig.stack.run("backup", rig.folder / "backup.tar")
    with ExitStack() as exits:
        clients = []
        for name in ("short", "long"):
            own = {"home": rig.folder / name / "home", "database_url": rig.postgres.new_database()}
            copy = Stack(rig.folder / name, **rig.stack.settings | own)
            exits.callback(copy.close)
            copy.run("restore", rig.folder / "backup.tar")
            copy.api()
            clients.append(App(copy.port, rig.client.headers))
        with psycopg.connect(own["database_url"], autocommit=True) as connection:
            for statement in (_HISTORY, "VACUUM ANALYZE", "CHECKPOINT"):
                connection.execute(statement)
        for what, locations in (("result", done), ("queued photo", queued)):
            times = [[timed(c.call, "GET", at) for c in clients] for at in locations * 40]
            short, long = (median(each) for each in zip(*times, strict=True))
            note = f"{long * 1000:.2f} against {short * 1000:.2f} ms"
            what = f"Polling a {what} with a million more jobs / without"
            rig.report(what, long / short, note, most=NO_SLOWER)
    for location in queued:
        rig.app.call("DELETE", location)
