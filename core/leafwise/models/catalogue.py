"""The models that Leafwise knows by name. To add one, add an entry."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from leafwise.models.descriptor import Layout
from leafwise.models.networks.specs import (
    Backbone,
    ClassifierHead,
    NamesNetwork,
    Published,
    TextEncoder,
    Tower,
)

OPERATORS = "The operator's own."
WITH_NAMES = "+names"  # ends the version of an operator's model that knows names
CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_BY_PHOTOS = ("leaves", "silhouettes", "scenes", "outlines")


@dataclass(frozen=True)
class Views:
    """What the backbone sees, with sizes in patches along a side. Descriptors depend on these."""

    cut_out: int = 18
    frame: int = 22  # a frame that is not square has about as many patches in all
    close_up: int = 14  # the leaf as it lies on its paper
    cut_out_share: float = 1.0  # of the cut-out's embedding, in the close-up's
    # How a frame meets a network that was trained on squares alone: its middle, or all of it.
    fit: Literal["oblong", "square", "squeezed"] = "oblong"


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
    caution: str = ""  # what flatters it in a comparison

    @cached_property
    def layout(self) -> Layout:
        return Layout(*self.backbone.widths, self.names.width if self.names else 0)

    @property
    def downloads(self) -> list[Published]:
        """Its files on the hub. An operator's own model has none."""
        own = [self.backbone.weights] if isinstance(self.backbone, Tower) else []
        files = dict.fromkeys([*own, *(self.names.files if self.names else ())])
        return [each for each in files if isinstance(each, Published)]

    @property
    def licence(self) -> str:
        """What to say before a download. Empty unless a licence restricts its use."""
        return " ".join(dict.fromkeys(each.licence for each in self.downloads if each.licence))


def siglip(
    image: Tower, text: Tower, tokenizer: Published | Path, pad: str = "<pad>"
) -> tuple[Tower, TextEncoder]:
    image, text = (replace(t, activation="FastGelu", precision="scaled") for t in (image, text))
    # Of ten prompts that were tried, the bare name does best alone.
    prompts = ("{scientific}", "{scientific} tree", "leaves of {scientific}", "{english}")
    half = (0.5, 0.5, 0.5)
    return replace(image, mean=half, std=half), TextEncoder(text, tokenizer, prompts, pad)


def clip(
    image: Tower, text: Tower, tokenizer: Published | Path, width: int
) -> tuple[Tower, TextEncoder]:
    image, text = (
        replace(t, epsilon=1e-5, projection=width, precision="scaled") for t in (image, text)
    )
    # The forms of caption that BioCLIP was trained on, less those with higher ranks.
    prompts = ("a photo of {scientific}.", "a photo of {scientific} with common name {english}.")
    encoder = TextEncoder(replace(text, causal=True), tokenizer, prompts)
    return replace(image, mean=CLIP_MEAN, std=CLIP_STD), encoder


def one_network(
    id_: str,
    version: str,
    about: str,
    image: Tower,
    species: TextEncoder | ClassifierHead,
    side: int,
    caution: str = "",
) -> Model:
    """A model whose backbone knows names too, so that a frame passes through one network only."""
    names = NamesNetwork(image, species, side, Path(image.name, "names.npz"))
    views = Views(side, side, side, cut_out_share=0, fit="squeezed")
    if names.is_classifier:  # it is a DINOv2, which takes any grid
        views = Views(frame=side, cut_out_share=0)
    return Model(id_, version, about, image, views, (*_BY_PHOTOS, "names"), names, caution=caution)


def _siglip2(weights: Published, width: int, heads: int, side: int) -> NamesNetwork:
    image = Tower(weights.name, weights, width, heads, 16, "vision_model.")
    tokenizer = replace(
        weights,
        file="tokenizer.json",
        sha256="cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    )
    vectors = Path(__file__).with_name("starter") / f"{weights.name}.npz"
    towers = siglip(image, replace(image, prefix="text_model."), tokenizer)
    return NamesNetwork(*towers, side, vectors)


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
_BIOCLIP_2 = Published(
    "imageomics/bioclip-2",
    revision="2957b322090f9cb17ae72c71981c7218a28d81e0",
    sha256="b7b2bf6fbc95799e42630e394cf95803892ab447c1a8ab629dbc82fbeaf7dfef",
    file="open_clip_model.safetensors",
)
_PLANTCLEF_2024 = Published(
    "vincent-espitalier/dino-v2-reg4-with-plantclef2024-weights",
    revision="24656bb424790575adcbd7954ceefb1d87ec8b24",
    sha256="815a8908af8f3ee3c5ebe76030d06925a981b1af5c929f26d7c64f9fecde8ff4",
    file="vit_base_patch14_reg4_dinov2_lvd142m_pc24_onlyclassifier_then_all.safetensors",
    licence="PlantCLEF's weights are for non-commercial use only (CC BY-NC 4.0).",
)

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
    backbone=Tower(_DINOV2_BASE.name, _DINOV2_BASE, width=768, heads=12, precision="scaled-mlp"),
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
    names=_siglip2(_SIGLIP_BASE, width=768, heads=12, side=14),
    top1=0.67,
)
_LARGE = replace(
    DEFAULT,
    id="large",
    version="large@2",
    about="The most accurate, at about three times the time. A 4.8 GB download.",
    backbone=Tower(_DINOV2_LARGE.name, _DINOV2_LARGE, width=1024, heads=16, precision="scaled"),
    views=Views(frame=16, cut_out_share=0),
    names=_siglip2(_SIGLIP_LARGE, width=1024, heads=16, side=16),
    top1=0.73,
)
_BIOCLIP = one_network(
    "bioclip-2",
    "bioclip-2@2",
    "Trained on photos of living things. Not measured by Leafwise. A 1.7 GB download.",
    *clip(
        Tower(_BIOCLIP_2.name, _BIOCLIP_2, width=1024, heads=16, prefix="visual."),
        Tower(_BIOCLIP_2.name, _BIOCLIP_2, width=768, heads=12),
        replace(_BIOCLIP_2, file="tokenizer.json", sha256=None),
        width=768,
    ),
    side=16,
    caution="BioCLIP has seen iNaturalist's photos, so it scores too well on any gathered there.",
)
_PLANTCLEF = one_network(
    "plantclef-2024",
    "plantclef-2024@2",
    "Trained on 7,806 plants of south-west Europe. Not measured by Leafwise. A 0.4 GB download, "
    "for non-commercial use only.",
    Tower(_PLANTCLEF_2024.name, _PLANTCLEF_2024, width=768, heads=12, precision="scaled-mlp"),
    ClassifierHead(
        replace(
            _PLANTCLEF_2024,
            file="species_id_mapping.txt",
            sha256="5891b9ba98c6c5ae7fed925caab252e0bcde82182a077e192a9455d35f083072",
        )
    ),
    side=24,  # it was trained on 37, which is said to gain little for three times the time
)
CATALOGUE = (DEFAULT, _LARGE, SMALL, _BASE, _BIOCLIP, _PLANTCLEF)


def knows_names(name: str) -> bool:
    """By its version, or a catalogue model by its id."""
    listed = any(model.names and name in (model.id, model.version) for model in CATALOGUE)
    return listed or name.endswith(WITH_NAMES)


def id_of(version: str) -> str:
    """What the operator calls the model of a stored descriptor."""
    return version.rpartition("@")[0] or version
