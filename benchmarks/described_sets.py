"""The public leaf sets as descriptors, through the cache that `leafwise evaluate` keeps.

LEAFWISE_MODEL names the model.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from leafwise.described import DescribedPhotos
from leafwise.leafsets.labelled_photos import open_labelled
from leafwise.models.lookup import find_model
from leafwise.settings import Settings
from leafwise_cli.output import progress_bar


def data_folder():
    folder = os.environ.get("LEAFWISE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set LEAFWISE_TEST_DATA to the folder of public data sets.")
    return Path(folder)


@dataclass
class DescribedSets:
    names: tuple[str, ...]
    library: DescribedPhotos

    def rows(self, *names):
        return self.library.photos.rows_of(map(self.names.index, names))

    def references(self, *names):
        rows = self.rows(*names)
        return self.library.references(rows[~np.isin(rows, list(self.library.failures))])


def describe(*names, model=None):
    settings = Settings()
    with (
        open_labelled([data_folder() / name for name in names]) as photos,
        progress_bar("Describing") as progress,
    ):
        model = model or find_model(settings.model, settings)
        library = DescribedPhotos(photos, model, settings, progress)
    if library.why_no_weights:
        sys.exit(library.why_no_weights)
    return DescribedSets(names, library)


def phone_photos(folder, name, count):
    """Some of a set's photos at 12 MP, with fresh sensor noise, so that no cache knows them."""
    sources = sorted((data_folder() / name).glob("*/*"))
    noise = np.random.default_rng().normal(0, 2.5, (3000, 4000, 1)).astype(np.int16)
    for number, source in enumerate(sources[:: len(sources) // count][:count]):
        picture = cv2.imread(str(source))
        if picture.shape[0] > picture.shape[1]:
            picture = cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE)
        picture = cv2.resize(picture, (4000, 3000), interpolation=cv2.INTER_CUBIC) + noise
        path = folder / f"{number}.jpg"
        cv2.imwrite(
            str(path), picture.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 92]
        )
        yield path
