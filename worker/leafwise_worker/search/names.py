"""The vectors of all species' names in a worker's memory, and those that answer in a region."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

import numpy as np
from sqlalchemy import select

from leafwise.arrays import Ints, Mask
from leafwise.index.references import Names, References
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import Vectors
from leafwise.models.networks.specs import NamesNetwork
from leafwise.models.species_names import name_texts
from leafwise.models.starter import has_vectors, shipped_vectors
from leafwise_db.library import name_vectors, regions, revisions, starter
from leafwise_db.library.species import genera
from leafwise_db.schema.tables import Species
from leafwise_db.state import State, Transaction
from leafwise_worker.search.describers import VECTOR_TYPE


def _texts(tx: Transaction, network: NamesNetwork) -> dict[int, list[str]]:
    """Each species' `name_texts`, in the order of their ids."""
    names = [Species.scientific_name, Species.common_names["en"][0].as_string()]
    names += [Species.synonyms] if network.is_classifier else []
    rows = tx.execute(
        select(Species.id, *names).filter_by(merged_into_id=None).order_by(Species.id)
    )
    return {species_id: name_texts(network, *called) for species_id, *called in rows}


def lacking(tx: Transaction, model: Model, among: Collection[int] | None = None) -> list[str]:
    """The names of these species, or of all, whose vectors this model has yet to compute."""
    if model.names is None or model.names.is_classifier:
        return []
    known = name_vectors.texts(tx, model.version).union(shipped_vectors(model))
    every = _texts(tx, model.names).items()
    wanted = (text for id_, (text,) in every if among is None or id_ in among)
    return [text for text in dict.fromkeys(wanted) if text not in known]


@dataclass(frozen=True)
class _Snapshot:
    """Parallel lists, with an entry for each species that has a vector."""

    revision: int
    species: Ints
    vectors: list[Vectors]
    is_listed: Mask  # in the global checklist
    in_starter: Mask
    genera: Ints  # a number for each
    is_genus: Mask  # such as a register's "Quercus sp."


class _ModelNames:
    def __init__(self, model: Model, network: NamesNetwork) -> None:
        self._version, self._network = model.version, network
        self._by_text, self._last_id = dict(shipped_vectors(model)), 0
        self._snapshot: _Snapshot | None = None
        # Regions with the same species share one array, and so does a region from one revision
        # to the next.
        self._shared: WeakValueDictionary[tuple[int, bytes, bytes], Names] = WeakValueDictionary()

    def in_region(self, tx: Transaction, region_id: int, with_photos: Ints) -> Names:
        known = self._current(tx)
        local = np.append(with_photos, list(regions.listed_species(tx, region_id)))
        is_own = known.is_listed | np.isin(known.species, local)
        # A genus' name fits a photo about as well as its species' do, and would displace them.
        has_species = np.isin(known.genera, known.genera[is_own & ~known.is_genus])
        is_own &= ~(known.is_genus & has_species) | np.isin(known.species, with_photos)
        answers = is_own | known.in_starter
        key = (known.revision, answers.tobytes(), is_own.tobytes())
        if (names := self._shared.get(key)) is None:
            vectors = np.array([known.vectors[at] for at in np.flatnonzero(answers)], np.float16)
            vectors = vectors.reshape(-1, self._network.width)
            names = self._shared[key] = Names(known.species[answers], vectors, ~is_own[answers])
        return names

    def _current(self, tx: Transaction) -> _Snapshot:
        """Names are read again only after one has changed, and each vector is read only once."""
        revision = revisions.install(tx).names_revision
        if self._snapshot is None or self._snapshot.revision != revision:
            for row in name_vectors.stored_after(tx, self._version, self._last_id):
                self._by_text[row.text] = np.frombuffer(row.vector, VECTOR_TYPE)
                self._last_id = row.id
            texts = {
                id_: found[0]
                for id_, own in _texts(tx, self._network).items()
                if (found := [text for text in own if text in self._by_text])
            }
            species = np.fromiter(texts, np.int64)
            genus_of = genera(tx)
            bare = select(Species.id).where(Species.scientific_name == Species.genus)
            self._snapshot = _Snapshot(
                revision,
                species,
                [self._by_text[text] for text in texts.values()],
                is_listed=np.isin(
                    species, tx.scalars(select(Species.id).filter_by(listed=True)).all()
                ),
                in_starter=np.isin(species, list(starter.species_ids(tx))),
                genera=np.unique([genus_of.get(id_, "") for id_ in texts], return_inverse=True)[1],
                is_genus=np.isin(species, tx.scalars(bare).all()),
            )
        return self._snapshot


class NameCache:
    def __init__(self, state: State) -> None:
        self._state = state
        self._by_model: dict[Model, _ModelNames] = {}

    def of(self, library: References, region_id: int) -> Names:
        """The species with photos in this library, the listed ones, and the starter as backdrop."""
        if library.model.names is None or not has_vectors(library.model):
            return Names.none()
        if library.model not in self._by_model:
            self._by_model[library.model] = _ModelNames(library.model, library.model.names)
        with self._state.read() as tx:
            return self._by_model[library.model].in_region(tx, region_id, library.species)

    def added_to(self, library: References, region_id: int) -> References:
        return replace(library, names=self.of(library, region_id))
