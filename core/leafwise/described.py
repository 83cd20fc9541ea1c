"""Leaf sets on disk as a model describes them."""

from functools import cached_property, lru_cache, partial

import numpy as np

from leafwise.arrays import Ints, Progress
from leafwise.computing.bulk import measure_all
from leafwise.computing.cache import ArrayCache, Arrays
from leafwise.errors import InputError, UnavailableError
from leafwise.features.photo import NO_LEAF
from leafwise.imaging import read_photo
from leafwise.index.references import Names, References
from leafwise.leafsets.labelled_photos import LabelledPhoto, LabelledPhotos, number
from leafwise.models.catalogue import Model
from leafwise.models.describer import Describer, load_describer
from leafwise.models.descriptor import KIND, Description, Kind, Vectors
from leafwise.models.species_names import NameEncoder, name_texts, starter_texts
from leafwise.names import name_key
from leafwise.settings import Settings


@lru_cache(maxsize=1)
def _describer(model: Model, settings: Settings, embeds: bool) -> Describer:
    return load_describer(model, settings, cached=True) if embeds else Describer(model)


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
            self.describer = _describer(model, settings, True)
        except UnavailableError as error:
            self.describer, self.why_no_weights = _describer(model, settings, False), str(error)
        rows = np.arange(len(photos.photos))
        self.descriptions, self.failures = self._describe(rows, "specimen", progress)
        self.matrix = np.zeros((len(photos.photos), model.layout.size), np.float16)
        for row, description in self.descriptions.items():
            self.matrix[row] = description.vector
        # In the service, a plant's id means nothing outside its leaf set.
        self._groups = number(zip(photos.sets.tolist(), photos.groups.tolist(), strict=True))

    def queries(
        self, rows: Ints, *, guess: bool = False, screened: bool = True
    ) -> list[Description]:
        """These photos as they are described when they are to be named. None may have failed."""
        kinds, found = self.matrix[rows, KIND], dict(self.descriptions)
        if self.model.names:
            found |= self._describe(rows[kinds < Kind.CLUTTERED], "query")[0]
        if guess:
            found |= self._describe(rows[kinds == Kind.UNTRACED], "guess")[0]
        photos = [found[row] for row in rows.tolist()]
        return list(map(self.describer.screened, photos)) if screened else photos

    def _describe(
        self, rows: Ints, purpose: str, progress: Progress | None = None
    ) -> tuple[dict[int, Description], dict[int, str]]:
        """By row, the descriptions, and the reason for each photo that has none."""
        model, embeds = self.model, self.describer.embeds
        version = f"{model.backbone.name}-{model.version.rpartition('@')[2]}-{model.layout.size}"
        cache = ArrayCache(self.settings.cache, f"descriptors-{version}-{embeds:d}-{purpose}")
        look = partial(_look, model=model, settings=self.settings, embeds=embeds, purpose=purpose)
        photos = [self.photos.photos[row] for row in rows]
        found, failures = measure_all(look, photos, cache, progress)
        descriptions = {
            int(rows[at]): Description(
                arrays["vector"], embeds, tuple(arrays["flaws"].tolist()), photos[at].organ
            )
            for at, arrays in found.items()
        }
        return descriptions, {int(rows[at]): reason for at, reason in failures.items()}

    @cached_property
    def name_vectors(self) -> Vectors:
        """A row for each species, with what else the starter calls it. Zeros if it has none."""
        network = self.model.names
        assert network is not None
        encoder = NameEncoder(self.model, self.settings)
        cache = ArrayCache(self.settings.cache, f"names-{self.model.version}")
        vectors = []
        for name in self.photos.species_names:
            texts = starter_texts(network).get(name_key(name)) or name_texts(network, name, None)
            if not (entry := cache.get(key := "\n".join(texts))):
                cache.put(key, entry := {"vector": encoder.vector(texts).astype(np.float16)})
            vectors.append(entry["vector"])
        return np.array(vectors)

    def references(self, rows: Ints) -> References:
        """These photos, and the names of their species."""
        species, names = np.unique(self.photos.species[rows]), Names.none()
        if self.describer.names:
            species = species[self.name_vectors[species].any(axis=1)]
            names = Names(species, self.name_vectors[species], np.zeros(len(species), bool))
        return References(
            model=self.model,
            matrix=self.matrix,
            rows=rows,
            specimens=rows,
            species=self.photos.species[rows],
            groups=self._groups[rows],
            collections=self.photos.sets[rows],
            local=np.zeros(len(rows), dtype=bool),
            names=names,
        )


def _look(
    labelled: LabelledPhoto, model: Model, settings: Settings, embeds: bool, purpose: str
) -> Arrays:
    photo, describer = (
        read_photo(labelled.path, settings.limits),
        _describer(model, settings, embeds),
    )
    options = {"guess": purpose == "guess", "specimen": purpose == "specimen"}
    found = describer.unscreened(photo, None, labelled.organ, **options).description
    if found.vector is None:
        raise InputError(NO_LEAF, "no_leaf")
    return {"vector": found.vector, "flaws": np.array(found.flaws, str)}
