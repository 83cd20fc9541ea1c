"""From a photo to its descriptor."""

import hashlib
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from leafwise.arrays import Floats, Pixels
from leafwise.computing.cache import ArrayCache
from leafwise.features import outline_features
from leafwise.imaging import Photo
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import (
    EMBEDDED,
    FORM,
    KIND,
    OUTLINE,
    RESOLUTION,
    Description,
    Kind,
    stored,
)
from leafwise.models.flaws import find_flaws, picture_kind
from leafwise.models.form import blade_form, petiole_length
from leafwise.models.networks.loading import load_embedder
from leafwise.models.networks.specs import Embedder
from leafwise.models.networks.weights import checked_file
from leafwise.models.species_names import require_vectors
from leafwise.models.starter import shipped
from leafwise.models.views import scenes
from leafwise.models.views.cut_out import cut_out_view
from leafwise.models.views.pose import Pose, find_pose
from leafwise.models.views.view import View
from leafwise.photos.hint import Hint
from leafwise.photos.organs import may_be_leaf
from leafwise.segmentation import Segmentation, segment, segment_all
from leafwise.settings import Settings

_VISIBLE_LENGTHS = (30, 250)  # of a leaf, in pixels, as far as the network can tell them apart
_BLANK_SPREAD = 4.0  # grey levels' deviation, below which a frame shows nothing
_BLANK_SIDE = 64
_FRAMES = {
    "oblong": scenes.frame_view,
    "square": scenes.square_view,
    "squeezed": scenes.squeezed_view,
}


@dataclass(frozen=True)
class Look:
    description: Description
    leaf: Segmentation  # not `found` if no outline was traced
    leaves: list[Segmentation]  # all that were traced, the largest first


def load_describer(
    model: Model, settings: Settings, *, download: bool = True, cached: bool = False
) -> "Describer":
    """With all of the model's networks. Raises UnavailableError (`weights_missing`).

    A `cached` one keeps each embedding on disk, for photos that will be described again.
    """
    backbone, names = load_embedder(model.backbone, settings, download=download), None
    if network := model.names:
        is_same = network.image == model.backbone
        names = backbone if is_same else load_embedder(network.image, settings, download=download)
        if download:  # so that one start with a network is enough for new names too
            checked_file(network.files[-1], settings, download=True)
        require_vectors(network, settings, download=download)
    return Describer(model, backbone, names, settings.cache if cached else None)


@dataclass(frozen=True, eq=False)
class Describer:
    """Describes photos. Without its networks, a descriptor holds the outline features alone."""

    model: Model
    backbone: Embedder | None = None
    names: Embedder | None = None
    cache: Path | None = None
    unused: Collection[str] = ()  # scorers that know no species: what only they read stays zeros

    @property
    def embeds(self) -> bool:
        return self.backbone is not None

    def look(
        self,
        photo: Photo,
        hint: Hint | None = None,
        organ: str = "auto",
        *,
        guess: bool = False,
        specimen: bool = False,
    ) -> Look:
        """Where no leaf stands out, the scene is described and no outline is traced.

        `guess` traces the likeliest leaf instead, for a library that knows no scenes. A `specimen`
        is to join a library, and on paper it is spared a second network for names, which adds
        nothing to a library's figures there. Its label, like a hint, is a person's word that it
        shows a plant.
        """
        look = self.unscreened(photo, hint, organ, guess=guess, specimen=specimen)
        return (
            look if specimen or hint else replace(look, description=self.screened(look.description))
        )

    def screened(self, photo: Description) -> Description:
        """Without its vector, if a caption for a thing fits it better than any for a plant."""
        if photo.vector is None or not (self.names and self.model.names):
            return photo
        captions, seen = shipped(self.model.names), photo.vector[self.model.layout.names]
        if not len(captions.things):
            return photo
        plants = max((each @ seen).max() for each in (captions.plants, captions.species))
        return photo if plants >= (captions.things @ seen).max() else replace(photo, vector=None)

    def unscreened(
        self, photo: Photo, hint: Hint | None, organ: str, *, guess: bool, specimen: bool
    ) -> Look:
        seconds: dict[str, float] = {}
        guess |= not self.embeds
        with _timed(seconds, "segment"):
            leaves: list[Segmentation] = []
            if hint is not None:
                leaf = segment(photo, hint=hint)
            elif guess or may_be_leaf(organ):
                leaf, leaves = segment_all(photo, guess=guess)
            else:
                nothing = np.zeros(photo.rgb.shape[:2], bool)
                leaf = Segmentation(nothing, nothing, cluttered=True)
        leaves = (leaves or [leaf]) if leaf.found else []
        if not leaf.found and (guess or not leaf.cluttered or _is_blank(photo.rgb)):
            return Look(Description(None, self.embeds, (), organ, seconds), leaf, leaves)

        layout, flaws = self.model.layout, tuple[str, ...]()
        vector = np.zeros(layout.size)
        vector[KIND], vector[EMBEDDED] = Kind.UNTRACED, self.embeds
        if leaf.found:
            flaws = self._describe_leaf(vector, photo.rgb, leaf, seconds)
        elif "scenes" not in self.unused:
            with _timed(seconds, "embed"):
                vector[layout.scene] = self._whole(self._frame(photo.rgb))
        is_spared = specimen and vector[KIND] < Kind.CLUTTERED and self.names is not self.backbone
        if self.names and not is_spared:
            with _timed(seconds, "embed"):
                seen = scenes.around(photo.rgb, leaf.whole) if leaf.found else photo.rgb
                vector[layout.names] = self._for_names(seen, vector[layout.scene])
        vector[layout.scene] = _sized(vector[layout.scene])
        return Look(Description(stored(vector), self.embeds, flaws, organ, seconds), leaf, leaves)

    def _describe_leaf(
        self, vector: Floats, rgb: Pixels, leaf: Segmentation, seconds: dict[str, float]
    ) -> tuple[str, ...]:
        """Fills `vector`, and returns the photo's flaws."""
        layout = self.model.layout
        with _timed(seconds, "outline"):
            pose, kind = find_pose(leaf), picture_kind(rgb, leaf)
            length = max(cv2.boundingRect(leaf.whole.view(np.uint8))[2:])
            vector[KIND], vector[RESOLUTION] = kind, np.log(np.clip(length, *_VISIBLE_LENGTHS))
            vector[OUTLINE] = outline_features(leaf.mask if leaf.detail is None else leaf.detail)
            vector[FORM], vector[layout.petiole] = blade_form(pose), petiole_length(pose)
            flaws = find_flaws(rgb, leaf)
        if self.embeds:
            with _timed(seconds, "embed"):
                if self.model.views.cut_out_share or {"leaves", "silhouettes"} - {*self.unused}:
                    self._add_cut_out(vector, rgb, pose, kind)
                if kind != Kind.SILHOUETTE:
                    self._add_scene(vector, rgb, leaf)
        if kind == Kind.SILHOUETTE:
            vector[layout.margin.stop :] = 0
        return flaws

    def _add_cut_out(self, vector: Floats, rgb: Pixels, pose: Pose, kind: Kind) -> None:
        layout, backbone = self.model.layout, self.model.backbone
        view = cut_out_view(rgb, pose, kind, self.model.views.cut_out, backbone.patch)
        pooled = self._embed(self.backbone, backbone.name, view, tokens=True)
        parts = np.split(pooled, np.cumsum([layout.width, layout.token_width]))
        vector[layout.cut_out], vector[layout.texture], vector[layout.margin] = parts

    def _add_scene(self, vector: Floats, rgb: Pixels, leaf: Segmentation) -> None:
        layout, views, patch = self.model.layout, self.model.views, self.model.backbone.patch
        on_paper = not leaf.cluttered and scenes.lies_on_paper(rgb, leaf.whole)
        if not (on_paper or leaf.cluttered):
            vector[KIND] = Kind.OFF_PAPER
        if {"leaves", "scenes"} <= {*self.unused}:
            return
        view = scenes.close_up_view(rgb, leaf.whole, views.close_up, patch, on_paper=on_paper)
        seen = _sized(self._whole(view)) + views.cut_out_share * _sized(vector[layout.cut_out])
        vector[layout.close_up] = _sized(seen)
        if not on_paper:
            shown = rgb if leaf.cluttered else scenes.around(rgb, leaf.whole)
            vector[layout.scene] = self._whole(self._frame(shown))

    def _whole(self, view: View) -> Floats:
        pooled = self._embed(self.backbone, self.model.backbone.name, view)
        return pooled[: self.model.layout.width].astype(np.float64)

    def _frame(self, rgb: Pixels) -> View:
        views = self.model.views
        return _FRAMES[views.fit](rgb, views.frame, self.model.backbone.patch)

    def _for_names(self, rgb: Pixels, scene: Floats) -> Floats:
        """A backbone that knows names has seen the `scene` already, if there is one."""
        network = self.model.names
        assert network is not None
        if self.names is self.backbone:
            seen = scene if scene.any() else self._whole(self._frame(rgb))
        else:
            view = scenes.squeezed_view(rgb, network.side, network.image.patch)
            seen = self._embed(self.names, network.image.name, view)[: network.width]
        return np.append(seen, 1) if network.is_classifier else _sized(seen.astype(np.float64))

    def _embed(
        self, network: Embedder | None, name: str, view: View, *, tokens: bool = False
    ) -> Floats:
        assert network is not None
        if self.cache is None:
            return _pooled(network, view, tokens)
        cache = ArrayCache(self.cache, f"embeddings-{name}")
        key = hashlib.sha256(view.picture.tobytes() + view.cover.tobytes()).hexdigest()
        if not (entry := cache.get(key)):
            cache.put(key, entry := {"pooled": _pooled(network, view, tokens)})
        return entry["pooled"]


def _pooled(network: Embedder, view: View, tokens: bool) -> Floats:
    """The picture's embedding. With `tokens`, the blade's texture and the margin at two depths."""
    picture, middle, last = network.embed(view.picture, view.shown, tokens=tokens)
    if not tokens:
        return picture.astype(np.float16)
    cover = view.cover[view.shown]
    shares = np.array([cover, np.sqrt(cover * (1 - cover))]) + 1e-6
    blade, margin = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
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
    seconds[stage] = seconds.get(stage, 0) + time.perf_counter() - started
