"""From a photo to its descriptor."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from leafwise.arrays import Floats
from leafwise.cache import ArrayCache
from leafwise.features import FEATURES_VERSION, outline_features
from leafwise.hint import Hint
from leafwise.imaging import Photo
from leafwise.models import vectors
from leafwise.models.embedder import LAYERS, NETWORK_VERSION, Embedder
from leafwise.models.flaws import find_flaws, picture_kind
from leafwise.models.form import blade_form, petiole_length
from leafwise.models.pose import find_pose
from leafwise.models.vectors import Vectors
from leafwise.models.views import View, cut_out_view, frame_view
from leafwise.segmentation import SEGMENTER_VERSION, Segmentation, segment

_VIEWS_VERSION = "1"  # raise it whenever a view, its pooling or the vector's layout changes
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
        """Describe a leaf for the library, which takes the same descriptor as a query."""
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
            pose, kind = find_pose(leaf), picture_kind(photo.rgb, leaf)
            form, petiole = blade_form(pose), petiole_length(pose)
            length = max(cv2.boundingRect(leaf.whole.view(np.uint8))[2:])
            flaws = find_flaws(photo.rgb, leaf)
        embedding = None
        if self._embedder is not None:
            with _timed(seconds, "embed"):
                rgb = photo.rgb
                view = frame_view(rgb) if leaf.cluttered else cut_out_view(rgb, pose, kind)
                embedding = self._embed(self._embedder, view)
        vector = vectors.pack(kind, length, outline, form, petiole, embedding)
        return Description(leaf, vector, self.embeds, flaws, seconds)

    def _embed(self, embedder: Embedder, view: View) -> Floats:
        if self._cache is None:
            return _pooled(embedder, view)
        key = hashlib.sha256(view.picture.tobytes() + view.cover.tobytes()).hexdigest()
        embedding = self._cache.get(key)
        if embedding is None:
            embedding = _pooled(embedder, view)
            self._cache.put(key, embedding)
        return embedding


def _pooled(embedder: Embedder, view: View) -> Floats:
    """The parts of a vector that the network gives: margin, class token and texture."""
    cover = view.cover[view.shown]
    shares = np.array([cover, np.sqrt(cover * (1 - cover))]) + 1e-6
    blade, margin = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
    middle, last = embedder.tokens(view.picture, view.shown, LAYERS)
    parts = [margin @ middle[1:], margin @ last[1:], last[0], blade @ middle[1:]]
    return np.concatenate(parts).astype(np.float16)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - started
