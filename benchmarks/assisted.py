"""Assisted segmentation: leaves with known masks, pasted onto photos of foliage.

A simulated user draws a loose rectangle, then up to three strokes, each along the middle of the
largest mistake. A round's CPU time is set against OpenCV's GrabCut on the whole 800 px photo.

    python -m benchmarks.assisted [--scenes 60] [--camouflage] [--sheet FILE.jpg]
"""

import argparse
import os
import time
from pathlib import Path

import cv2
import numpy as np

from leafwise.imaging import Photo, read_photo
from leafwise.photos.hint import Hint
from leafwise.segmentation import morphology, segment, segmentation_error
from leafwise.segmentation.steps import outlined

SIDE = 800
GOOD_ENOUGH = 0.02


def scenes(data, count, seed, camouflage):
    """Yield a photo and its true mask. The leaves come from `uci-leaf` and `white-paper`."""
    rng = np.random.default_rng(seed)
    trees = sorted((data / "on-tree").rglob("*.jpg"))
    sources = [("uci-leaf", "uci-leaf-masks"), ("white-paper/single", "white-paper-masks/single")]
    for number in range(count):
        photos, masks = sources[number % 2]
        gold = rng.choice(sorted((data / masks).rglob("*.png")))
        leaf = read_photo((data / photos / gold.relative_to(data / masks)).with_suffix(".jpg")).rgb
        # The masks take in a rim of paper, which would draw a line round the pasted leaf.
        mask = morphology.largest(morphology.eroded(read_photo(gold).rgb[..., 0] > 127, 2))
        tree = read_photo(rng.choice(trees)).rgb
        tree = morphology.resized(tree, morphology.scaled_shape(tree.shape, SIDE / max(tree.shape)))
        if camouflage:
            foliage = np.median(tree[SIDE // 4 : -SIDE // 4].reshape(-1, 3), axis=0)
            leaf = (leaf + (foliage - np.median(leaf[mask], axis=0))).clip(0, 255).astype(np.uint8)
        yield pasted(leaf, mask, tree, rng)


def pasted(leaf, mask, behind, rng):
    height, width = behind.shape[:2]
    (x, y), radius = cv2.minEnclosingCircle(morphology.outlines(mask)[0])
    scale = rng.uniform(0.3, 0.42) * min(height, width) / radius
    move = cv2.getRotationMatrix2D((x, y), rng.uniform(0, 360), scale)
    move[:, 2] += np.array([width, height]) * rng.uniform(0.45, 0.55, 2) - (x, y)
    cover = cv2.warpAffine(mask.astype(np.float32), move, (width, height))[..., None]
    rgb = cv2.warpAffine(leaf, move, (width, height)) * cover + behind * (1 - cover)
    return Photo(rgb.astype(np.uint8), None, width, height), cover[..., 0] > 0.5


def rectangle(truth):
    rows, columns = morphology.window(truth, 20)
    height, width = truth.shape
    x, y = columns.start / width, rows.start / height
    return x, y, columns.stop / width - x, rows.stop / height - y


def stroke(mask, truth):
    """The kind and points of one stroke through the deepest part of the largest mistake."""
    mistakes = {"leaf": truth & ~mask, "background": mask & ~truth}
    parts = {
        kind: morphology.largest(morphology.eroded(wrong, 2)) for kind, wrong in mistakes.items()
    }
    kind = max(parts, key=lambda kind: parts[kind].sum())
    part = parts[kind]
    if not part.any():
        return None
    depth = morphology.distance_inside(np.pad(part, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    arms = []
    for turn in np.linspace(0, 2 * np.pi, 24, endpoint=False):
        reach = np.arange(SIDE)
        xs, ys = (x + reach * np.cos(turn)).astype(int), (y + reach * np.sin(turn)).astype(int)
        inside = part[ys.clip(0, len(part) - 1), xs.clip(0, part.shape[1] - 1)]
        inside &= (xs >= 0) & (ys >= 0) & (xs < part.shape[1]) & (ys < len(part))
        end = int(0.85 * max(inside.argmin() - 1, 0))
        arms.append((end, (xs[end], ys[end])))
    first = max(range(24), key=lambda arm: arms[arm][0])
    second = max(range(first + 8, first + 17), key=lambda arm: arms[arm % 24][0]) % 24
    points = np.array([arms[first][1], (x, y), arms[second][1]]) / part.shape[::-1]
    return kind, points.tolist()


def assist(photo, truth):
    """The error after the rectangle and after each stroke, each round's time, and the last leaf."""
    hint = {"rect": rectangle(truth), "leaf": [], "background": []}
    errors, seconds = [], []
    for _ in range(4):
        start = time.process_time()
        leaf = segment(photo, hint=Hint(**hint), keep_petiole=True)
        seconds.append(time.process_time() - start)
        errors.append(segmentation_error(leaf.mask, truth))
        if errors[-1] < GOOD_ENOUGH or not (drawn := stroke(leaf.mask, truth)):
            break
        hint[drawn[0]].append(drawn[1])
    return errors + errors[-1:] * (4 - len(errors)), seconds, leaf


def plain_grabcut(photo, truth, iterations):
    marks, models = np.zeros(truth.shape, np.uint8), np.zeros((2, 1, 65))
    rect = cv2.boundingRect(morphology.binary(morphology.grown(truth, 20)))
    start = time.process_time()
    cv2.grabCut(photo.rgb, marks, rect, *models, iterations, cv2.GC_INIT_WITH_RECT)
    return time.process_time() - start, segmentation_error(marks % 2 == 1, truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sheet", help="draw the first 24 results into this file")
    parser.add_argument("--camouflage", action="store_true", help="give the leaf the tree's colour")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    errors, rounds, pictures, plain = [], [], [], {1: [], 5: []}
    data = Path(os.environ["LEAFWISE_TEST_DATA"])
    made = scenes(data, options.scenes, options.seed, options.camouflage)
    for number, (photo, truth) in enumerate(made):
        by_round, seconds, leaf = assist(photo, truth)
        errors.append(by_round)
        rounds += seconds
        pictures.append(cv2.resize(outlined(photo, leaf, 320), (240, 320)))
        if number % 5 == 0:
            for iterations, runs in plain.items():
                runs.append(plain_grabcut(photo, truth, iterations))
    for strokes, column in enumerate(np.transpose(errors)):
        print(
            f"rectangle and {strokes} strokes: median error {np.median(column):.1%}, "
            f"mean {column.mean():.1%}, {np.mean(column <= 0.06):.0%} of scenes within 6%"
        )
    print(f"a round: median {np.median(rounds) * 1000:.0f} ms")
    for iterations, runs in plain.items():
        seconds, error = np.median(runs, axis=0)
        print(
            f"cv2.grabCut on {len(runs)} scenes, {iterations} iterations: {seconds * 1000:.0f} ms, "
            f"error {error:.1%}; a round costs {np.median(rounds) / seconds:.2f} of it"
        )
    if options.sheet:
        rows = [np.hstack(pictures[at : at + 8]) for at in range(0, min(len(pictures) - 7, 24), 8)]
        cv2.imwrite(options.sheet, np.vstack(rows)[..., ::-1])


if __name__ == "__main__":
    main()
