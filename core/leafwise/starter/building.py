"""Computing the starter library from its silhouettes."""

from functools import cache, partial
from pathlib import Path

import numpy as np

from leafwise.arrays import Progress
from leafwise.errors import InputError
from leafwise.imaging import read_photo
from leafwise.leafsets import open_leaf_set
from leafwise.models.embedder import load_embedder
from leafwise.models.extractor import Extractor
from leafwise.models.vectors import KIND, Kind, Vectors
from leafwise.parallel import map_in_processes
from leafwise.settings import Settings
from leafwise.starter import Starter


def describe_silhouettes(
    path: Path, settings: Settings, progress: Progress | None = None
) -> Starter:
    _extractor(settings)  # fetches the weights once, before any other process starts
    with open_leaf_set(path) as leaves:
        paths = [entry.path for entry in leaves.entries]
        vectors = list(map_in_processes(partial(_describe, settings), paths, progress=progress))
    if not vectors:
        raise InputError(f"{path} holds no silhouettes.")
    return Starter([entry.species for entry in leaves.entries], np.array(vectors))


@cache
def _extractor(settings: Settings) -> Extractor:
    return Extractor(load_embedder(settings), settings.cache)


def _describe(settings: Settings, path: Path) -> Vectors:
    vector = _extractor(settings).reference(read_photo(path)).vector
    if vector is None or vector[KIND] != Kind.SILHOUETTE:
        raise InputError(f"{path} is not the silhouette of a leaf, and the starter holds no other.")
    return vector
