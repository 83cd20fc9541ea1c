"""Time and memory of large libraries, on generated descriptors.

    python -m benchmarks.library_scale [--species 500 5000 20000] [--each 10] [--outdoors]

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
from threadpoolctl import threadpool_limits

from leafwise.imaging import Photo, read_photo
from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise.index.checks import compare_libraries, score_library
from leafwise.index.fitted import Index, fit_index
from leafwise.index.references import Names, References
from leafwise.index.vectors import unit
from leafwise.models.describer import load_describer
from leafwise.models.descriptor import OUTLINE
from leafwise.models.lookup import find_model
from leafwise.settings import Settings

REGIONS = 50
LOCAL_LEAVES = 100
QUERIES = 10


MODEL = find_model(Settings().model, Settings())


def generate(path, count, species, organ):
    """Write leaves scattered about one real descriptor. Row r is of species r mod `species`."""
    rng = np.random.default_rng(0)
    picture = draw_leaf(SHAPES[0])[0]
    photo = Photo(picture, None, *picture.shape[1::-1])
    real = (
        load_describer(MODEL, Settings())
        .look(photo, organ=organ)
        .description.vector.astype(np.float32)
    )
    spread = (0.5 * np.abs(real) + 0.02) * (real != 0)
    spread[: OUTLINE.start] = 0
    means = real + 0.5 * spread * rng.standard_normal((species, len(real)), np.float32)
    with path.open("wb") as file:
        for _ in range(count // species + 1):
            rows = means + spread * rng.standard_normal(means.shape, np.float32)
            rows[:, OUTLINE] = np.abs(rows[:, OUTLINE])
            file.write(rows.astype(np.float16).tobytes())


def references_of(matrix, rows, species, collection=0):
    collections = np.full(len(rows), collection)
    return References(MODEL, matrix, rows, rows, rows % species, rows, collections, collections > 0)


def seconds(function, *arguments, **options):
    started = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - started, result


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def identify(describer, index, jpeg, organ):
    describing, look = seconds(lambda: describer.look(read_photo(jpeg), organ=organ))
    ranking, _ = seconds(index.answer, [look.description], 5, genus_of={})
    return ranking, ranking + describing


def reloaded(index):
    """A copy that shares only the matrix, as an index read from the store does."""
    stored = io.BytesIO()
    np.savez(stored, **index.to_arrays())
    stored.seek(0)
    with np.load(stored) as arrays:
        return Index.from_arrays(dict(arrays), MODEL, index.references.matrix).with_names(
            index.references.names
        )


def measure(path, species, leaves, organ):
    cv2.setNumThreads(1)
    threadpool_limits(1)
    matrix = np.memmap(path, np.float16, "r").reshape(-1, MODEL.layout.size)
    library = references_of(matrix, np.arange(leaves), species)
    if MODEL.names:
        vectors = unit(matrix[:species, MODEL.layout.names].astype(np.float32)).astype(np.float16)
        library = replace(
            library, names=Names(np.arange(species), vectors, np.zeros(species, bool))
        )
    local = [
        references_of(
            matrix, leaves + LOCAL_LEAVES * region + np.arange(LOCAL_LEAVES), species, region + 1
        )
        for region in range(REGIONS)
    ]
    describer = load_describer(MODEL, Settings())
    grown = library.joined(local[0])
    fitting, index = seconds(fit_index, grown)
    checking, _ = seconds(lambda: (compare_libraries(library, grown), score_library(grown)))

    pictures = (draw_leaf(SHAPES[seed % len(SHAPES)], seed, 1280)[0] for seed in range(QUERIES))
    jpegs = [cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes() for picture in pictures]
    ranking, whole = np.median([identify(describer, index, jpeg, organ) for jpeg in jpegs], axis=0)
    none = np.empty(0, int)
    adding = np.median([seconds(index.updated, local[1].take([at]), none)[0] for at in range(5)])
    one, peak = megabytes(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    # A fit's size does not depend on its values, so every region gets its own copy of one.
    description = describer.look(read_photo(jpegs[0]), organ=organ).description
    regions = [reloaded(index).updated(own, local[0].specimens) for own in local[1:]]
    for region in regions:
        region.answer([description], 5, genus_of={})
    return {
        "ranking, ms": 1000 * ranking,
        "ranking, % of identifying a 1,280 px photo": 100 * ranking / whole,
        "adding a leaf, ms": 1000 * adding,
        "fit, s": fitting,
        "fit, comparison and scores, s": fitting + checking,
        "peak memory with one index, MB": peak,
        "memory with one index, MB": one,
        f"memory with {REGIONS} indexes, MB": megabytes(),
        f"memory with {REGIONS} indexes, over one": megabytes() / one,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--species", type=int, nargs="+", default=[500, 5000, 20_000])
    parser.add_argument("--each", type=int, default=10, help="photos of a species")
    parser.add_argument("--outdoors", action="store_true", help="in place of leaves on paper")
    parser.add_argument("--matrix", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    organ = "habit" if options.outdoors else "auto"
    if options.matrix:
        species = options.species[0]
        print(json.dumps(measure(options.matrix, species, species * options.each, organ)))
        return
    results = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix"
        for species in options.species:
            generate(path, species * options.each + REGIONS * LOCAL_LEAVES, species, organ)
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--matrix", path]
            results.append(
                json.loads(subprocess.check_output([*command, "--species", str(species)]))
            )
    print(f"{'species':44}", *(f"{count:9,}" for count in options.species))
    for name in results[0]:
        print(f"{name:44}", *(f"{result[name]:9.2f}" for result in results))


if __name__ == "__main__":
    main()
