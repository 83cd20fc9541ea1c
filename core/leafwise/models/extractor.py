"""From a photo to its descriptor."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from leafwise.arrays import Floats, Pixels
from leafwise.computing.cache import ArrayCache
from leafwise.features import outline_features
from leafwise.imaging import Photo
from leafwise.models.backbones.specs import Embedder
from leafwise.models.description import Description
from leafwise.models.flaws import find_flaws, picture_kind
from leafwise.models.form import blade_form, petiole_length
from leafwise.models.layout import EMBEDDED, FORM, KIND, OUTLINE, RESOLUTION, Kind, stored
from leafwise.models.model import Model
from leafwise.models.paper_bias import paper_bias
from leafwise.models.views import scenes
from leafwise.models.views.cut_out import cut_out_view
from leafwise.models.views.pose import find_pose
from leafwise.models.views.view import View
from leafwise.photos.hint import Hint
from leafwise.photos.organs import may_be_leaf
from leafwise.segmentation import FIRST_SEGMENTER, SEGMENTER, Segmentation, segment, segment_all

_SEGMENTERS = {each.version: each for each in (FIRST_SEGMENTER, SEGMENTER)}
_VISIBLE_LENGTHS = (30, 250)  # of a leaf, in pixels, as far as the network can tell them apart
_BLANK_SPREAD = 4.0  # grey levels' deviation, below which a frame shows nothing
_BLANK_SIDE = 64


@dataclass(frozen=True)
class Look:
    description: Description
    leaf: Segmentation  # not `found` if no outline was traced
    leaves: list[Segmentation]  # all that were traced, the largest first

    def __iter__(self) -> Iterator[Any]:
        return iter((self.description, self.leaf))


class Extractor:
    """Describes photos. Without an embedder, a descriptor holds the outline features alone."""

    def __init__(self, model: Model, embedder: Embedder | None, cache: Path | None = None) -> None:
        self.model, self._embedder = model, embedder
        namespace = f"embeddings-{model.backbone.name}"
        self._cache = None if cache is None else ArrayCache(cache, namespace)

    @property
    def embeds(self) -> bool:
        return self._embedder is not None

    def look(
        self, photo: Photo, hint: Hint | None = None, organ: str = "auto", *, guess: bool = False
    ) -> Look:
        """A photo has one descriptor, whether it is to be named or to join a library.

        Where no leaf stands out, the scene is described and no outline is traced. `guess` traces
        the likeliest leaf instead, for a library that knows no scenes.
        """
        seconds: dict[str, float] = {}
        guess |= not (self.model.sees_scenes and self.embeds)
        with _timed(seconds, "segment"):
            segmenter = _SEGMENTERS[self.model.segmenter]
            leaves: list[Segmentation] = []
            if hint is not None:
                leaf = segment(photo, hint=hint, segmenter=segmenter)
            elif guess or may_be_leaf(organ):
                leaf, leaves = segment_all(photo, segmenter=segmenter, guess=guess)
            else:
                nothing = np.zeros(photo.rgb.shape[:2], bool)
                leaf = Segmentation(nothing, nothing, cluttered=True)
        leaves = (leaves or [leaf]) if leaf.found else []
        vector = np.zeros(self.model.layout.size)
        vector[EMBEDDED] = self.embeds
        flaws: tuple[str, ...] = ()
        if leaf.found:
            flaws = self._describe_leaf(vector, photo.rgb, leaf, seconds)
        elif guess or not leaf.cluttered or _is_blank(photo.rgb):
            return Look(Description(None, self.embeds, (), organ, seconds), leaf, leaves)
        else:
            with _timed(seconds, "embed"):
                vector[KIND] = Kind.UNTRACED
                vector[self.model.layout.scene] = self._direction(self._frame(photo.rgb))
        return Look(Description(stored(vector), self.embeds, flaws, organ, seconds), leaf, leaves)

    def _describe_leaf(
        self, vector: Floats, rgb: Pixels, leaf: Segmentation, seconds: dict[str, float]
    ) -> tuple[str, ...]:
        """Fills `vector`, and returns the photo's flaws."""
        layout, views, patch = self.model.layout, self.model.tuning.views, self.model.backbone.patch
        with _timed(seconds, "outline"):
            pose, kind = find_pose(leaf), picture_kind(rgb, leaf)
            length = max(cv2.boundingRect(leaf.whole.view(np.uint8))[2:])
            vector[KIND], vector[RESOLUTION] = kind, np.log(np.clip(length, *_VISIBLE_LENGTHS))
            vector[OUTLINE] = outline_features(leaf.mask if leaf.detail is None else leaf.detail)
            vector[FORM], vector[layout.petiole] = blade_form(pose), petiole_length(pose)
            flaws = find_flaws(rgb, leaf)
        if self.embeds:
            with _timed(seconds, "embed"):
                if leaf.cluttered and not layout.has_scene:
                    view = scenes.square_view(rgb, views.frame, patch)
                else:
                    view = cut_out_view(rgb, pose, kind, views.cut_out, patch)
                parts = np.split(self._embed(view), np.cumsum([layout.width, layout.token_width]))
                vector[layout.cut_out], vector[layout.texture], vector[layout.margin] = parts
                if layout.has_scene and kind != Kind.SILHOUETTE:
                    self._add_scene(vector, rgb, leaf)
        if kind == Kind.SILHOUETTE:
            vector[layout.margin.stop :] = 0
        return flaws

    def _add_scene(self, vector: Floats, rgb: Pixels, leaf: Segmentation) -> None:
        layout, views, patch = self.model.layout, self.model.tuning.views, self.model.backbone.patch
        on_paper = not leaf.cluttered and scenes.lies_on_paper(rgb, leaf.whole)
        view = scenes.close_up_view(rgb, leaf.whole, views.close_up, patch, on_paper=on_paper)
        seen = self._direction(view) + views.cut_out_share * _sized(vector[layout.cut_out])
        vector[layout.close_up] = _sized(seen)
        if on_paper:
            bias = views.paper_bias * layout.width**0.5 * paper_bias(self.model.version)
            vector[layout.scene] = _sized(vector[layout.close_up] - bias)
        elif leaf.cluttered:
            vector[layout.scene] = self._direction(self._frame(rgb))
        else:
            vector[KIND] = Kind.OFF_PAPER
            vector[layout.scene] = self._direction(self._frame(scenes.around(rgb, leaf.whole)))

    def _direction(self, view: View) -> Floats:
        return _sized(self._embed(view)[: self.model.layout.width].astype(np.float64))

    def _frame(self, rgb: Pixels) -> View:
        backbone, side = self.model.backbone, self.model.tuning.views.frame
        # A network without patches takes a square, and was not trained on squeezed pictures.
        view = scenes.frame_view if backbone.has_patch_tokens else scenes.square_view
        return view(rgb, side, backbone.patch)

    def _embed(self, view: View) -> Floats:
        if self._cache is None:
            return self._pooled(view)
        key = hashlib.sha256(view.picture.tobytes() + view.cover.tobytes()).hexdigest()
        if not (entry := self._cache.get(key)):
            self._cache.put(key, entry := {"pooled": self._pooled(view)})
        return entry["pooled"]

    def _pooled(self, view: View) -> Floats:
        """The picture's embedding, the blade's texture, and the margin at two depths."""
        assert self._embedder is not None
        cover = view.cover[view.shown]
        shares = np.array([cover, np.sqrt(cover * (1 - cover))]) + 1e-6
        blade, margin = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
        picture, middle, last = self._embedder.embed(view.picture, view.shown)
        parts = [picture, blade @ middle, margin @ middle, margin @ last]
        return np.concatenate(parts).astype(np.float16)


def _sized(embedding: Floats) -> Floats:
    """Its direction, in numbers of about unit size."""
    return np.asarray(embedding / (np.sqrt(np.mean(embedding**2)) + 1e-9))


def _is_blank(rgb: Pixels) -> bool:
    small = cv2.resize(rgb, (_BLANK_SIDE, _BLANK_SIDE), interpolation=cv2.INTER_LINEAR)
    return bool(small.std(axis=(0, 1)).max() < _BLANK_SPREAD)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - started
