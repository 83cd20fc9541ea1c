"""Time and memory of large libraries, on generated descriptors in 430 species.

    python -m benchmarks.library_scale [--leaves 36000 360000]

Each size is measured in a fresh process on one thread, which holds what a worker's does: the
model, the memory-mapped matrix, the indexes, and the work of one refit. Times are CPU times.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
from leafwise.models.embedder import load_embedder
from threadpoolctl import threadpool_limits

from leafwise.drawing import SHAPES, draw_leaf
from leafwise.imaging import Photo, read_photo
from leafwise.index.checks import compare_libraries, score_library
from leafwise.index.fitted import Index, fit_index
from leafwise.index.references import References
from leafwise.models import vectors
from leafwise.models.extractor import Extractor
from leafwise.settings import Settings

SPECIES = 430
REGIONS = 50
LOCAL_LEAVES = 100
QUERIES = 10


def generate(path, count):
    """Write leaves scattered about one real descriptor. Row r is of species r mod 430."""
    rng = np.random.default_rng(0)
    picture = draw_leaf(SHAPES[0])[0]
    photo = Photo(picture, None, *picture.shape[1::-1])
    real = Extractor(load_embedder(Settings())).reference(photo).vector.astype(np.float32)
    spread = 0.1 * np.abs(real) + 0.02
    spread[: vectors.OUTLINE.start] = 0
    means = real + 0.3 * spread * rng.standard_normal((SPECIES, len(real)), np.float32)
    with path.open("wb") as file:
        for _ in range(count // SPECIES + 1):
            rows = means + spread * rng.standard_normal(means.shape, np.float32)
            rows[:, vectors.OUTLINE] = np.abs(rows[:, vectors.OUTLINE])
            file.write(rows.astype(np.float16).tobytes())


def references_of(matrix, rows, collection=0):
    collections = np.full(len(rows), collection)
    return References(matrix, rows, rows, rows % SPECIES, rows, collections, collections > 0)


def seconds(function, *arguments, **options):
    started = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - started, result


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def identify(extractor, index, jpeg):
    describing, description = seconds(lambda: extractor.query(read_photo(jpeg)))
    ranking, _ = seconds(index.answer, [description], 5, genus_of={})
    return ranking, ranking + describing


def reloaded(index):
    """A copy that shares only the matrix, as an index read from the store does."""
    stored = io.BytesIO()
    np.savez(stored, **index.to_arrays())
    stored.seek(0)
    with np.load(stored) as arrays:
        return Index.from_arrays(dict(arrays), index.references.matrix)


def measure(path, leaves):
    cv2.setNumThreads(1)
    threadpool_limits(1)
    matrix = np.memmap(path, np.float16, "r").reshape(-1, Extractor.size)
    library = references_of(matrix, np.arange(leaves))
    local = [
        references_of(matrix, leaves + LOCAL_LEAVES * region + np.arange(LOCAL_LEAVES), region + 1)
        for region in range(REGIONS)
    ]
    extractor = Extractor(load_embedder(Settings()))
    grown = library.joined(local[0])
    fitting, index = seconds(fit_index, grown)
    checking, _ = seconds(lambda: (compare_libraries(library, grown), score_library(grown)))

    pictures = (draw_leaf(SHAPES[seed % len(SHAPES)], seed, 1280)[0] for seed in range(QUERIES))
    jpegs = [cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes() for picture in pictures]
    ranking, whole = np.median([identify(extractor, index, jpeg) for jpeg in jpegs], axis=0)
    adding, _ = seconds(index.updated, local[1].take(np.arange(3)), np.empty(0, int))
    one, peak = megabytes(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    # A fit's size does not depend on its values, so every region gets its own copy of one.
    description = replace(extractor.query(read_photo(jpegs[0])), seconds={})
    regions = [reloaded(index).updated(own, local[0].specimens) for own in local[1:]]
    for region in regions:
        region.answer([description], 5, genus_of={})
    return {
        "ranking, ms": 1000 * ranking,
        "ranking, % of identifying a 1,280 px photo": 100 * ranking / whole,
        "adding three leaves, ms": 1000 * adding,
        "fit, s": fitting,
        "fit, comparison and scores, s": fitting + checking,
        "peak memory with one index, MB": peak,
        "memory with one index, MB": one,
        f"memory with {REGIONS} indexes, MB": megabytes(),
        f"memory with {REGIONS} indexes, over one": megabytes() / one,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--leaves", type=int, nargs="+", default=[36_000, 360_000])
    parser.add_argument("--matrix", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.matrix:
        print(json.dumps(measure(options.matrix, options.leaves[0])))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix"
        generate(path, max(options.leaves) + REGIONS * LOCAL_LEAVES)
        command = [sys.executable, "-m", __spec__.name, "--matrix", path, "--leaves"]
        results = [json.loads(subprocess.check_output([*command, str(n)])) for n in options.leaves]
    print(f"{'leaves':44}", *(f"{count:9,}" for count in options.leaves))
    for name in results[0]:
        print(f"{name:44}", *(f"{result[name]:9.2f}" for result in results))


if __name__ == "__main__":
    main()
