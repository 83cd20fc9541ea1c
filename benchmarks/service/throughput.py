"""What the service costs over the bare pipeline, and what a second worker adds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from statistics import median

from benchmarks.service.rig import timed
from leafwise.imaging import read_photo
from leafwise.settings import Settings
from leafwise_db.tables import GLOBAL
from leafwise_worker import runner
from leafwise_worker.extractors import fetch_weights
from leafwise_worker.startup import open_install
from tests.support.stack import log_lines

ROUNDS = 3
APPS = 3


def one_worker(rig):
    settings = Settings(**rig.stack.settings)
    assert fetch_weights(settings) is None
    runner.use_one_thread()
    with closing(open_install(settings)) as context:
        searcher = context.searchers.get(GLOBAL)
        extractor = context.extractors.get(searcher.extractor)

        def bare(photo):
            """From bytes in memory to ranked species: nothing is stored or explained."""
            searcher.answer([extractor.query(read_photo(photo))], 5)

        def bare_pass():
            for photo in rig.photos:
                bare(photo)

        def served_pass():
            """Apps upload and poll meanwhile, and their work counts against the service."""
            with ThreadPoolExecutor(APPS) as apps:
                list(apps.map(rig.identify, rig.photos))

        rig.warm_workers(1)
        bare(rig.photos[0])
        passes = [(timed(bare_pass), timed(served_pass)) for _ in range(ROUNDS)]
        singles = [(timed(bare, photo), timed(rig.identify, photo)) for photo in rig.photos]
    alone, served = (len(rig.photos) / median(each) for each in zip(*passes, strict=True))
    note = f"{served:.2f} against {alone:.2f} photos a second"
    rig.report("One worker's throughput / the bare pipeline's", served / alone, note, least=0.8)
    alone, served = (median(each) for each in zip(*singles, strict=True))
    note = f"{served * 1000:.0f} against {alone * 1000:.0f} ms"
    rig.report(
        "Upload to result when idle / the bare pipeline's time", served / alone, note, most=1.5
    )


def _draining_rate(rig, workers):
    """Photos a second, over the last passes through the photos: the first covers the start."""
    rig.run_workers(0)
    counted = workers * len(rig.photos)
    for photo in rig.photos * (workers + 1):
        rig.send(photo)
    rig.run_workers(workers)
    rig.wait_until_drained()
    ends = [
        [datetime.fromisoformat(line["time"]) for line in log_lines(worker) if "kind" in line]
        for worker in rig.workers
    ]
    moments = sorted(moment for each in ends for moment in each)
    assert all(each[0] <= moments[-counted - 1] for each in ends), "A worker started late."
    return counted / (moments[-1] - moments[-counted - 1]).total_seconds()


def two_workers(rig):
    rates = [(_draining_rate(rig, 1), _draining_rate(rig, 2)) for _ in range(ROUNDS)]
    one, two = (median(each) for each in zip(*rates, strict=True))
    note = f"{two:.2f} against {one:.2f} photos a second"
    rig.report("Two workers draining a queue / one", two / one, note, least=1.6)
