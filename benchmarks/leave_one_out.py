"""Peak memory of leave-one-out on 36,000 leaves, the size of the 2016 paper's combined set.

    python -m benchmarks.leave_one_out [--leaves N]

The features are random numbers, since memory does not depend on their values. They are put in a
throwaway cache, and the real `leafwise evaluate` runs in a child process on files that key them.
"""

import argparse
import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from leafwise.evaluation.paper_features import feature_cache
from leafwise.features import feature_names
from leafwise.imaging.drawing import sample_photo

SPECIES = 430
LIMIT_BYTES = 2_000_000_000


def make_set(folder, cache_folder, leaves):
    rng = np.random.default_rng(1)
    centres = rng.normal(size=(SPECIES, len(feature_names())))
    cache, start = feature_cache(cache_folder), sample_photo()[:700]
    for leaf in range(leaves):
        species, content = leaf % SPECIES, start + str(leaf).encode()
        path = folder / f"kind {species}" / f"{leaf}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        values = centres[species] + rng.normal(scale=2, size=centres.shape[1])
        cache.put(hashlib.sha256(content).hexdigest(), {"features": values})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaves", type=int, default=36_000)
    leaves = parser.parse_args().leaves
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch, "leaves"), Path(scratch, "cache")
        make_set(folder, cache, leaves)
        command = [sys.executable, "-m", "leafwise_cli", "evaluate", "--train", str(folder)]
        command += ["--protocol", "loo", "--model", "reul2016-full", "--json"]
        started = time.perf_counter()
        output = subprocess.check_output(command, env=os.environ | {"LEAFWISE_CACHE": str(cache)})
        seconds = time.perf_counter() - started
    report, usage = json.loads(output), resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{report['n']:,} leaves scored, {report['n_failed']} failed")
    print(f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    print(f"Peak memory {peak / 1e9:.2f} GB: {peak / LIMIT_BYTES:.0%} of the limit of 2 GB")
    print(f"A whole distance matrix would take {leaves**2 * 8 / peak:.1f} times as much")
    return peak > LIMIT_BYTES or report["n"] != leaves or report["n_failed"] > 0


if __name__ == "__main__":
    sys.exit(main())
