"""Every figure of the service in one run.

LEAFWISE_TEST_DATA=... python -m benchmarks.service [PART...]

Times are by the wall clock, so it needs two cores with nothing else on them. PostgreSQL and the
store flush to disk as in production. The library is `leafsnap-regional`.
"""

import sys
import tempfile
from contextlib import closing

from benchmarks.service import memory, polling, throughput
from benchmarks.service.rig import Rig

PARTS = {
    "standard": {
        "second": memory.second_process,  # before this process maps the weights too
        "one": throughput.one_worker,
        "idle": throughput.idle,
        "command": throughput.command,
    },
    "dinov2-small": {
        "jobs": memory.many_jobs,  # before the pollers leave the API with hundreds of threads
        "two": throughput.two_workers,
        "pollers": polling.waiting_pollers,
        "million": polling.million_jobs,
        "limits": memory.limits,
    },
}


def main(names):
    every, missed = [name for parts in PARTS.values() for name in parts], False
    if unknown := set(names) - set(every):
        sys.exit(f"There is no part {unknown.pop()}. Choose from: {', '.join(every)}.")
    for model, parts in PARTS.items():
        if chosen := [part for name, part in parts.items() if name in (names or every)]:
            print(f"With {model}:")
            with tempfile.TemporaryDirectory() as folder, closing(Rig(folder, model)) as rig:
                for part in chosen:
                    part(rig)
                memory.api_peak(rig)
            missed |= rig.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
