"""`leafwise identify` on a large folder, and how well the leaves of a page are taken apart.

python -m benchmarks.photo_folders memory [PHOTOS]
python -m benchmarks.photo_folders leaves
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from leafwise.imaging import read_photo
from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise.segmentation import find_leaves, segment_all
from leafwise.segmentation.separation import separate
from tests.support.leaves import files, write_folder
from tests.support.pages import taken

SIDE = 96
FLAT = 1.05


def memory(count=10_000):
    """By outline alone. Memory is the proportional set size of the command and its processes."""
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), int(count)
        (folder / "weights").mkdir()
        settings = {"HOME": folder / "home", "WEIGHTS": folder / "weights", "STARTER": "false"}
        env = os.environ | {f"LEAFWISE_{key}": str(value) for key, value in settings.items()}
        leafwise = [sys.executable, "-m", "leafwise_cli"]
        library = write_folder(folder / "library", files())
        subprocess.run([*leafwise, "import", library], env=env, check=True, capture_output=True)
        photos = [taken(draw_leaf(SHAPES[n % 3], n, SIDE)[0], 49, n) for n in range(100)]
        survey = {f"{n // 100}/{n}.jpg": photos[n % 100] for n in range(count)}
        table = folder / "out.csv"
        command = ["identify", write_folder(folder / "survey", survey), "--json", "--csv", table]
        command += ["--geojson", folder / "out.geojson"]
        samples, seconds = _watch([*leafwise, *command], env, table)

    tenths = [[mb for rows, mb in samples if n < 10 * rows / count <= n + 1] for n in range(10)]
    peaks = [max(tenth) for tenth in tenths]
    print("peak MB in each tenth of the photos:", *(f"{peak:.0f}" for peak in peaks))
    print(f"last / first {peaks[-1] / peaks[0]:.3f}, to be at most {FLAT}")
    print("CPU seconds of each busy process:", *(f"{s:.0f}" for s in seconds if s > 1))
    if peaks[-1] > FLAT * peaks[0]:
        raise SystemExit("Memory is not flat.")


def _watch(command, env, table):
    samples, seconds = [], {}
    with psutil.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error, FileNotFoundError):
                family = [psutil.Process(process.pid), *process.children(recursive=True)]
                megabytes = sum(each.memory_full_info().pss for each in family) / 1e6
                samples.append((table.read_bytes().count(b"\n") - 1, megabytes))
                seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(1)
    assert process.returncode == 0
    return samples, seconds.values()


def leaves():
    """Whether each leaf's own photo is outlined as the leaf was on its page."""
    ratios, alone = [], 0
    for path in sorted(Path(os.environ["LEAFWISE_TEST_DATA"], "white-paper/multi").glob("*.jpg")):
        found = find_leaves(page := read_photo(path))
        for leaf, own in zip(found, separate(page, found), strict=True):
            again, all_ = segment_all(own, guess=False)
            ratios.append(again.mask.sum() / leaf.mask.sum())
            alone += len(all_) == 1
    errors = abs(np.array(ratios) - 1)
    print(f"{len(errors)} leaves: {alone} are found alone in their own photos")
    print(f"area against the page's: within 10% for {(errors <= 0.1).sum()}, ", end="")
    print(f"median error {np.median(errors):.1%}, not found {ratios.count(0)}")


if __name__ == "__main__":
    {"memory": memory, "leaves": leaves}[sys.argv[1]](*sys.argv[2:])
