"""What the service costs over the bare pipeline, and what a second worker adds."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from statistics import mean

import psutil

from benchmarks.service.rig import timed
from leafwise.imaging import read_photo
from leafwise.settings import Settings
from leafwise_db.schema.tables import GLOBAL
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.startup import open_install
from leafwise_worker.search.describers import fetch_weights
from tests.support.servers import eventually

APPS = 3
BLOCKS, PASSES = 2, 2
QUEUED_PASSES, TURN_SECONDS = 14, 2
# The command, which then prints how long it spent in imports.
_TIMING_IMPORTS = """
import atexit, importlib._bootstrap as b, sys, time
load, spent, depth = b._find_and_load, 0, 0
def timed(*args):
    global spent, depth
    start, depth = time.perf_counter(), depth + 1
    try:
        return load(*args)
    finally:
        depth -= 1
        spent += (time.perf_counter() - start) * (depth == 0)
b._find_and_load = timed
atexit.register(lambda: print(spent, file=sys.stderr))
from leafwise_cli.main import main
main()
"""


@contextmanager
def _bare_pipeline(rig):
    """From bytes in memory to ranked species on one core: nothing is stored or explained."""
    settings = Settings(**rig.stack.settings)
    assert fetch_weights(settings) is None
    runner.use_one_thread()
    with closing(open_install(settings)) as context:
        recogniser = context.searchers.recogniser(context.searchers.get(GLOBAL))

        def bare(photo):
            recogniser.answer([recogniser.look(read_photo(photo)).description], 5)

        bare(rig.photos[0])
        yield bare


def one_worker(rig):
    photos = rig.phone_photos

    def served(block):
        """Seconds for a block, behind one photo that fills the pipeline. Apps upload and
        poll meanwhile, and their work counts against the service.
        """
        with ThreadPoolExecutor(APPS) as apps:
            first = apps.submit(answered_at, rig.send(photos[0]))
            ends = list(apps.map(lambda photo: answered_at(rig.send(photo)), block))
        return max(ends) - first.result()

    def answered_at(location):
        rig.result(location)
        return time.perf_counter()

    rig.warm_workers(1)
    with _bare_pipeline(rig) as bare:
        # In short turns, since a shared machine's speed drifts within seconds.
        blocks = [photos[start::BLOCKS] for start in range(BLOCKS)] * PASSES
        turns = [(sum(timed(bare, photo) for photo in each), served(each)) for each in blocks]
    alone, through = (PASSES * len(photos) / sum(each) for each in zip(*turns, strict=True))
    note = f"{through:.2f} against {alone:.2f} photos a second"
    rig.report("One worker's throughput / the bare pipeline's", through / alone, note, least=0.92)


def idle(rig):
    rig.warm_workers(1)
    with _bare_pipeline(rig) as bare:
        pairs = [(timed(bare, photo), timed(rig.identify, photo)) for photo in rig.phone_photos * 2]
    alone, through = (mean(each) for each in zip(*pairs, strict=True))
    what = "Upload to result when idle / the bare pipeline's time"
    note = f"{through * 1000:.0f} against {alone * 1000:.0f} ms"
    rig.report(what, through / alone, note, most=0.8)


def command(rig):
    """`leafwise identify` of one photo, from its start to its exit."""
    rig.warm_workers(1)
    runs = []
    for photo in rig.phone_photos[:6]:
        (path := rig.folder / "photo.jpg").write_bytes(photo)
        start, line = time.perf_counter(), [sys.executable, "-c", _TIMING_IMPORTS, "identify", path]
        done = subprocess.run(line, env=rig.stack.env, capture_output=True, check=True)
        whole, imports = time.perf_counter() - start, float(done.stderr.split()[-1])
        runs.append((whole - imports, imports, timed(rig.identify, photo)))
    own, imports, served = (mean(each) for each in zip(*runs, strict=True))
    note = f"{own:.2f} against {served:.2f} s, and {imports:.2f} s of imports"
    rig.report("`identify`, less its imports / a running worker", own / served, note, most=3)


@contextmanager
def _frozen(rig, process):
    """But not inside a transaction, whose locks would stop the other worker too."""
    process.suspend()
    while rig.query("SELECT 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"):
        process.resume()
        time.sleep(0.01)
        process.suspend()
    try:
        yield
    finally:
        process.resume()


def two_workers(rig):
    """One filled queue, and the second worker frozen for every other turn."""
    rig.run_workers(0)
    for photo in rig.photos * QUEUED_PASSES:
        rig.send(photo)
    rig.run_workers(2)
    eventually(lambda: all("Ran identify" in each.log.read_text() for each in rig.workers))
    [second] = psutil.Process(rig.workers[1].pid).children()

    def queued():
        return rig.query("SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')")[0][0]

    def turn():
        before, start = queued(), time.perf_counter()
        time.sleep(TURN_SECONDS)
        return before - queued(), time.perf_counter() - start

    by_one, by_two = [], []
    while queued() > 1.5 * sum(turns[-1][0] for turns in (by_one, by_two) if turns):
        by_two.append(turn())
        with _frozen(rig, second):
            by_one.append(turn())
    rig.wait_until_drained()
    one, two = (sum(n for n, _ in each) / sum(s for _, s in each) for each in (by_one, by_two))
    note = f"{two:.2f} against {one:.2f} photos a second"
    rig.report("Two workers draining a queue / one", two / one, note, least=1.6)
