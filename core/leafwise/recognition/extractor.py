"""From a photo to its descriptor."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from leafwise.arrays import Floats
from leafwise.cache import ArrayCache
from leafwise.features import FEATURES_VERSION, outline_features
from leafwise.hint import Hint
from leafwise.imaging import Photo
from leafwise.recognition import vectors
from leafwise.recognition.embedder import NETWORK_VERSION, Embedder
from leafwise.recognition.flaws import find_flaws, picture_kind
from leafwise.recognition.vectors import Kind, Vectors
from leafwise.recognition.views import View, frame_view, leaf_views
from leafwise.segmentation import SEGMENTER_VERSION, Segmentation, segment

_VIEWS_VERSION = "0"  # raise it whenever a view, its pooling or the vector's layout changes
EXTRACTOR_VERSION = f"s{SEGMENTER_VERSION}-f{FEATURES_VERSION}-n{NETWORK_VERSION}-v{_VIEWS_VERSION}"


@dataclass(frozen=True)
class Description:
    segmentation: Segmentation
    vector: Vectors | None  # None if the photo shows no leaf
    embedded: bool
    flaws: tuple[str, ...] = ()  # keys of FLAWS
    seconds: dict[str, float] = field(default_factory=dict)  # by stage


class Extractor:
    """Describes photos. Without an embedder, a descriptor holds the outline features alone."""

    version = EXTRACTOR_VERSION
    size = vectors.SIZE

    def __init__(self, embedder: Embedder | None, cache: Path | None = None) -> None:
        self._embedder = embedder
        namespace = f"embeddings-n{NETWORK_VERSION}-v{_VIEWS_VERSION}"
        self._cache = None if cache is None else ArrayCache(cache, namespace)

    @property
    def embeds(self) -> bool:
        return self._embedder is not None

    def reference(self, photo: Photo, hint: Hint | None = None) -> Description:
        """Describe a leaf for the library."""
        return self.query(photo, hint)

    def query(self, photo: Photo, hint: Hint | None = None) -> Description:
        """Describe a leaf to identify."""
        seconds: dict[str, float] = {}
        with _timed(seconds, "segment"):
            leaf = segment(photo, hint=hint)
        if not leaf.found:
            return Description(leaf, None, self.embeds, (), seconds)
        with _timed(seconds, "outline"):
            outline = outline_features(leaf.mask if leaf.detail is None else leaf.detail)
            kind = picture_kind(photo.rgb, leaf)
            flaws = find_flaws(photo.rgb, leaf)
        shape = appearance = None
        if self._embedder is not None:
            with _timed(seconds, "embed"):
                silhouette, cut_out = leaf_views(photo.rgb, leaf)
                shape = self._embed(self._embedder, silhouette, "shape")
                if kind != Kind.SILHOUETTE:
                    view = frame_view(photo.rgb) if leaf.cluttered else cut_out
                    appearance = self._embed(self._embedder, view, "appearance")
        vector = vectors.pack(kind, outline, shape, appearance)
        return Description(leaf, vector, self.embeds, flaws, seconds)

    def _embed(self, embedder: Embedder, view: View, part: str) -> Floats:
        key = part + hashlib.sha256(view.picture.tobytes() + view.cover.tobytes()).hexdigest()
        if self._cache and (known := self._cache.get(key)) is not None:
            return known
        shown = view.cover >= min(0.005, view.cover.max())
        cover = view.cover[shown]
        margin = np.sqrt(cover * (1 - cover)) + 1e-6
        early, late = embedder.tokens(view.picture, shown, (10, 12))
        embedding: Floats = np.r_[late[0], margin @ early[1:] / margin.sum()].astype(np.float16)
        if self._cache:
            self._cache.put(key, embedding)
        return embedding


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - started
