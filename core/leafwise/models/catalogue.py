"""The models that Leafwise knows by name. To add one, add an entry."""

from dataclasses import replace
from math import ceil, inf

from leafwise.models.backbones.specs import Backbone, Dinov2, OnnxEncoder, Published
from leafwise.models.model import Model
from leafwise.models.tuning import Doubt, Kernel, Matching, Tuning, Views

_SMALL = Dinov2(
    "dinov2-small",
    Published(
        "facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
    width=384,
    heads=6,
)
_BASE = Dinov2(
    "dinov2-base",
    Published(
        "facebook/dinov2-base",
        revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    ),
    width=768,
    heads=12,
    exact_blocks=4,
)

_SCENES = Matching(
    rank=128,
    shrinkage=0.5,
    resolution_range=0,
    shortlist=64,
    mean_share=0.6,
    leaf_share=0.2,
    kernel=Kernel(),
    crowding_penalty=0.15,
    scarcity_bonus=0.12,
    stranger_share=1,
    paper_trust=1.6,
    doubt=Doubt(
        confident_assurance=3.0,
        unusual=inf,
        genus_assurance=0.9,
        unknown=inf,
        unknown_resemblance=0.3,
    ),
)
_OUTDOORS = replace(
    _SCENES, mean_share=0.4, leaf_share=0.1, doubt=replace(_SCENES.doubt, confident_assurance=2.7)
)
_FIRST_TUNING = Tuning(
    views=Views(frame=12),
    fused=Matching(rank=160, shrinkage=0.3),
    # Its queries are mostly photos, which resemble no silhouette closely.
    silhouette=Matching(96, 0.1, outline_emphasis=4, grid_emphasis=1, least_typical=0.16),
    outline=Matching(rank=64, shrinkage=0.25),
    scene=Matching(rank=64, shrinkage=0.9, cluttered_trust=0.7),
    outdoors=_OUTDOORS,  # unused: it traces every photo
)

_TUNING = Tuning(
    views=Views(),
    fused=replace(
        _FIRST_TUNING.fused,
        close_up_emphasis=2,
        crowding_penalty=0.3,
        scarcity_bonus=0.09,
        peer_bonus=0.13,
        resemblance_penalty=0.6,
        assumed_distance=0.12,
        doubt=Doubt(confident_assurance=2.75, genus_assurance=1.06, unknown_resemblance=0.5),
    ),
    # Few photos come this close to a silhouette. Below it, missing species pass as often as known.
    silhouette=replace(
        _FIRST_TUNING.silhouette, doubt=Doubt(confident_assurance=3.05, genus_assurance=1.25)
    ),
    # By outline alone, a missing species passes for a wrong genus too often to state one.
    outline=replace(_FIRST_TUNING.outline, doubt=Doubt(genus_assurance=inf)),
    scene=replace(_SCENES, doubt=replace(_SCENES.doubt, unknown_resemblance=0.25)),
    outdoors=_OUTDOORS,
)

_BASE_TUNING = replace(
    _TUNING,
    # Unlike small, it makes little of a cut-out whose blank patches are left out.
    views=Views(frame=20, cut_out_share=0),
    fused=replace(_TUNING.fused, outline_emphasis=4, form_emphasis=6, grid_emphasis=6),
    outdoors=replace(_OUTDOORS, doubt=replace(_OUTDOORS.doubt, confident_assurance=2.85)),
)

DEFAULT = Model(
    id="dinov2-small",
    version="dinov2-small@2",
    about="Quick, and good on paper and outdoors. An 88 MB download.",
    backbone=_SMALL,
    segmenter="2",
    tuning=_TUNING,
)
FIRST = Model(
    id="s1-f3-n1-v1",
    version="s1-f3-n1-v1",
    about="The model of Leafwise 0.1, for leaves on paper. Kept so that its indexes answer.",
    backbone=_SMALL,
    segmenter="1",
    tuning=_FIRST_TUNING,
    sees_scenes=False,
    successor=DEFAULT.id,
)
CATALOGUE = (
    DEFAULT,
    replace(
        DEFAULT,
        id="dinov2-base",
        version="dinov2-base@2",
        about="More accurate outdoors, at about three times the time. A 346 MB download.",
        backbone=_BASE,
        tuning=_BASE_TUNING,
    ),
    FIRST,
)
OPERATORS = "The operator's own."


def operators_model(id_: str, backbone: Backbone) -> Model:
    """The default model on another backbone, whose name is a digest of its files."""
    tuning = DEFAULT.tuning
    if isinstance(backbone, OnnxEncoder):
        side = max(ceil(backbone.size / backbone.patch), tuning.views.close_up)
        tuning = replace(tuning, views=Views(side, side, side))
    version = f"{id_}@{DEFAULT.version.rpartition('@')[2]}-{backbone.name}"
    return replace(
        DEFAULT, id=id_, version=version, about=OPERATORS, backbone=backbone, tuning=tuning
    )


def id_of(version: str) -> str:
    """What the operator calls the model of a stored descriptor."""
    known = (model.id for model in CATALOGUE if model.version == version)
    return next(known, version.rpartition("@")[0] or version)
