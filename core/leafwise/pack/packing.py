"""A pack's files. docs/reference/packs.md describes them for those who write an app."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from leafwise.models.catalogue import SMALL
from leafwise.pack.classifier import VERDICTS, Classifier
from leafwise.pack.describing import describe
from leafwise.pack.graph_builder import Graph
from leafwise.pack.portable_network import Built

# Whatever a library's own model is, its pack is on this one: a larger is too much for a phone.
MODEL = SMALL
FORMAT = 1  # raise it when an app that reads today's packs could not read the next
PICTURE_BYTES = 1_200_000  # for all species, up to the count that has the smallest pictures
_PICTURE_STEPS = ((192, 70), (160, 60), (128, 55), (112, 45), (96, 40), (80, 35))  # side, quality


class Picture(NamedTuple):
    thumbnail: bytes
    credit: str
    licence: str


class Entry(NamedTuple):
    facts: Mapping[str, Any]  # from its `id` and `scientific_name` on
    picture: Picture | None = None


def model_files(classifier: Classifier, network: Built) -> dict[str, bytes]:
    """The graph, and the two files of weights that it names."""
    graph = Graph()
    photo = describe(graph, MODEL, network, as_silhouette=classifier.of_silhouettes)
    scores, closeness = classifier.answer(photo)
    model = graph.model(
        scores=(scores, [len(classifier.species)]), closeness=(closeness.reshape(1), [1])
    )
    return {"model.onnx": model} | {name: bytes(each) for name, each in graph.files.items()}


def pack_files(
    classifier: Classifier, network: Built, entries: Sequence[Entry]
) -> dict[str, bytes]:
    """By name. There is an entry for each of the classifier's species, in its order."""
    files = model_files(classifier, network) | _species_files(entries)
    about = {
        "format": FORMAT,
        "model": MODEL.id,
        "leaves_on_paper_only": classifier.of_silhouettes,
        "verdicts": VERDICTS,
        "files": [listing(name, content) for name, content in files.items()],
    }
    version = hashlib.sha256(_json(about)).hexdigest()[:16]
    return files | {"pack.json": _json({"version": version} | about)}


def listing(name: str, content: bytes) -> dict[str, Any]:
    return {"name": name, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def _species_files(entries: Sequence[Entry]) -> dict[str, bytes]:
    allowance = PICTURE_BYTES // max(sum(each.picture is not None for each in entries), 1)
    pictures, species = bytearray(), []
    for facts, picture in entries:
        shown = None
        if picture is not None and (small := _reduced(picture.thumbnail, allowance)):
            place = {"offset": len(pictures), "size": len(small)}
            shown = place | {"credit": picture.credit, "licence": picture.licence}
            pictures += small
        species.append({**facts, "picture": shown})
    return {"species.json": _json(species), "pictures.bin": bytes(pictures)}


def _reduced(thumbnail: bytes, allowance: int) -> bytes | None:
    """The best square WebP within the allowance, or else the smallest. None if it is damaged."""
    try:
        whole = Image.open(io.BytesIO(thumbnail)).convert("RGB")
    except OSError:
        return None
    for side, quality in _PICTURE_STEPS:
        stream = io.BytesIO()
        ImageOps.fit(whole, (side, side)).save(stream, "WEBP", quality=quality)
        if stream.tell() <= allowance:
            break
    return stream.getvalue()


def _json(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
