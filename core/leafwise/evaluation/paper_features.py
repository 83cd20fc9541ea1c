"""The paper's features for many photos: on all cores, and cached by content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from leafwise.arrays import Floats, Ints, Progress
from leafwise.cache import ArrayCache
from leafwise.errors import InputError
from leafwise.features import CLASSES, FEATURES_VERSION, feature_names
from leafwise.features.photo import NO_LEAF, photo_features
from leafwise.leafsets import Skipped
from leafwise.leafsets.labelled_photos import LabelledPhoto, open_labelled
from leafwise.limits import Limits
from leafwise.parallel import map_in_processes
from leafwise.segmentation import SEGMENTER_VERSION
from leafwise.settings import Settings


@dataclass(frozen=True)
class FeatureTable:
    """A row for each photo with a leaf in it; `skipped` lists the other files."""

    values: Floats
    names: list[str]
    species: list[str]
    groups: Ints
    files: list[str]
    skipped: list[Skipped]


def feature_table(
    path: Path | str,
    classes: Sequence[str] = CLASSES,
    *,
    group: str | None = None,
    progress: Progress | None = None,
) -> FeatureTable:
    """Measure every photo of a leaf set."""
    names, settings = feature_names(classes), Settings()
    with open_labelled([Path(path)], group, settings.limits) as pool:
        values, failures = measure_photos(pool.photos, settings, progress=progress)
    rows = [row for row in range(len(values)) if row not in failures]
    failed = [Skipped(pool.photos[row].file, reason) for row, reason in failures.items()]
    if not rows:
        raise InputError(
            f"No photo of {path} can be used. {failed[0].file}: {failed[0].reason}",
            "empty_leaf_set",
        )
    return FeatureTable(
        values=values[rows][:, columns_of(classes)],
        names=names,
        species=[pool.species_names[species] for species in pool.species[rows]],
        groups=pool.groups[rows],
        files=[pool.photos[row].file for row in rows],
        skipped=pool.skipped + failed,
    )


def columns_of(classes: Sequence[str]) -> Ints:
    """Where the features of these classes stand among all 363."""
    places = {name: place for place, name in enumerate(feature_names())}
    return np.array([places[name] for name in feature_names(classes)])


def feature_cache(folder: Path, method: str = "auto") -> ArrayCache:
    """Features by the SHA-256 of the photo; an empty array for a photo without a leaf."""
    return ArrayCache(folder, f"features-{FEATURES_VERSION}-{method}-{SEGMENTER_VERSION}")


def measure_photos(
    photos: Sequence[LabelledPhoto],
    settings: Settings,
    method: str = "auto",
    progress: Progress | None = None,
) -> tuple[Floats, dict[int, str]]:
    """All 363 features of each photo, and the reason for each row that has none."""
    cache = feature_cache(settings.cache, method)
    values = np.full((len(photos), len(feature_names())), np.nan)
    failures: dict[int, str] = {}
    missing = []

    def record(row: int, result: Floats | str) -> None:
        if isinstance(result, str) or not result.size:
            failures[row] = result if isinstance(result, str) else NO_LEAF
        else:
            values[row] = result

    for row, photo in enumerate(photos):
        if (stored := cache.get(photo.digest)) is None:
            missing.append(row)
        else:
            record(row, stored)
    measure = partial(_measure, cache=cache, method=method, limits=settings.limits)
    wanted = [photos[row] for row in missing]
    results = map_in_processes(measure, wanted, progress=progress)
    for row, result in zip(missing, results, strict=True):
        record(row, result)
    return values, dict(sorted(failures.items()))


def _measure(photo: LabelledPhoto, cache: ArrayCache, method: str, limits: Limits) -> Floats | str:
    try:
        features = photo_features(photo.path, method=method, limits=limits)
        values = np.concatenate(list(features.values()))
    except InputError as error:
        if error.code != "no_leaf":
            return str(error)  # not cached, since a higher limit or a codec may mend it
        values = np.empty(0)
    if photo.digest:
        cache.put(photo.digest, values)
    return values
