"""Leaf sets on disk as a model describes them."""

from functools import lru_cache, partial

import numpy as np

from leafwise.arrays import Ints, Progress
from leafwise.computing.bulk import measure_all
from leafwise.computing.cache import ArrayCache, Arrays
from leafwise.errors import InputError, UnavailableError
from leafwise.features.photo import NO_LEAF
from leafwise.imaging import read_photo
from leafwise.index.references import References
from leafwise.leafsets.labelled_photos import LabelledPhoto, LabelledPhotos, number
from leafwise.models.backbones.loading import load_embedder
from leafwise.models.description import Description
from leafwise.models.extractor import Extractor
from leafwise.models.model import Model
from leafwise.settings import Settings


@lru_cache(maxsize=1)
def _extractor(model: Model, settings: Settings, embeds: bool) -> Extractor:
    embedder = load_embedder(model.backbone, settings) if embeds else None
    return Extractor(model, embedder, settings.cache)


class DescribedPhotos:
    """Each photo is described once, and cached by its content. A specimen's id is its row."""

    def __init__(
        self,
        photos: LabelledPhotos,
        model: Model,
        settings: Settings,
        progress: Progress | None = None,
    ) -> None:
        self.photos, self.model, self.settings = photos, model, settings
        self.why_no_weights: str | None = None
        try:
            self.extractor = _extractor(model, settings, True)
        except UnavailableError as error:
            self.extractor, self.why_no_weights = _extractor(model, settings, False), str(error)
        self.descriptions, self.failures = self.describe(np.arange(len(photos.photos)), progress)
        self.matrix = np.zeros((len(photos.photos), model.layout.size), np.float16)
        for row, description in self.descriptions.items():
            self.matrix[row] = description.vector
        # In the service, a plant's id means nothing outside its leaf set.
        self._groups = number(zip(photos.sets.tolist(), photos.groups.tolist(), strict=True))

    def describe(
        self, rows: Ints, progress: Progress | None = None, *, guess: bool = False
    ) -> tuple[dict[int, Description], dict[int, str]]:
        """By row, the descriptions, and the reason for each photo that has none."""
        model, embeds = self.model, self.extractor.embeds
        version = f"{model.backbone.name}-{model.version.rpartition('@')[2]}"
        cache = ArrayCache(self.settings.cache, f"descriptors-{version}-{embeds:d}{guess:d}")
        look = partial(_look, model=model, settings=self.settings, embeds=embeds, guess=guess)
        photos = [self.photos.photos[row] for row in rows]
        found, failures = measure_all(look, photos, cache, progress)
        descriptions = {
            int(rows[at]): Description(
                arrays["vector"], embeds, tuple(arrays["flaws"].tolist()), photos[at].organ
            )
            for at, arrays in found.items()
        }
        return descriptions, {int(rows[at]): reason for at, reason in failures.items()}

    def references(self, rows: Ints) -> References:
        return References(
            model=self.model,
            matrix=self.matrix,
            rows=rows,
            specimens=rows,
            species=self.photos.species[rows],
            groups=self._groups[rows],
            collections=self.photos.sets[rows],
            local=np.zeros(len(rows), dtype=bool),
        )


def _look(
    labelled: LabelledPhoto, model: Model, settings: Settings, embeds: bool, guess: bool
) -> Arrays:
    photo = read_photo(labelled.path, settings.limits)
    found, _ = _extractor(model, settings, embeds).look(photo, None, labelled.organ, guess=guess)
    if found.vector is None:
        raise InputError(NO_LEAF, "no_leaf")
    return {"vector": found.vector, "flaws": np.array(found.flaws, str)}
