"""From a name to a model: in the catalogue, in a folder, or on the hub."""

import hashlib
import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from leafwise.errors import InputError, UnavailableError
from leafwise.models.catalogue import CATALOGUE, Model, id_of, operators_model
from leafwise.models.networks import weights
from leafwise.models.networks.checkpoints import Checkpoint
from leafwise.models.networks.onnx_encoder import OnnxEmbedder
from leafwise.models.networks.specs import Backbone, OnnxEncoder, Tower
from leafwise.settings import Settings

ENCODER_SETTINGS = "encoder.json"
_HEAD_WIDTH = 64  # in every published DINOv2; timm's checkpoints do not record it
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class EncoderSettings(BaseModel):
    """The settings file of an ONNX encoder. Pixels run from 0 to 1 before `mean` and `std`."""

    model_config = ConfigDict(extra="forbid")

    size: int = Field(ge=14, le=1024)
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    axes: Literal["NCHW", "NHWC"] = "NCHW"
    output: str | None = None


def find_model(name: str, settings: Settings, *, download: bool = True) -> Model:
    """`name` is a catalogue id or version, a folder, or a repository of the hub."""
    for model in CATALOGUE:
        if name in (model.id, model.version):
            return model
    if (folder := Path(name).expanduser()).is_dir():
        return _from_folder(str(folder.resolve()), folder.resolve())
    if _REPOSITORY.fullmatch(name):
        return _from_folder(name, _fetched(name, settings, download))
    raise InputError(
        f"There is no model {name!r}. Choose from {', '.join(model.id for model in CATALOGUE)}, "
        "or name a folder, or a DINOv2 checkpoint on the hub as OWNER/NAME.",
        "unknown_model",
    )


def stored_model(version: str, settings: Settings, *, download: bool = False) -> Model:
    """The model that made an index or a descriptor, exactly as it was then."""
    try:
        model = find_model(id_of(version), settings, download=download)
    except InputError as error:
        problem = f"which is not here. {error}"
    else:
        if model.version == version:
            return model
        problem = "whose files have changed since."
    raise UnavailableError(
        f"The index was made by the model {version}, {problem} "
        "Put it back, upgrade this worker, or run `leafwise reindex --model`.",
        "extractor_missing",
    )


def _fetched(repository: str, settings: Settings, download: bool) -> Path:
    """A repository is downloaded once, so that a change on the hub cannot outdate an index."""
    folder = settings.cache / "checkpoints" / repository
    if (done := folder / "complete").exists():
        return folder
    if not download:
        raise weights.missing(f"{repository} has not been downloaded")
    remedy = f"There is no folder {repository} either"
    with weights.hub_client(remedy) as hub:
        hub.model_info(repository, timeout=weights.CONNECT_SECONDS)  # fails at once if offline
        wanted = ["*.safetensors", "config.json"]
        hub.snapshot_download(repository, allow_patterns=wanted, local_dir=folder)
    done.touch()
    return folder


def _from_folder(id_: str, folder: Path) -> Model:
    backbone = _encoder(folder) if (folder / ENCODER_SETTINGS).is_file() else _dinov2(folder)
    return operators_model(id_, backbone)


def _dinov2(folder: Path) -> Backbone:
    file = _only(folder, "*.safetensors")
    width, patch = Checkpoint(file).dinov2_sizes()
    heads = max(width // _HEAD_WIDTH, 1)
    if (config := folder / "config.json").is_file():
        try:
            heads = int(json.loads(config.read_bytes()).get("num_attention_heads", heads))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{config} cannot be read: {error}.", "invalid_model") from error
    if heads < 1 or width % heads:
        raise InputError(f"{config} gives {heads} heads for a width of {width}.", "invalid_model")
    return Tower(_fingerprint(str(heads), file), file, width, heads, patch)


def _encoder(folder: Path) -> Backbone:
    path, file = folder / ENCODER_SETTINGS, _only(folder, "*.onnx")
    try:
        given = EncoderSettings.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path} cannot be used. {faults}.", "invalid_model") from error
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}.", "invalid_model") from error
    # A large graph keeps its weights in files beside it, named after it.
    files = sorted(each for each in folder.iterdir() if each.name.startswith(file.name))
    name = _fingerprint(given.model_dump_json(), *files)
    return _measured(OnnxEncoder(name, file, 0, **dict(given)))


@cache
def _measured(encoder: OnnxEncoder) -> OnnxEncoder:
    return replace(encoder, width=OnnxEmbedder(encoder).width)


def _only(folder: Path, pattern: str) -> Path:
    found = sorted(folder.glob(pattern))
    if len(found) != 1:
        raise InputError(
            f"{folder} holds {len(found)} files named {pattern}. A model's folder holds one DINOv2 "
            f"checkpoint as .safetensors, or one .onnx file with an {ENCODER_SETTINGS}.",
            "invalid_model",
        )
    return found[0]


def _fingerprint(settings: str, *files: Path) -> str:
    digests = [_digest(file, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(" ".join([settings, *digests]).encode()).hexdigest()[:12]


@cache
def _digest(file: Path, _changed: int) -> str:
    return weights.sha256_of(file)
