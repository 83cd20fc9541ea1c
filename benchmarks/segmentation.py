"""Each segmenter's error against gold masks, and its CPU time against the others' in the same run.

    python -m benchmarks.segmentation [--every 1] [--sheets DIR]

The default method is also set against the first segmenter, on the half of each set that its
changes were made on ("odd", by name) and on the other. With --sheets, contact sheets are drawn, to
be judged by eye.
"""

import argparse
import os
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from leafwise.imaging import read_photo
from leafwise.segmentation import FIRST_SEGMENTER, METHODS, SEGMENTER, segment, segmentation_error
from leafwise.segmentation.steps import outlined

# Photos, masks, and whether the masks keep the petiole.
GOLD = [
    ("white-paper/single", "white-paper-masks/single", True),
    ("uci-leaf", "uci-leaf-masks", False),
]
LEAFSNAP = ("leafsnap-field-800", "leafsnap-lab-800")
SEGMENTERS = {f"version {each.version}": each for each in (FIRST_SEGMENTER, SEGMENTER)}
CELL, COLUMNS, ROWS = 200, 9, 6


def halves(folder, pattern):
    """The files of the odd and of the even entries of a folder, be those species or photos."""
    entries = sorted(folder.iterdir())
    for half, own in (("odd", entries[::2]), ("even", entries[1::2])):
        yield half, [file for entry in own for file in sorted(entry.glob(pattern)) or [entry]]


def score(photos, masks, golds, keep_petiole, ways):
    results = {name: [] for name in ways}
    for gold in golds:
        photo = read_photo((photos / gold.relative_to(masks)).with_suffix(".jpg"))
        truth = read_photo(gold).rgb[..., 0] > 127
        for name, rows in results.items():
            start = time.process_time()
            leaf = ways[name](photo, keep_petiole=keep_petiole)
            rows.append((time.process_time() - start, segmentation_error(leaf.mask, truth)))
    return {name: np.transpose(rows) for name, rows in results.items()}


def report(title, results):
    slowest = max(np.median(seconds) for seconds, _ in results.values())
    for name, (seconds, errors) in results.items():
        print(
            f"{title:24} {name:10} n={len(errors)}  mean {errors.mean():7.2%}  "
            f"median {np.median(errors):7.2%}  under 6%: {np.mean(errors < 0.06):4.0%}  "
            f"{np.median(seconds) * 1000:4.0f} ms, "
            f"{np.median(seconds) / slowest:.3f} of the slowest",
            flush=True,
        )


def routes(title, paths):
    """How many photos each segmenter calls cluttered or blank."""
    counts = {name: np.zeros(2, int) for name in SEGMENTERS}
    for path in paths:
        photo = read_photo(path)
        for name, segmenter in SEGMENTERS.items():
            leaf = segment(photo, segmenter=segmenter, guess=False)
            counts[name] += leaf.cluttered, not (leaf.cluttered or leaf.found)
    for name, (cluttered, blank) in counts.items():
        print(f"{title:24} {name:10} n={len(paths)}  {cluttered} cluttered, {blank} blank")


def guess_cost(paths):
    seconds = {True: 0.0, False: 0.0}
    for photo in map(read_photo, paths):
        for guess in seconds:
            start = time.process_time()
            segment(photo, guess=guess)
            seconds[guess] += time.process_time() - start
    print(
        f"Clutter without a guess: {seconds[False] / len(paths) * 1000:.0f} ms, "
        f"{seconds[False] / seconds[True]:.2f} of the time with one"
    )


def contact_sheets(pictures, stem):
    for page, first in enumerate(range(0, len(pictures), COLUMNS * ROWS), 1):
        sheet = np.zeros((ROWS * CELL, COLUMNS * CELL, 3), np.uint8)
        for number, picture in enumerate(pictures[first : first + COLUMNS * ROWS]):
            y, x = number // COLUMNS * CELL, number % COLUMNS * CELL
            sheet[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
        stem.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(f"{stem}-{page}.jpg", sheet[..., ::-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="score every nth photo")
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--sheets", type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    data = Path(os.environ["LEAFWISE_TEST_DATA"])
    versions = {name: partial(segment, segmenter=each) for name, each in SEGMENTERS.items()}
    methods = {method: partial(segment, method=method) for method in options.methods}
    for photos, masks, keep_petiole in GOLD:
        scored = partial(score, data / photos, data / masks)
        golds = sorted((data / masks).rglob("*.png"))[:: options.every]
        report(photos, scored(golds, keep_petiole, methods))
        for half, golds in halves(data / masks, "*.png"):
            report(f"{photos}, {half}", scored(golds[:: options.every], keep_petiole, versions))
    for name in ("wild-trees", "leafsnap-field"):
        for half, paths in halves(data / name, "*.jpg"):
            routes(f"{name}, {half}", paths[:: options.every])
    for name in (*LEAFSNAP, "on-tree"):
        paths = sorted((data / name).rglob("*.jpg"))[:: options.every]
        routes(name, paths)
        if options.sheets:
            pictures = [
                outlined(photo, segment(photo), CELL - 2) for photo in map(read_photo, paths)
            ]
            contact_sheets(pictures, options.sheets / name)
    guess_cost(sorted((data / "on-tree").rglob("*.jpg"))[::5])


if __name__ == "__main__":
    main()
