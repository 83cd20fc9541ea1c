"""Segmenting files into a folder of masks."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from leafwise.errors import InputError
from leafwise.imaging import Photo, read_photo
from leafwise.photos.file_types import SUFFIXES
from leafwise.photos.hint import Hint
from leafwise.photos.limits import Limits
from leafwise.photos.paths import result_files
from leafwise.segmentation import morphology
from leafwise.segmentation.methods import segment
from leafwise.segmentation.result import Segmentation, segmentation_error
from leafwise.segmentation.steps import draw_steps


@dataclass(frozen=True)
class Task:
    photo: Path
    mask: Path
    steps: Path | None
    gold: Path | None


@dataclass(frozen=True)
class Outcome:
    photo: str
    mask: str | None = None
    steps: str | None = None
    found: bool = False
    cluttered: bool = False
    outline: list[list[float]] | None = None
    segmentation_error: float | None = None
    error: str | None = None


def plan(photos: dict[Path, Path], out: Path, gold: Path | None, steps: bool) -> list[Task]:
    """Name each photo's files, so that none replaces a photo, a gold mask or another result."""
    golds = _gold_masks(gold, list(photos.values()))
    suffixes = [".png", ".steps.png"] if steps else [".png"]
    results = result_files(photos, out, suffixes, filter(None, golds))
    return [
        Task(photo, files[0], files[1] if steps else None, its_gold)
        for photo, files, its_gold in zip(photos, results, golds, strict=True)
    ]


def _gold_masks(gold: Path | None, names: Sequence[Path]) -> list[Path | None]:
    if gold is None:
        return [None] * len(names)
    if not gold.is_dir():
        if len(names) > 1:
            raise InputError("One gold mask fits one photo. For several, name a folder of masks.")
        return [gold] * len(names)
    files = [file for file in sorted(gold.rglob("*")) if file.suffix.lower() in SUFFIXES]
    files.sort(key=lambda file: -SUFFIXES.index(file.suffix.lower()))  # so that lossless ones win
    by_name = {file.relative_to(gold).with_suffix(""): file for file in files}
    if names and not any(name in by_name for name in names):
        raise InputError(f"{gold} holds no mask that is named like a photo, as {names[0]}.png is.")
    return [by_name.get(name) for name in names]


def run(task: Task, method: str, hint: Hint | None, keep_petiole: bool, limits: Limits) -> Outcome:
    """Do one task. A file that cannot be read or written is reported, not raised."""
    try:
        photo = read_photo(task.photo, limits)
        leaf = segment(photo, method, hint=hint, keep_petiole=keep_petiole)
        task.mask.parent.mkdir(parents=True, exist_ok=True)
        task.mask.write_bytes(_full_size_png(photo, leaf))
        if task.steps:
            picture = io.BytesIO()
            draw_steps(photo, leaf, method, hint).save(picture, "PNG", compress_level=3)
            task.steps.write_bytes(picture.getvalue())
    except (InputError, OSError) as error:
        return Outcome(str(task.photo), error=str(error))
    score = fault = None
    if task.gold:
        try:
            gold = read_photo(task.gold, limits)
            grey = gold.rgb.max(axis=2) if gold.alpha is None else gold.alpha
            score = segmentation_error(leaf.mask, grey > grey.max() // 2)
        except InputError as error:
            fault = f"{task.gold}: {error}"
    steps = str(task.steps) if task.steps else None
    return Outcome(
        str(task.photo),
        str(task.mask),
        steps,
        leaf.found,
        leaf.cluttered,
        leaf.outline(),
        score,
        fault,
    )


def _full_size_png(photo: Photo, leaf: Segmentation) -> bytes:
    mask = morphology.resized(
        morphology.binary(leaf.mask) * np.uint8(255), (photo.height, photo.width)
    )
    cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY, dst=mask)  # in place: it may be 200 MB
    return cv2.imencode(".png", mask)[1].tobytes()
