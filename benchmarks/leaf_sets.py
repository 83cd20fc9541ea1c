"""Memory and time of reading leaf sets: large archives, long manifests and refusals.

python -m benchmarks.leaf_sets [GIGABYTES]

It needs twice the archive's size (default 1 GB) in the temporary folder. Each case runs in a fresh
process. Times are CPU seconds.
"""

import multiprocessing
import os
import resource
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets import Exported, check_archive, open_leaf_set, stream_archive
from leafwise.leafsets.archives import MAX_MEMBERS

PHOTO_BYTES = 2_500_000
MOST_GROWTH, MOST_REFUSAL_SECONDS = 1.5, 1.0


def export(path, count, size):
    photo = b"\xff\xd8\xff" + os.urandom(size)
    leaves = (
        Exported(f"class_{n % 430}/{n}.jpg", f"class_{n % 430}", {"voucher": str(n)}, lambda: photo)
        for n in range(count)
    )
    with path.open("wb") as stream:
        stream.writelines(stream_archive(leaves, name="", credit="", licence=""))
    return f"{path.stat().st_size / 1e6:,.0f} MB"


def read(path):
    with open_leaf_set(path) as leaves:
        return f"{len(leaves.entries):,} photos"


def check(path):
    try:
        with path.open("rb") as stream:
            check_archive(stream)
    except InputError as error:
        return error.code
    return "accepted"


def write_bombs(folder):
    zeros = folder / "zeros"
    zeros.write_bytes(bytes(10_000_000))
    with (
        zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as zipped,
        tarfile.open(folder / "bomb.tgz", "w:gz", compresslevel=6) as tarred,
    ):
        for number in range(50):
            zipped.write(zeros, f"oak/{number}.jpg")
            tarred.add(zeros, f"oak/{number}.jpg")
    export(folder / "crowd.zip", MAX_MEMBERS, 1)


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(label, function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result, seconds, megabytes = pool.apply(timed, (function, *arguments))
    if label:
        print(f"{label:36} {result:24} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)
    return result, seconds, megabytes


def main():
    count = int(float(sys.argv[1] if sys.argv[1:] else 1) * 1e9 / (PHOTO_BYTES + 1000))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path, peaks = folder / "set.zip", []
        for photos in (count // 50, count):
            measure("export", export, path, photos, PHOTO_BYTES)
            peaks.append(measure("unpack and read", read, path)[2])
        measure("export, most files", export, path, MAX_MEMBERS - 2, 100)
        measure("check, most files", check, path)
        measure("unpack and read, most files", read, path)
        measure("", write_bombs, folder)
        refusals = [
            measure(f"check {file}", check, folder / file)
            for file in ("bomb.zip", "bomb.tgz", "crowd.zip")
        ]
    print(f"Memory for an archive 50 times as large: {peaks[1] / peaks[0]:.2f}×")
    slow = any(code == "accepted" or took > MOST_REFUSAL_SECONDS for code, took, _ in refusals)
    sys.exit(slow or peaks[1] / peaks[0] > MOST_GROWTH)


if __name__ == "__main__":
    main()
