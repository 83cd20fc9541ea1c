"""The data sets, each described once, with one number for each species across them all."""

import os
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.described_sets import data_folder
from leafwise.described import DescribedPhotos
from leafwise.index.references import Names
from leafwise.leafsets.labelled_photos import LabelledPhotos, open_labelled
from leafwise.models.lookup import find_model
from leafwise.models.starter import shipped_vectors
from leafwise.settings import Settings
from leafwise_cli.output import progress_bar

LAB, REGIONAL, KEW, FIELD = "leafsnap-lab", "leafsnap-regional", "kew-silhouettes", "leafsnap-field"
WILD, WILD_LEAVES = "wild-trees", "wild-leaves"
_NAMES = (LAB, REGIONAL, KEW, FIELD, WILD, WILD_LEAVES)


@dataclass
class Sets:
    described: DescribedPhotos
    starter: Names
    genus_of: dict[int, str]
    name_of: dict[int, str]

    def rows(self, *names):
        rows = self.described.photos.rows_of(map(_NAMES.index, names))
        return rows[~np.isin(rows, list(self.described.failures))]

    def library(self, *names):
        return self.described.references(self.rows(*names))

    def species(self, rows):
        return self.described.photos.species[rows]

    def is_odd(self, rows):
        """Whether each photo's species is an odd one of its set, in name order."""
        photos, odd = self.described.photos, np.zeros(len(rows), bool)
        for at in np.unique(photos.sets[rows]):
            halved = WILD if _NAMES[at] == WILD_LEAVES else _NAMES[at]
            odd |= (photos.sets[rows] == at) & np.isin(self.species(rows), _odd_species(halved))
        return odd

    def named(self, library, species):
        """The library, with these species known by name."""
        if self.described.model.names is None:
            return library
        species = np.unique(species)
        vectors = self.described.name_vectors[species]
        return replace(library, names=Names(species, vectors, np.zeros(len(species), bool)))

    def with_starter(self, names):
        more = self.starter.take(~np.isin(self.starter.species, names.species))
        return Names(
            *(np.concatenate(pair) for pair in zip(*map(_columns, (names, more)), strict=True))
        )


def _columns(names):
    return names.species, names.vectors, names.backdrop


@cache
def _odd_species(name):
    folders = sorted(each.name for each in (data_folder() / name).iterdir())[::2]
    return np.flatnonzero(np.isin(sets().described.photos.species_names, folders))


def _thinned(photos, step):
    """Every nth pressed leaf and field photo, all field photos of wild-trees' species, no Kew."""
    wild = {each.species for each in photos.photos if _NAMES[each.leaf_set] == WILD}
    kept = [
        each
        for at, each in enumerate(photos.photos)
        for name in [_NAMES[each.leaf_set]]
        if name != KEW
        and (name not in (LAB, FIELD) or at % step == 0 or (name == FIELD and each.species in wild))
    ]
    return LabelledPhotos(kept, photos.set_names)


@cache
def sets():
    settings, step = Settings(), int(os.environ.get("LEAFWISE_TEST_EVERY", "1"))
    model = find_model(settings.model, settings)
    # They are plain folders, so their files outlast the block.
    with open_labelled([data_folder() / name for name in _NAMES]) as photos:
        photos = photos if step == 1 else _thinned(photos, step)
    with progress_bar("Describing") as progress:
        described = DescribedPhotos(photos, model, settings, progress)
    if described.why_no_weights:
        raise SystemExit(described.why_no_weights)
    numbers = {name.lower(): at for at, name in enumerate(photos.species_names)}
    vectors = shipped_vectors(model)
    species = [numbers.setdefault(text.partition("\t")[0], len(numbers)) for text in vectors]
    starter = Names(np.array(species), np.array([*vectors.values()]), np.ones(len(species), bool))
    genus_of = {at: name.split()[0] for name, at in numbers.items()}
    return Sets(described, starter, genus_of, {at: it.capitalize() for it, at in numbers.items()})
