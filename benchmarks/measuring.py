"""How well leaves are counted and measured, and what finding all of them costs.

python -m benchmarks.measuring
"""

import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafwise.imaging import read_photo
from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise.measuring import measure_page
from leafwise.segmentation import find_leaves, morphology, segment, segment_all

DPI = 300
A4 = (3508, 2480)
MM = 25.4 / DPI
SQUARE = 236  # pixels: 20 mm
SPECK = 500  # pixels of a gold mask


def counts(data):
    """The gold masks' pieces are the count: no two leaves of this set touch."""
    golds = sorted((data / "white-paper-masks/multi").glob("*.png"))
    right = 0
    for gold in golds:
        pieces = morphology.components(read_photo(gold).rgb[..., 0] > 127)[1][1:, cv2.CC_STAT_AREA]
        leaves = find_leaves(read_photo(data / "white-paper/multi" / f"{gold.stem}.jpg"))
        right += len(leaves) == (pieces > SPECK).sum()
    print(f"white-paper/multi: the count is right for {right} of {len(golds)}")


def splits(data):
    species = sorted((data / "leafsnap-field").iterdir())
    for half, folders in (("odd", species[::2]), ("even", species[1::2])):
        paths = [path for folder in folders for path in sorted(folder.glob("*.jpg"))]
        split = sum(len(find_leaves(read_photo(path))) > 1 for path in paths)
        print(f"leafsnap-field, {half}: {split} of {len(paths)} split, {split / len(paths):.1%}")


def cost(data):
    seconds = {segment: 0.0, segment_all: 0.0}
    for path in sorted((data / "leafsnap-field-800").rglob("*.jpg"))[::2]:
        photo = read_photo(path)
        for function in seconds:
            start = time.process_time()
            function(photo)
            seconds[function] += time.process_time() - start
    print(f"a leaf alone: segment_all / segment {seconds[segment_all] / seconds[segment]:.2f}")


def scan(size, shapes, path):
    """An A4 scan of up to six drawn leaves and a square. Returns their areas, the largest first."""
    page, areas = np.full((*A4, 3), (240, 238, 232), np.uint8), []
    for place, shape in enumerate(shapes):
        rgb, mask = draw_leaf(shape, 1, size)
        y, x = 60 + 1020 * (place // 2), 120 + 1150 * (place % 2)
        page[y : y + size, x : x + size][mask] = rgb[mask]
        areas.append(mask.sum() * MM**2)
    page[3180 : 3180 + SQUARE, 1100 : 1100 + SQUARE] = 25
    Image.fromarray(page).save(path, dpi=(DPI, DPI), quality=92)
    return sorted(areas, reverse=True)


def areas(folder):
    for size in (1000, 500, 250):
        errors = {"file": [], "square": []}
        for shapes in (SHAPES[:5], SHAPES[5:]):
            true = scan(size, shapes, folder / "scan.jpg")
            for square_mm in (None, SQUARE * MM):
                page = measure_page(folder / "scan.jpg", square_mm=square_mm, keep_petiole=True)
                pairs = zip(page.leaves, true, strict=True)
                errors[page.scale] += [leaf.area_mm2 / area - 1 for leaf, area in pairs]
        for scale, found in errors.items():
            print(
                f"leaves of about {0.77 * size * MM:.0f} mm, scale from the {scale}: area off by "
                f"{np.mean(np.abs(found)):.1%} on average, {max(found, key=abs):+.2%} at most"
            )


def main():
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        areas(Path(folder))
    for figure in (counts, splits, cost):
        figure(Path(os.environ["LEAFWISE_TEST_DATA"]))


if __name__ == "__main__":
    main()
