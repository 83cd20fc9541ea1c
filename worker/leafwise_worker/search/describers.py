"""The models that a process runs, with their weights if those are to be had."""

import logging
import time
from contextlib import closing
from functools import partial

import numpy as np

from leafwise.errors import UnavailableError
from leafwise.models.catalogue import Model
from leafwise.models.describer import Describer, load_describer
from leafwise.models.descriptor import Description
from leafwise.models.lookup import find_model
from leafwise.settings import Settings
from leafwise_db.library import models
from leafwise_db.library.revisions import NewDescriptor
from leafwise_db.schema import migrate
from leafwise_db.state import State
from leafwise_worker.search import own_models

log = logging.getLogger(__name__)

VECTOR_TYPE = np.dtype("<f2")
_LOOK_AGAIN_SECONDS = 10  # for weights that were missing
_MOST_LOADED = 2  # the one that answers, and the one that a re-index moves to


def fetch_weights(settings: Settings) -> str | None:
    """Download what the library's models lack. Returns why that cannot be done, or None."""
    with closing(migrate.open_state(settings)) as state:
        return Describers(state).fetch()


def stored_form(model: Model, description: Description) -> NewDescriptor:
    if description.vector is None:
        raise ValueError("A photo of no plant has no descriptor.")
    vector = description.vector.astype(VECTOR_TYPE).tobytes()
    return NewDescriptor(model.version, description.embedded, vector)


class Describers:
    """Only `fetch` and `require` download: that is for start-up and re-indexes, not for a photo."""

    def __init__(self, state: State, *, cached: bool = False) -> None:
        self.load = partial(load_describer, settings=state.settings, cached=cached)
        self._state, self._settings = state, state.settings
        self._models: dict[str, Model] = {}
        self._loaded: dict[Model, Describer] = {}
        self._missed_at: dict[Model, float] = {}

    def model(self, version: str, *, download: bool = False) -> Model:
        if version not in self._models:
            self._models[version] = own_models.find(self._state, version, download=download)
        return self._models[version]

    def current(self, *, download: bool = False) -> Model:
        """The library's model. Until one is recorded, that is the one in the settings."""
        with self._state.read() as tx:
            version = models.current(tx)
        if version is None:
            return find_model(self._settings.model, self._settings, download=download)
        return self.model(version, download=download)

    def in_use(self, *, download: bool = False) -> list[Model]:
        """The library's model first."""
        with self._state.read() as tx:
            versions = models.in_use(tx)
        found = [self.model(version, download=download) for version in versions]
        return found or [self.current(download=download)]

    def get(self, model: Model, *, look_now: bool = False) -> Describer:
        """Without the model's weights, it describes outlines alone."""
        since = time.monotonic() - self._missed_at.get(model, -np.inf)
        if model in self._loaded or look_now or since > _LOOK_AGAIN_SECONDS:
            try:
                return self._with_networks(model, download=False)
            except UnavailableError:
                self._missed_at[model] = time.monotonic()
        return Describer(model)

    def require(self, model: Model) -> None:
        self._with_networks(model, download=True)

    def fetch(self) -> str | None:
        """Returns why the weights of a model in use cannot be had, or None."""
        try:
            for model in self.in_use(download=True):
                self.require(model)
        except UnavailableError as error:
            log.warning("%s %s", error, models.WITHOUT_WEIGHTS)
            return str(error)
        return None

    def _with_networks(self, model: Model, *, download: bool) -> Describer:
        loaded = self._loaded
        is_new = model not in loaded
        loaded[model] = self.load(model, download=download) if is_new else loaded.pop(model)
        if len(loaded) > _MOST_LOADED:
            del loaded[next(iter(loaded))]  # the one used longest ago
        return loaded[model]
