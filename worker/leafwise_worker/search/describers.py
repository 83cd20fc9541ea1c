"""The models that a process runs, with their weights if those are to be had."""

import logging
import time
from contextlib import closing

import numpy as np

from leafwise.errors import UnavailableError
from leafwise.models.catalogue import Model
from leafwise.models.describer import Describer
from leafwise.models.descriptor import Description
from leafwise.models.lookup import find_model, stored_model
from leafwise.models.networks.loading import load_embedder
from leafwise.models.networks.specs import Backbone, Embedder
from leafwise.settings import Settings
from leafwise_db.library import models
from leafwise_db.library.revisions import NewDescriptor
from leafwise_db.schema import migrate
from leafwise_db.state import State

log = logging.getLogger(__name__)

VECTOR_TYPE = np.dtype("<f2")
_LOOK_AGAIN_SECONDS = 10
_MOST_LOADED = 2  # the one that answers, and the one that a re-index moves to


def fetch_weights(settings: Settings) -> str | None:
    """Download what the library's models lack. Returns why that cannot be done, or None."""
    with closing(migrate.open_state(settings)) as state:
        return Describers(state).fetch()


def stored_form(model: Model, description: Description) -> NewDescriptor:
    if description.vector is None:
        raise ValueError("A photo without a leaf has no descriptor.")
    vector = description.vector.astype(VECTOR_TYPE).tobytes()
    return NewDescriptor(model.version, description.embedded, vector)


class Describers:
    """Only `fetch` and `require` download: that is for start-up and re-indexes, not for a photo."""

    def __init__(self, state: State, *, cached: bool = False) -> None:
        self._state, self._settings = state, state.settings
        self._cache = state.settings.cache if cached else None
        self._models: dict[str, Model] = {}
        self._embedders: dict[Backbone, Embedder] = {}
        self._missed_at: dict[Backbone, float] = {}

    def model(self, version: str, *, download: bool = False) -> Model:
        if version not in self._models:
            self._models[version] = stored_model(version, self._settings, download=download)
        return self._models[version]

    def current(self, *, download: bool = False) -> Model:
        """The library's model. Until it has an index, that is the one in the settings."""
        with self._state.read() as tx:
            version = models.current(tx)
        if version is None:
            return find_model(self._settings.model, self._settings, download=download)
        return self.model(version, download=download)

    def in_use(self, *, download: bool = False) -> list[Model]:
        """The library's model first."""
        with self._state.read() as tx:
            versions = models.in_use(tx)
        others = (self.model(version, download=download) for version in versions)
        return list(dict.fromkeys([self.current(download=download), *others]))

    def get(self, model: Model) -> Describer:
        return Describer(model, self.embedder(model), cache=self._cache)

    def embedder(self, model: Model | None = None, *, look_now: bool = False) -> Embedder | None:
        backbone = (model or self.current()).backbone
        since = time.monotonic() - self._missed_at.get(backbone, -np.inf)
        if backbone in self._embedders or look_now or since > _LOOK_AGAIN_SECONDS:
            try:
                return self._load(backbone, download=False)
            except UnavailableError:
                self._missed_at[backbone] = time.monotonic()
        return None

    def require(self, model: Model) -> None:
        self._load(model.backbone, download=True)

    def fetch(self) -> str | None:
        try:
            for model in self.in_use(download=True):
                self.require(model)
        except UnavailableError as error:
            log.warning("Answering by outline alone: %s", error)
            return str(error)
        return None

    def _load(self, backbone: Backbone, *, download: bool) -> Embedder:
        loaded = self._embedders
        embedder = loaded.pop(backbone, None)
        loaded[backbone] = embedder or load_embedder(backbone, self._settings, download=download)
        if len(loaded) > _MOST_LOADED:
            del loaded[next(iter(loaded))]
        return loaded[backbone]
