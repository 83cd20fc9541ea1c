"""Segmenting files into a folder of masks."""

import io
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from leafwise.errors import InputError
from leafwise.hint import Hint
from leafwise.imaging import Photo, read_photo
from leafwise.limits import Limits
from leafwise.segmentation import morphology
from leafwise.segmentation.error_rate import segmentation_error
from leafwise.segmentation.methods import segment
from leafwise.segmentation.result import Segmentation
from leafwise.segmentation.steps import draw_steps

_SUFFIXES = (
    ".png", ".tif", ".tiff", ".webp", ".jpg", ".jpeg", ".mpo", ".heic", ".heif", ".hif", ".avif",
)  # fmt: skip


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


def plan(paths: Iterable[Path], out: Path, gold: Path | None, steps: bool) -> list[Task]:
    """Name each photo's files, so that none replaces a photo, a gold mask or another result."""
    photos: dict[str, tuple[Path, Path]] = {}
    for path in paths:
        for photo, name in _photos(path, out):
            photos.setdefault(os.path.realpath(photo), (photo, name))
    golds = _gold_masks(gold, [name for _, name in photos.values()])
    taken = {_key(path) for path in [*map(Path, photos), *golds] if path}
    natural = {_key(out / f"{name}.png") for _, name in photos.values()}
    tasks = []
    for (photo, name), its_gold in zip(photos.values(), golds, strict=True):
        for number in itertools.count(1):
            stem = str(name) if number == 1 else f"{name}-{number}"
            mask, drawn = out / f"{stem}.png", out / f"{stem}.steps.png"
            keys = {_key(mask), _key(drawn)} if steps else {_key(mask)}
            if not keys & taken and (number == 1 or not keys & natural):
                break
        taken |= keys
        tasks.append(Task(photo, mask, drawn if steps else None, its_gold))
    return tasks


def _key(path: Path) -> str:
    return os.path.realpath(path).casefold()  # many file systems ignore case


def _photos(path: Path, out: Path) -> Iterator[tuple[Path, Path]]:
    """Each photo under a path, and its name in the output folder, with no suffix."""
    if not path.is_dir():
        yield path, Path(path.stem)
        return
    masks_inside = path.resolve() in out.resolve().parents
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path)
        hidden = any(part.startswith(".") for part in name.parts)
        earlier_mask = masks_inside and out.resolve() in file.resolve().parents
        if file.suffix.lower() in _SUFFIXES and file.is_file() and not (hidden or earlier_mask):
            yield file, name.with_suffix("")


def _gold_masks(gold: Path | None, names: Sequence[Path]) -> list[Path | None]:
    if gold is None:
        return [None] * len(names)
    if not gold.is_dir():
        if len(names) > 1:
            raise InputError("One gold mask fits one photo. For several, name a folder of masks.")
        return [gold] * len(names)
    files = [file for file in sorted(gold.rglob("*")) if file.suffix.lower() in _SUFFIXES]
    files.sort(key=lambda file: -_SUFFIXES.index(file.suffix.lower()))  # lossless ones win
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
