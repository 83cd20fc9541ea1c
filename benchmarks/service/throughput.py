"""What the service costs over the bare pipeline, and what a second worker adds."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from statistics import median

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
BLOCKS, PASSES = 5, 4
QUEUED_PASSES, TURN_SECONDS = 14, 2


def one_worker(rig):
    settings = Settings(**rig.stack.settings)
    assert fetch_weights(settings) is None
    runner.use_one_thread()
    with closing(open_install(settings)) as context:
        recogniser = context.searchers.recogniser(context.searchers.get(GLOBAL))

        def bare(photo):
            """From bytes in memory to ranked species: nothing is stored or explained."""
            recogniser.answer([recogniser.look(read_photo(photo)).description], 5)

        def served(block):
            """Seconds for a block, behind one photo that fills the pipeline. Apps upload and
            poll meanwhile, and their work counts against the service.
            """
            with ThreadPoolExecutor(APPS) as apps:
                ends = list(apps.map(answered_at, [rig.photos[0], *block]))
            return max(ends) - min(ends)

        def answered_at(photo):
            rig.identify(photo)
            return time.perf_counter()

        rig.warm_workers(1)
        bare(rig.photos[0])
        # In short turns, since a shared machine's speed drifts within seconds.
        blocks = [rig.photos[start::BLOCKS] for start in range(BLOCKS)] * PASSES
        turns = [(sum(timed(bare, photo) for photo in each), served(each)) for each in blocks]
        singles = [(timed(bare, photo), timed(rig.identify, photo)) for photo in rig.photos * 2]
    alone, through = (PASSES * len(rig.photos) / sum(each) for each in zip(*turns, strict=True))
    note = f"{through:.2f} against {alone:.2f} photos a second"
    rig.report("One worker's throughput / the bare pipeline's", through / alone, note, least=0.9)
    alone, through = (median(each) for each in zip(*singles, strict=True))
    what = "Upload to result when idle / the bare pipeline's time"
    rig.report(
        what, through / alone, f"{through * 1000:.0f} against {alone * 1000:.0f} ms", most=1.5
    )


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
