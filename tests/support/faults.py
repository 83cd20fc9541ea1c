"""The fault run: a steady stream of photos through a real stack, and each fault in turn.

The tests run it with a short lease; `benchmarks.faults` runs it at length with the default one.
"""

import itertools
import operator
import os
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import psycopg
import requests

from leafwise.imaging.drawing import SHAPES
from tests.support import leaves
from tests.support.client import names
from tests.support.rigged import POISON, Trap
from tests.support.servers import Postgres, Redis, eventually
from tests.support.stack import Stack, log_lines, metric

PATIENCE = 240
_LEAVES = [(shape, seed) for seed in (10, 11) for shape in SHAPES[:3]]

# The database itself notes every write that ends a job or touches one that has ended.
_WITNESS = """
CREATE TABLE endings (job text);
CREATE FUNCTION note_ending() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO endings VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER witness AFTER UPDATE ON jobs FOR EACH ROW
    WHEN (NEW.state IN ('done', 'failed') OR OLD.state IN ('done', 'failed'))
    EXECUTE FUNCTION note_ending();
"""

FAULTS = []


def fault(function):
    FAULTS.append(function.__name__)
    return function


class FaultRun:
    def __init__(self, folder, photos_a_second, outage_seconds, **settings):
        self._outage = outage_seconds
        self._accepted = {}  # id: the leaf, or None for the poisoned photo
        self._refusals = Counter()
        self._numbers = itertools.count()
        self._stopped = threading.Event()
        with ExitStack() as exits:
            self._postgres = exits.enter_context(closing(Postgres(durable=True)))
            self._redis = exits.enter_context(closing(Redis()))
            self._database = self._postgres.new_database()
            self._store = Path(folder, "store")
            settings |= {
                "database_url": self._database,
                "broker_url": self._redis.url,
                "storage_url": self._store,
                "weights": folder,
                "starter": False,
                "refit_delay_seconds": 0.5,
            }
            self._stack = exits.enter_context(closing(Stack(folder, **settings)))
            self._start()
            self._sender = threading.Thread(target=self._stream, args=(1 / photos_a_second,))
            self._sender.start()
            exits.callback(self._stop_stream)
            self.close = exits.pop_all().close

    def _start(self):
        # Both at once, on an empty database.
        self._workers = [self._stack.worker(rigged=True) for _ in range(2)]
        self._api = self._stack.api()
        self._client = self._stack.client()
        self._client.import_set(leaves.files())
        self._query(_WITNESS)
        self._both_workers_ready()
        self._answers = {leaf: names(self._client.follow(self._accept(leaf))) for leaf in _LEAVES}

    def _query(self, sql, *values):
        with psycopg.connect(self._database) as connection:
            cursor = connection.execute(sql, values or None)
            return cursor.fetchall() if cursor.description else None

    def _post(self, leaf, idempotency_key):
        photo = leaves.photo(*leaf) if leaf else leaves.photo() + POISON
        headers = {"Idempotency-Key": str(idempotency_key)}
        reply = self._client.send("identifications", photo, headers=headers, expect=None)
        if reply.status_code == 202:
            self._accepted[reply.json()["id"]] = leaf
        else:
            self._refusals[reply.status_code, "Retry-After" in reply.headers] += 1
        return reply

    def _accept(self, leaf=_LEAVES[0]):
        """Send a photo as a careful app would: again and again, under one idempotency key."""
        number = next(self._numbers)

        def accepted():
            with suppress(requests.RequestException):
                return self._post(leaf, number)

        return eventually(accepted, PATIENCE, "the acceptance of a photo")

    def _stream(self, interval):
        for leaf in itertools.cycle(_LEAVES):
            start = time.monotonic()
            self._accept(leaf)
            if self._stopped.wait(interval - (time.monotonic() - start)):
                return

    def _stop_stream(self):
        self._stopped.set()
        self._sender.join()

    def _settle(self, ids):
        query = "SELECT count(*) FROM jobs WHERE id = ANY(%s) AND state IN ('done', 'failed')"

        def settled():
            time.sleep(0.1)
            return self._query(query, list(ids)) == [(len(ids),)]

        eventually(settled, PATIENCE, "the end of every accepted photo")

    def _both_workers_ready(self):
        def ready():
            reporting = [name.split("-")[-2] for (name,) in self._query("SELECT name FROM workers")]
            return all(str(worker.pid) in reporting for worker in self._workers)

        eventually(ready, PATIENCE, "the workers' start")

    def _catch(self):
        """A trap with a worker's child in it, in mid-job; and that worker."""
        self._both_workers_ready()
        trap = Trap(self._stack.folder)
        child = eventually(trap.caught, PATIENCE)
        return trap, next(each for each in self._workers if each.pid == os.getpgid(child))

    def _replace(self, worker):
        self._workers[self._workers.index(worker)] = self._stack.worker(rigged=True)

    def _expect_missing(self, name, status):
        assert name in self._client.get("/readyz", expect=status).json()["missing"]

    def _expect_refusal(self, code):
        reply = self._client.send("identifications", leaves.photo(), expect=503)
        assert (reply.json()["code"], "Retry-After" in reply.headers) == (code, True)

    def _expect_acceptance(self):
        start = time.monotonic()
        assert self._post(_LEAVES[0], next(self._numbers)).status_code == 202
        self.slowest_without_redis = max(self.slowest_without_redis, time.monotonic() - start)

    slowest_without_redis = 0.0

    def strike(self, name):
        """Cause a fault. Returns the seconds from its end until a new photo is answered, and
        until every photo accepted so far is.
        """
        getattr(self, name)()
        ended = time.monotonic()
        self._settle([self._accept().json()["id"]])
        resumed = time.monotonic()
        self._settle(list(self._accepted))
        caught_up = time.monotonic()
        self._each_worker_answers()
        return resumed - ended, caught_up - ended

    def _each_worker_answers(self):
        """Or one that a fault had left deaf would hide behind the other."""

        def answers():
            return [worker.log.read_text().count("Ran identify") for worker in self._workers]

        before = answers()
        eventually(lambda: all(map(operator.gt, answers(), before)), PATIENCE, "work by both")

    @fault
    def kill_a_workers_child(self):
        trap, worker = self._catch()
        child = trap.caught()
        os.kill(child, signal.SIGKILL)
        trap.release()
        eventually(lambda: {c.pid for c in psutil.Process(worker.pid).children()} - {child})

    @fault
    def kill_a_worker(self):
        trap, worker = self._catch()
        self._stack.kill(worker)
        trap.release()
        self._replace(worker)

    @fault
    def kill_the_api(self):
        self._stack.kill(self._api)
        self._api = self._stack.api()

    @fault
    def freeze_a_worker_past_its_lease(self):
        trap, worker = self._catch()
        os.killpg(worker.pid, signal.SIGSTOP)
        trap.release()
        # The other worker takes over, and only then does this one wake to finish the same job.
        self._settle(list(self._accepted))
        seen = len(log_lines(worker))
        os.killpg(worker.pid, signal.SIGCONT)
        eventually(lambda: any("Dropped" in line["message"] for line in log_lines(worker)[seen:]))

    @fault
    def stop_redis(self):
        self._redis.close()
        self._expect_acceptance()
        self._expect_missing("broker", 200)
        time.sleep(self._outage)
        self._redis.start()

    @fault
    def pause_redis(self):
        trap, _ = self._catch()
        self._redis.process.send_signal(signal.SIGSTOP)
        trap.release()
        self._expect_acceptance()
        self._expect_missing("broker", 200)
        # Long enough for its task to end, and for whatever it then tells Redis to time out.
        time.sleep(max(self._outage, 4))
        self._redis.process.send_signal(signal.SIGCONT)

    @fault
    def flush_redis(self):
        for _ in range(5):
            self._accept()
        self._redis.flush()

    @fault
    def restart_postgresql(self):
        trap, _ = self._catch()
        self._postgres.stop(signal.SIGQUIT)  # as in a crash: it recovers from its log
        trap.release()
        self._expect_refusal("database_unavailable")
        self._expect_missing("database", 503)
        time.sleep(self._outage)
        self._postgres.start()

    @fault
    def lose_the_store(self):
        trap, _ = self._catch()
        # The mark alone, as when a share is not mounted: a moved folder would be made anew by
        # a write that is under way.
        mark = self._store / ".leafwise-store"
        eventually(lambda: mark.unlink(missing_ok=True) or time.sleep(0.2) or not mark.exists())
        trap.release()
        self._expect_refusal("store_unavailable")
        self._expect_missing("store", 503)
        time.sleep(self._outage)
        mark.touch()

    @fault
    def corrupt_the_index(self):
        active = "SELECT file FROM indexes WHERE active"
        [(file,)] = self._query(active)
        with (self._store / file).open("r+b") as index:
            index.write(b"rot")
        self.kill_a_workers_child()  # the next one reads the file
        eventually(lambda: self._query(active) != [(file,)], PATIENCE, "a new index")

    @fault
    def send_a_poisoned_photo(self):
        self._settle([self._accept(None).json()["id"]])

    @fault
    def drain_a_worker(self):
        trap, worker = self._catch()
        seen, child = len(log_lines(worker)), trap.caught()
        os.killpg(worker.pid, signal.SIGTERM)
        eventually(lambda: "Warm shutdown" in worker.log.read_text())
        trap.release()
        assert worker.wait(PATIENCE) == 0
        assert any(line["process"] == child and "job" in line for line in log_lines(worker)[seen:])
        self._replace(worker)

    @property
    def accepted(self):
        return len(self._accepted)

    def finish(self):
        """End the stream, and check what became of each photo."""
        self._stop_stream()
        self._settle(list(self._accepted))
        states = Counter()
        for job_id, leaf in self._accepted.items():
            result = self._client.get(f"identifications/{job_id}").json()
            states[result["status"]] += 1
            if leaf is None:
                assert result["error"]["code"] == "worker_died", result
            else:
                assert names(result) == self._answers[leaf], result
        endings = self._query(
            "SELECT job, count(*) FROM endings JOIN identifications ON id = job GROUP BY job"
        )
        assert dict(endings) == dict.fromkeys(self._accepted, 1)
        assert self._query("SELECT count(*) FROM identifications") == [(len(self._accepted),)]
        assert metric(self._client, "leafwise_verdicts_total") == states["done"]
        assert metric(self._client, "leafwise_failures_total") == states["failed"]
        assert set(self._refusals) <= {(503, True)}, self._refusals
        staged = self._store / "uploads"
        eventually(lambda: not {each.name for each in staged.iterdir()} & set(self._accepted))
        for process in self._stack.processes:
            assert all(line["level"] for line in log_lines(process))
        return {
            "accepted": len(self._accepted),
            "poisoned": list(self._accepted.values()).count(None),
            "done": states["done"],
            "failed": states["failed"],
            "refused with 503": self._refusals.total(),
            "attempts given up": round(metric(self._client, "leafwise_retries_total")),
        }
