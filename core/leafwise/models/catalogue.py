"""The models that Leafwise knows by name. To add one, add an entry."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

from leafwise.models.descriptor import Layout
from leafwise.models.networks.specs import Backbone, NamesNetwork, OnnxEncoder, Published, Tower


@dataclass(frozen=True)
class Views:
    """What the backbone sees, with sizes in patches along a side. Descriptors depend on these."""

    cut_out: int = 18
    frame: int = 22  # a frame that is not square has about as many patches in all
    close_up: int = 14  # the leaf as it lies on its paper
    cut_out_share: float = 1.0  # of the cut-out's embedding, in the close-up's


@dataclass(frozen=True)
class Model:
    id: str  # what an operator calls it
    # What indexes and stored descriptors call it. Whatever changes a descriptor needs a new one:
    # decoding, masks, features, views, a network or the layout.
    version: str
    about: str
    backbone: Backbone  # the network that learns from photos
    views: Views
    scorers: tuple[str, ...]  # keys of `leafwise.index.scorers.SCORERS`, the most telling first
    names: NamesNetwork | None = None
    top1: float | None = None  # on trees outdoors, as docs/research/recognition.md measures it

    @cached_property
    def layout(self) -> Layout:
        width, names = self.backbone.width, self.names.width if self.names else 0
        return Layout(width, width * self.backbone.has_patch_tokens, names)


def _siglip(weights: Published, width: int, heads: int, side: int) -> NamesNetwork:
    half = (0.5, 0.5, 0.5)
    image = Tower(
        weights.name, weights, width, heads, 16, "vision_model.", half, half, "FastGelu", "scaled"
    )
    tokenizer = replace(
        weights,
        file="tokenizer.json",
        sha256="cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    )
    return NamesNetwork(image, replace(image, prefix="text_model."), tokenizer, side)


_DINOV2_SMALL = Published(
    "facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
_DINOV2_BASE = Published(
    "facebook/dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
)
_DINOV2_LARGE = Published(
    "facebook/dinov2-large",
    revision="47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
    sha256="399fba97a95f22c36834418bc69373364a99af3a1153da1c0fb31db567c92e23",
)
_SIGLIP_BASE = Published(
    "google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
)
_SIGLIP_LARGE = Published(
    "google/siglip2-large-patch16-256",
    revision="787800c8990e6f058423089178e718139608408c",
    sha256="fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
)

_BY_PHOTOS = ("leaves", "silhouettes", "scenes", "outlines")

SMALL = Model(
    id="dinov2-small",
    version="dinov2-small@2",
    about="The quickest. It knows only species that have photos. An 88 MB download.",
    backbone=Tower(_DINOV2_SMALL.name, _DINOV2_SMALL, width=384, heads=6),
    views=Views(),
    scorers=_BY_PHOTOS,
    top1=0.53,
)
_BASE = Model(
    id="dinov2-base",
    version="dinov2-base@2",
    about="It knows only species that have photos, better than small. A 346 MB download.",
    backbone=Tower(_DINOV2_BASE.name, _DINOV2_BASE, width=768, heads=12, exact_blocks=4),
    # Unlike small, it makes little of a cut-out whose blank patches are left out.
    views=Views(frame=20, cut_out_share=0),
    scorers=_BY_PHOTOS,
    top1=0.61,
)
DEFAULT = replace(
    _BASE,
    id="standard",
    version="standard@2",
    about="It knows species by their names, and better with photos. A 1.9 GB download.",
    scorers=(*_BY_PHOTOS, "names"),
    names=_siglip(_SIGLIP_BASE, width=768, heads=12, side=14),
    top1=0.67,
)
_LARGE = replace(
    DEFAULT,
    id="large",
    version="large@2",
    about="The most accurate, at about three times the time. A 4.8 GB download.",
    backbone=Tower(_DINOV2_LARGE.name, _DINOV2_LARGE, width=1024, heads=16, precision="scaled"),
    views=Views(frame=16, cut_out_share=0),
    names=_siglip(_SIGLIP_LARGE, width=1024, heads=16, side=16),
    top1=0.73,
)
CATALOGUE = (DEFAULT, _LARGE, SMALL, _BASE)
OPERATORS = "The operator's own."


def operators_model(id_: str, backbone: Backbone) -> Model:
    """`dinov2-small` on another backbone, whose name is a digest of its files."""
    views = SMALL.views
    if isinstance(backbone, OnnxEncoder):
        side = max(ceil(backbone.size / backbone.patch), views.close_up)
        views = Views(side, side, side)
    version = f"{id_}@{SMALL.version.rpartition('@')[2]}-{backbone.name}"
    return Model(id_, version, OPERATORS, backbone, views, SMALL.scorers)


def id_of(version: str) -> str:
    """What the operator calls the model of a stored descriptor."""
    return version.rpartition("@")[0] or version
