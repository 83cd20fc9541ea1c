"""A report as one HTML page that needs no other file and no script."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from importlib import resources
from pathlib import Path

import cv2
import jinja2
import numpy as np

from leafwise.errors import InputError
from leafwise.evaluation.report import wording
from leafwise.evaluation.report.scores import TOPS, Report
from leafwise.imaging import encode_thumbnail, read_photo
from leafwise.leafsets.labelled_photos import LabelledPhotos
from leafwise.photos.limits import Limits
from leafwise.segmentation import segment

_OUTLINE_COLOUR = (0, 220, 255)
_OUTLINE_LEAF_SIDE = 320
_LARGEST_SIDE = 2000


def prepare_page(path: Path) -> None:
    """Fail now, rather than after a long evaluation, if the page cannot be written."""
    existed = path.exists()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", "unwritable") from error
    if not existed:
        path.unlink()


def write_page(
    path: Path, report: Report, labelled: LabelledPhotos, method: str, limits: Limits
) -> None:
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = wording.percent
    lowest = min(run["top1"] for run in report["runs"])
    page = environment.from_string(source).render(
        report=report,
        title=wording.title(report),
        summary=wording.summary(report),
        tops=TOPS,
        floor=min(np.floor(lowest * 20) / 20, 0.95) if lowest > 0.5 else 0.0,
        matrix=_matrix(report),
        mistakes=list(_mistakes(report, labelled, method, limits)),
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _matrix(report: Report) -> Report:
    tested = {row["species"]: row for row in report["by_species"]}
    counts = {(pair["true"], pair["given"]): pair["count"] for pair in report["confused"]}
    counts |= {(name, name): round(row["n"] * row["top1"]) for name, row in tested.items()}
    names = sorted({name for pair in counts for name in pair}, key=str.casefold)
    places = {name: place for place, name in enumerate(names)}
    cells = [
        (places[true], places[given], count, count / tested[true]["n"])
        for (true, given), count in counts.items()
        if count
    ]
    return {"names": names, "cells": cells, "side": max(9, min(40, 640 // len(names)))}


def _mistakes(
    report: Report, labelled: LabelledPhotos, method: str, limits: Limits
) -> Iterator[Report]:
    rows = {photo.file: row for row, photo in enumerate(labelled.photos)}
    taxa, names = labelled.taxa(report["rank"])
    failed = {one["file"] for one in report["failed"]}
    training = [
        row
        for row, photo in enumerate(labelled.photos)
        if labelled.set_names[photo.leaf_set] in report["train"] and photo.file not in failed
    ]

    def picture(row: int | None) -> str | None:
        return None if row is None else _picture(labelled.photos[row].path, method, limits)

    def example(name: str, tested: int) -> int | None:
        others = (row for row in training if row != tested)
        return next((row for row in others if names[taxa[labelled.species[row]]] == name), None)

    for mistake in report["mistakes"]:
        row, nearest = rows[mistake["file"]], rows.get(mistake["nearest"])
        given = example(mistake["given"], row) if nearest is None else nearest
        shown = (row, given, example(mistake["true"], row))
        yield mistake | {"pictures": [picture(one) for one in shown]}


def _picture(path: Path, method: str, limits: Limits) -> str | None:
    """The photo with the outline that was measured, which often explains the mistake."""
    try:
        photo = read_photo(path, limits)
    except InputError:
        return None
    mask = segment(photo, method).mask.astype(np.uint8) * 255
    extent = max(*cv2.boundingRect(mask)[2:], 1)
    # A small leaf is enlarged first, or the line would hide it.
    zoom = max(1, min(_OUTLINE_LEAF_SIDE // extent, _LARGEST_SIDE // max(mask.shape)))
    drawn = np.asarray(cv2.resize(photo.rgb, None, fx=zoom, fy=zoom), np.uint8)
    leaf = cv2.resize(mask, None, fx=zoom, fy=zoom) > 127
    contours, _ = cv2.findContours(leaf.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    thickness = 1 + 2 * zoom * extent // _OUTLINE_LEAF_SIDE
    cv2.drawContours(drawn, contours, -1, _OUTLINE_COLOUR, thickness, cv2.LINE_AA)
    jpeg = encode_thumbnail(replace(photo, rgb=drawn), leaf)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
