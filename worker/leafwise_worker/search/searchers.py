"""Each region's active index in memory, kept up with the library by its revision number."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.index.fitted import Index, fit_index
from leafwise.index.place import Place
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import HEADER, is_traced, outline_of
from leafwise.models.starter import has_vectors
from leafwise.recogniser import Recogniser
from leafwise.study import tell_apart
from leafwise_db.library import descriptors, indexes, regions, revisions, species, species_counts
from leafwise_db.schema.tables import GLOBAL, Document, IndexVersion
from leafwise_db.state import State
from leafwise_worker.search import index_files
from leafwise_worker.search.describers import Describers
from leafwise_worker.search.matrix import Matrices
from leafwise_worker.search.names import NameCache

log = logging.getLogger(__name__)

_CONTRAST_LEAVES = 150
# An index that was fitted with a wrong label keeps matching that leaf to its old species. So after
# a relabelling a worker refits at once, if the library has at most this many leaves.
_REFIT_LEAVES = 4000


@dataclass(frozen=True)
class Searcher:
    index: Index
    version: int | None  # None while the library has no index, and answers by names alone
    revision: int
    genus_of: Mapping[int, str]
    listed: frozenset[int]
    place: Place | None = None
    _differences: dict[tuple[int, int], Document | None] = field(default_factory=dict)

    @property
    def model(self) -> Model:
        return self.index.model

    @property
    def is_empty(self) -> bool:
        return not len(self.index.species)

    def difference(self, first: int, second: int) -> Document | None:
        """What tells the first species from the second, if a rule holds for it."""
        if (first, second) not in self._differences:
            (ours, our_groups), (theirs, their_groups) = map(self._outlines, (first, second))
            contrast = tell_apart(ours, theirs, our_groups, their_groups)
            self._differences[first, second] = asdict(contrast) if contrast else None
        return self._differences[first, second]

    def _outlines(self, species_id: int) -> tuple[Floats, Ints]:
        references = self.index.references
        own = np.flatnonzero(references.species == species_id)
        own = own[is_traced(references.take(own).read(HEADER))]
        own = own[:: len(own) // _CONTRAST_LEAVES + 1]
        return outline_of(references.matrix[references.rows[own]]), references.groups[own]


class Searchers:
    def __init__(
        self, state: State, describers: Describers, matrices: Matrices, names: NameCache
    ) -> None:
        self._names = names
        self._state, self._describers, self._matrices = state, describers, matrices
        self._loaded: dict[int, Searcher] = {}

    def get(self, region_id: int) -> Searcher:
        # The revision is read before the specimens: a change in between is then applied twice,
        # which is harmless, and never missed.
        with self._state.read() as tx:
            revision, number = indexes.position(tx, region_id)
            loaded = self._loaded.get(region_id)
            if loaded is not None and (loaded.revision, loaded.version) == (revision, number):
                return loaded
            version = indexes.serving(tx, region_id)
        if loaded is not None and version is not None and loaded.version == version.id:
            loaded = self._caught_up(loaded, region_id, revision)
        else:
            loaded = self._open(region_id, version, revision)
        if loaded.model.names is None or has_vectors(loaded.model):  # or they may come any moment
            self._loaded[region_id] = loaded
        return loaded

    def recogniser(self, searcher: Searcher) -> Recogniser:
        describer = self._describers.get(searcher.model)
        return Recogniser(
            describer, searcher.index, searcher.genus_of, searcher.listed, searcher.place
        )

    def _open(self, region_id: int, version: IndexVersion | None, revision: int) -> Searcher:
        if region_id != GLOBAL and (version is None or version.region_id == GLOBAL):
            return self._caught_up(self.get(GLOBAL), region_id, revision, opening=True)
        state, describers = self._state, self._describers
        model = describers.model(version.model) if version else describers.current()
        columns = index_files.columns(version.features if version else None)
        if version and (index := index_files.read(state.store, version, model, self._matrices)):
            opened = Searcher(index, version.id, version.revision, {}, frozenset())
            return self._caught_up(opened, region_id, revision, opening=True)
        if version is not None:
            log.error("Index %d is damaged. Answering from a new fit of its library.", version.id)
            with state.write() as tx:
                revisions.request_refit(tx, [region_id])
        with state.read() as tx:
            members = descriptors.live(tx, model.version, region_id)
        library = self._names.added_to(self._matrices.references(model, members), region_id)
        index = fit_index(library, outline_columns=columns)
        number = version.id if version else None
        fitted = Searcher(index, number, revision, {}, frozenset())
        return self._caught_up(fitted, region_id, revision)

    def _caught_up(
        self, old: Searcher, region_id: int, revision: int, *, opening: bool = False
    ) -> Searcher:
        had = old.index.references
        with self._state.read() as tx:
            added, removed = descriptors.changes(
                tx, old.model.version, region_id, old.revision, had.specimens, opening=opening
            )
            genus_of = species.genera(tx)
            listed = frozenset(regions.listed_species(tx, region_id))
            place = Place.of(species_counts.of_region(tx, region_id))
        index = old.index.updated(
            self._matrices.references(old.model, added), np.array(removed, np.int64)
        )
        index = index.with_names(self._names.of(index.references, region_id))
        if added and len(had) <= _REFIT_LEAVES:
            labels = dict(zip(had.specimens.tolist(), had.species.tolist(), strict=True))
            if any(labels.get(each.specimen, each.species) != each.species for each in added):
                index = index.refitted(index.references)
        return Searcher(index, old.version, revision, genus_of, listed, place)
