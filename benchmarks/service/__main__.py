"""Every figure of the service in one run.

LEAFWISE_TEST_DATA=... python -m benchmarks.service [PART...]

Times are by the wall clock, so it needs two cores with nothing else on them. PostgreSQL and the
store flush to disk as in production. The library is `leafsnap-regional`, on `dinov2-small`.
"""

import sys
import tempfile
from contextlib import closing

from benchmarks.service import memory, polling, throughput
from benchmarks.service.rig import Rig

PARTS = {
    "one": throughput.one_worker,
    "two": throughput.two_workers,
    "pollers": polling.waiting_pollers,
    "million": polling.million_jobs,
    "limits": memory.limits,
    "jobs": memory.many_jobs,
}


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()}. Choose from: {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory() as folder, closing(Rig(folder)) as rig:
        for name in names or PARTS:
            PARTS[name](rig)
        memory.api_peak(rig)
    return 1 if rig.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
