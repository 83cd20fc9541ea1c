"""Catalogue entries on the random checkpoints of `benchmarks/stand_ins.py`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from leafwise.imaging import Photo
from leafwise.index.vectors import unit
from leafwise.models.describer import load_describer
from leafwise.models.networks.loading import load_text_tower
from leafwise.models.networks.specs import TextEncoder
from leafwise.models.networks.weights import sha256_of
from leafwise.models.starter import shipped

TINY = Path(__file__).parents[1] / "core/models/checkpoints"
_TINY_SIZES = {
    "bioclip-2": ({"width": 24, "projection": 12}, {"width": 16, "projection": 12}),
    "plantclef-2024": ({"width": 16}, {}),
}


def file_in(folder, name):
    return next(folder.glob("*.safetensors")) if name.endswith(".safetensors") else folder / name


def on_stand_in(model, folder, **changes):
    """The entry with these files' checksums and, if they are the tiny ones, their sizes."""
    is_tiny = folder.parent == TINY

    def pinned(file):
        return replace(file, sha256=file.sha256 and sha256_of(file_in(folder, file.file)))

    def fitted(tower, sizes):
        sizes = sizes | {"heads": 2} if is_tiny else {}
        return replace(tower, weights=pinned(tower.weights), **sizes, **changes)

    of_image, of_text = _TINY_SIZES[model.id]
    image, by = fitted(model.backbone, of_image), model.names.species
    if isinstance(by, TextEncoder):
        by = replace(by, tower=fitted(by.tower, of_text))
    else:
        by = replace(by, classes=pinned(by.classes))
    return replace(model, backbone=image, names=replace(model.names, image=image, species=by))


def agreement(model, folder, settings):
    """Cosines to the reference library's vectors, each side with its own preprocessing."""
    with np.load(folder / "expected.npz") as stored:
        expected = dict(stored)
    describer, found = load_describer(model, settings), {}
    photos = [expected[f"photo{at}"] for at in range(len(expected["vectors"]))]
    looks = (describer.look(_photo(rgb), organ="bark", specimen=True) for rgb in photos)
    seen = np.array([look.description.vector[model.layout.names] for look in looks], np.float32)
    pairs = {"photos": (seen[:, : model.layout.width], expected["vectors"])}
    if "logits" in expected:
        pairs["logits"] = seen @ shipped(model.names).species.T, expected["logits"]
    else:
        tower, texts = load_text_tower(model.names.species, settings), expected["texts"].tolist()
        pairs["texts"] = np.array([tower.embed(text) for text in texts]), expected["text_vectors"]
        for text, ids in zip(texts, expected["ids"], strict=True):
            assert tower.token_ids(text) == np.trim_zeros(ids, "b").tolist(), text
    for name, (ours, theirs) in pairs.items():
        found[name] = unit(ours) @ unit(theirs).T
    return found


def _photo(rgb):
    return Photo(rgb, None, rgb.shape[1], rgb.shape[0])
