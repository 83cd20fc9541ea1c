"""Each segmenter's error against gold masks, and its CPU time against the others' in the same run.

    python -m benchmarks.segmentation [--every 1] [--sheets DIR]

With --sheets, contact sheets of the two 800 px Leafsnap sets are drawn, to be judged by eye.
"""

import argparse
import os
import time
from pathlib import Path

import cv2
import numpy as np

from leafwise.imaging import read_photo
from leafwise.segmentation import METHODS, segment, segmentation_error
from leafwise.segmentation.steps import outlined

# Photos, masks, and whether the masks keep the petiole.
GOLD = [
    ("white-paper/single", "white-paper-masks/single", True),
    ("uci-leaf", "uci-leaf-masks", False),
]
LEAFSNAP = ("leafsnap-field-800", "leafsnap-lab-800")
CELL, COLUMNS, ROWS = 200, 9, 6


def score(photos, masks, keep_petiole, every, methods):
    results = {method: [] for method in methods}
    for gold in sorted(masks.rglob("*.png"))[::every]:
        photo = read_photo((photos / gold.relative_to(masks)).with_suffix(".jpg"))
        truth = read_photo(gold).rgb[..., 0] > 127
        for method, rows in results.items():
            start = time.process_time()
            leaf = segment(photo, method, keep_petiole=keep_petiole)
            rows.append((time.process_time() - start, segmentation_error(leaf.mask, truth)))
    return {method: np.transpose(rows) for method, rows in results.items()}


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
    for photos, masks, keep_petiole in GOLD:
        results = score(data / photos, data / masks, keep_petiole, options.every, options.methods)
        slowest = max(np.median(seconds) for seconds, _ in results.values())
        for method, (seconds, errors) in results.items():
            print(
                f"{photos:19} {method:10} n={len(errors)}  mean {errors.mean():7.2%}  "
                f"median {np.median(errors):7.2%}  under 6%: {np.mean(errors < 0.06):4.0%}  "
                f"{np.median(seconds) * 1000:4.0f} ms, "
                f"{np.median(seconds) / slowest:.3f} of the slowest",
                flush=True,
            )
    for name in (*LEAFSNAP, "on-tree"):
        pictures, cluttered = [], 0
        for path in sorted((data / name).rglob("*.jpg")):
            photo = read_photo(path)
            leaf = segment(photo)
            cluttered += leaf.cluttered
            pictures.append(outlined(photo, leaf, CELL - 2))
        print(f"{name:19} called cluttered: {cluttered} of {len(pictures)}", flush=True)
        if options.sheets:
            contact_sheets(pictures, options.sheets / name)


if __name__ == "__main__":
    main()
