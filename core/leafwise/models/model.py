"""A model: all that decides a photo's descriptor, and how descriptors are compared."""

from dataclasses import dataclass
from functools import cached_property

from leafwise.models.backbones.specs import Backbone
from leafwise.models.channels import Channels, channels_of
from leafwise.models.layout import Layout
from leafwise.models.tuning import Tuning


@dataclass(frozen=True)
class Model:
    id: str  # what an operator calls it
    # What indexes and stored descriptors call it. Whatever changes a descriptor needs a new one:
    # decoding, masks, features, views, the graph or the layout.
    version: str
    about: str
    backbone: Backbone
    segmenter: str  # its version
    tuning: Tuning
    sees_scenes: bool = True  # otherwise it traces a leaf in every photo, by guessing if need be
    successor: str | None = None  # the id of the model that a re-index moves on to

    @cached_property
    def layout(self) -> Layout:
        width = self.backbone.width
        return Layout(width, width * self.backbone.has_patch_tokens, self.sees_scenes)

    @cached_property
    def channels(self) -> Channels:
        return channels_of(self.layout, self.tuning)
