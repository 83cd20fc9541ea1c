"""The paper's features for many photos: on all cores, and cached by content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from leafwise.arrays import Floats, Ints, Progress
from leafwise.computing.bulk import measure_all
from leafwise.computing.cache import ArrayCache, Arrays
from leafwise.errors import InputError
from leafwise.features import CLASSES, FEATURES_VERSION, feature_names
from leafwise.features.photo import photo_features
from leafwise.leafsets import Skipped
from leafwise.leafsets.labelled_photos import LabelledPhoto, open_labelled
from leafwise.photos.limits import Limits
from leafwise.segmentation import FIRST_SEGMENTER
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
    with open_labelled([Path(path)], group, settings.limits) as labelled:
        values, failures = measure_photos(labelled.photos, settings, progress=progress)
    rows = [row for row in range(len(values)) if row not in failures]
    failed = [Skipped(labelled.photos[row].file, reason) for row, reason in failures.items()]
    if not rows:
        raise InputError(
            f"No photo of {path} can be used. {failed[0].file}: {failed[0].reason}",
            "empty_leaf_set",
        )
    return FeatureTable(
        values=values[rows][:, columns_of(classes)],
        names=names,
        species=[labelled.species_names[species] for species in labelled.species[rows]],
        groups=labelled.groups[rows],
        files=[labelled.photos[row].file for row in rows],
        skipped=labelled.skipped + failed,
    )


def columns_of(classes: Sequence[str]) -> Ints:
    """Where the features of these classes stand among all 363."""
    places = {name: place for place, name in enumerate(feature_names())}
    return np.array([places[name] for name in feature_names(classes)])


def feature_cache(folder: Path, method: str = "auto") -> ArrayCache:
    """Features by the SHA-256 of the photo."""
    return ArrayCache(folder, f"features-{FEATURES_VERSION}-{method}-{FIRST_SEGMENTER.version}")


def measure_photos(
    photos: Sequence[LabelledPhoto],
    settings: Settings,
    method: str = "auto",
    progress: Progress | None = None,
) -> tuple[Floats, dict[int, str]]:
    """All 363 features of each photo, and the reason for each row that has none."""
    measure = partial(_measure, method=method, limits=settings.limits)
    found, failures = measure_all(measure, photos, feature_cache(settings.cache, method), progress)
    values = np.full((len(photos), len(feature_names())), np.nan)
    for row, arrays in found.items():
        values[row] = arrays["features"]
    return values, failures


def _measure(photo: LabelledPhoto, method: str, limits: Limits) -> Arrays:
    features = photo_features(photo.path, method=method, limits=limits)
    return {"features": np.concatenate(list(features.values()))}
