"""The fault run at length: every fault, under a steady stream of at least 10,000 photos.

python -m benchmarks.faults [PHOTOS]

The faults go round again until that many photos are accepted, and at least once.
It needs PostgreSQL and Redis installed. The lease is the default, and each outage outlasts it.
The photos are small drawn leaves, answered by outline alone: the run is about the machinery.
"""

import sys
import tempfile
from contextlib import closing
from itertools import cycle

from tests.support.faults import FAULTS, FaultRun

MOST_SECONDS = 60
OUTAGE_SECONDS = 25
PHOTOS_A_SECOND = 10


def main(photos=10_000):
    slowest = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(FaultRun(folder, PHOTOS_A_SECOND, OUTAGE_SECONDS)) as run,
    ):
        print(f"{'Seconds from the end of':34}to a new answer  to no backlog")
        for struck, name in enumerate(cycle(FAULTS)):
            if struck >= len(FAULTS) and run.accepted >= photos:
                break
            resumed, caught_up = run.strike(name)
            slowest = max(slowest, resumed)
            print(f"{name.replace('_', ' '):34}{resumed:15.1f}{caught_up:15.1f}", flush=True)
        counts = run.finish()
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    print(f"The slowest upload checked without Redis took {run.slowest_without_redis:.2f} s")
    met = slowest <= MOST_SECONDS and counts["failed"] == counts["poisoned"]
    print(f"Work resumed within {MOST_SECONDS} s, and only poison failed: {'yes' if met else 'NO'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
