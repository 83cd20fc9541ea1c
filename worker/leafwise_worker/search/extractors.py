"""The extractors that this release can run, with the model's weights if they are to be had."""

import logging
import time

import numpy as np

from leafwise.errors import UnavailableError
from leafwise.models.embedder import Embedder, load_embedder
from leafwise.models.extractor import EXTRACTOR_VERSION, Description, Extractor
from leafwise.settings import Settings
from leafwise_db.library.revisions import Extracted

log = logging.getLogger(__name__)

# Oldest first. A release that brings a new extractor keeps the one before it here: an index is
# queried through the extractor that made it, and serves until a re-index has replaced it.
EXTRACTORS: dict[str, type[Extractor]] = {EXTRACTOR_VERSION: Extractor}

VECTOR_TYPE = np.dtype("<f2")
_LOOK_AGAIN_SECONDS = 10


def current_version() -> str:
    return next(reversed(EXTRACTORS))


def fetch_weights(settings: Settings) -> str | None:
    """Download the weights if need be. Returns why they cannot be had, or None."""
    try:
        load_embedder(settings)
    except UnavailableError as error:
        log.warning("Answering by outline alone: %s", error)
        return str(error)
    return None


def stored_form(version: str, description: Description) -> Extracted:
    if description.vector is None:
        raise ValueError("A photo without a leaf has no descriptor.")
    return Extracted(
        version, description.embedded, description.vector.astype(VECTOR_TYPE).tobytes()
    )


class Extractors:
    """Never downloads: that is for start-up, not for a job."""

    def __init__(self, settings: Settings, *, cached: bool = False) -> None:
        self._settings = settings
        self._cache = settings.cache if cached else None
        self._embedder: Embedder | None = None
        self._looked_at = -float("inf")

    def embedder(self, *, look_now: bool = False) -> Embedder | None:
        due = look_now or time.monotonic() - self._looked_at > _LOOK_AGAIN_SECONDS
        if self._embedder is None and due:
            try:
                self._embedder = load_embedder(self._settings, download=False)
            except UnavailableError:
                self._looked_at = time.monotonic()
        return self._embedder

    def get(self, version: str) -> Extractor:
        if version not in EXTRACTORS:
            raise UnavailableError(
                f"The index was made by extractor {version}, which this release lacks. "
                "Upgrade this worker, or run `leafwise reindex`.",
                "extractor_missing",
            )
        return EXTRACTORS[version](self.embedder(), self._cache)
