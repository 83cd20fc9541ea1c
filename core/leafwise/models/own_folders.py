"""An operator's own model, from the files in its folder."""

import hashlib
from dataclasses import replace
from functools import cache
from math import ceil, isqrt
from pathlib import Path

from leafwise.errors import InputError
from leafwise.models import catalogue, own_settings
from leafwise.models.catalogue import SMALL, Model, Views
from leafwise.models.networks import weights
from leafwise.models.networks.checkpoints import KERNEL, Checkpoint
from leafwise.models.networks.onnx_encoder import OnnxEmbedder
from leafwise.models.networks.specs import Backbone, OnnxEncoder, TextEncoder, Tower

_ENCODER, _TRANSFORMERS, OPEN_CLIP = "encoder.json", "config.json", "open_clip_config.json"
_TOKENIZER, _TOKENIZER_CONFIG = "tokenizer.json", "tokenizer_config.json"
SETTINGS_FILES = (_ENCODER, _TRANSFORMERS, OPEN_CLIP, _TOKENIZER, _TOKENIZER_CONFIG)
_HEAD_WIDTH = 64  # in every published DINOv2; timm's checkpoints do not record it
_OF_DINOV2 = (KERNEL, "cls_token", "pos_embed", "blocks.0.ls1.gamma", "blocks.0.mlp.fc2.weight")
_OF_TOWER = ("pos_embed", "blocks.0.mlp.fc2.weight", "norm.weight")


def read_folder(id_: str, folder: Path) -> Model:
    """Its version ends in a digest of its files."""
    if (folder / _ENCODER).is_file():
        encoder = _encoder(folder)
        side = max(ceil(encoder.size / encoder.patch), SMALL.views.close_up)
        return _by_photos(id_, encoder, Views(side, side, side, fit="square"))
    if (folder / OPEN_CLIP).is_file():
        return _with_names(id_, *_open_clip(folder))
    config = own_settings.Transformers()
    if (folder / _TRANSFORMERS).is_file():
        config = own_settings.read(folder / _TRANSFORMERS, own_settings.Transformers)
    if config.model_type == "siglip":
        return _with_names(id_, *_siglip(folder, config))
    return _by_photos(id_, _dinov2(folder, config), SMALL.views)


def files_of(model: Model) -> list[Path]:
    backbone = model.backbone
    main = backbone.file if isinstance(backbone, OnnxEncoder) else backbone.weights
    assert isinstance(main, Path)
    starts = (main.name, *SETTINGS_FILES)
    return sorted(each for each in main.parent.iterdir() if each.name.startswith(starts))


def _by_photos(id_: str, backbone: Backbone, views: Views) -> Model:
    version = f"{id_}@{SMALL.version.rpartition('@')[2]}-{backbone.name}"
    return Model(id_, version, catalogue.OPERATORS, backbone, views, SMALL.scorers)


def _with_names(id_: str, image: Tower, text: TextEncoder) -> Model:
    file, tokenizer = image.weights, text.tokenizer
    assert isinstance(file, Path) and isinstance(tokenizer, Path)
    if not tokenizer.is_file():
        raise InputError(f"{file.parent} holds no {tokenizer.name}.", "invalid_model")
    settings = (image.heads, image.mean, image.std, image.activation, text.tower.heads, text.pad)
    name = _fingerprint(str(settings), file, tokenizer)
    image, text = replace(image, name=name), replace(text, tower=replace(text.tower, name=name))
    side = isqrt(Checkpoint(file, image.prefix).shape("pos_embed")[-2])
    version = f"{id_}@{SMALL.version.rpartition('@')[2]}-{name}{catalogue.WITH_NAMES}"
    return catalogue.one_network(id_, version, catalogue.OPERATORS, image, text, side)


def _tower(file: Path, prefix: str, heads: int | None, kind: str, needs: tuple[str, ...]) -> Tower:
    checkpoint = Checkpoint(file, prefix)
    if lacking := [name for name in needs if name not in checkpoint]:
        raise InputError(
            f"{file} is not a {kind} checkpoint that Leafwise can build: it has no "
            f"{prefix}{lacking[0]}. Export other networks, and DINOv2-giant, to ONNX.",
            "invalid_model",
        )
    width = checkpoint.shape("pos_embed")[-1]
    heads = heads or max(width // _HEAD_WIDTH, 1)
    if width % heads:
        message = f"The settings in {file.parent} give {heads} heads for a width of {width}."
        raise InputError(message, "invalid_model")
    patch = checkpoint.shape(KERNEL)[-1] if KERNEL in checkpoint else 0
    return Tower("", file, width, heads, patch, prefix)


def _dinov2(folder: Path, config: own_settings.Transformers) -> Tower:
    file = _only(folder, "*.safetensors")
    tower = _tower(file, "", config.num_attention_heads, "DINOv2", _OF_DINOV2)
    return replace(tower, name=_fingerprint(str(tower.heads), file))


def _siglip(folder: Path, config: own_settings.Transformers) -> tuple[Tower, TextEncoder]:
    file = _only(folder, "*.safetensors")
    seeing, reading = (c.num_attention_heads for c in (config.vision_config, config.text_config))
    return _as_siglip(
        _tower(file, "vision_model.", seeing, "SigLIP", (*_OF_TOWER, KERNEL, "head.probe")),
        _tower(file, "text_model.", reading, "SigLIP", (*_OF_TOWER, "head.weight")),
        folder,
    )


def _as_siglip(image: Tower, text: Tower, folder: Path) -> tuple[Tower, TextEncoder]:
    pad = own_settings.read(folder / _TOKENIZER_CONFIG, own_settings.Tokenizer).pad_token
    return catalogue.siglip(image, text, folder / _TOKENIZER, pad)


def _open_clip(folder: Path) -> tuple[Tower, TextEncoder]:
    given, file = (
        own_settings.read(folder / OPEN_CLIP, own_settings.OpenClip),
        _only(folder, "open_clip*.safetensors"),
    )
    config, seeing = given.model_cfg, (*_OF_TOWER, KERNEL)
    reading = (file, "text." * config.custom_text, config.text_cfg.heads, "open_clip")
    if isinstance(config.text_cfg, own_settings.SiglipText):
        text = _tower(*reading, (*_OF_TOWER, "head.weight"))
        # Its two towers have the same number of heads, which only the text's settings give.
        image = _tower(file, "visual.trunk.", text.heads, "open_clip", (*seeing, "head.probe"))
        return _as_siglip(image, text, folder)
    image = _tower(file, "visual.", 1, "open_clip", (*seeing, "projection"))
    image = replace(image, heads=image.width // config.vision_cfg.head_width)
    text = _tower(*reading, (*_OF_TOWER, "projection"))
    if config.quick_gelu:
        image, text = (replace(each, activation="QuickGelu") for each in (image, text))
    image, encoder = catalogue.clip(image, text, folder / _TOKENIZER, config.embed_dim)
    return replace(image, **dict(given.preprocess_cfg)), encoder


def _encoder(folder: Path) -> OnnxEncoder:
    given, file = (
        own_settings.read(folder / _ENCODER, own_settings.Encoder),
        _only(folder, "*.onnx"),
    )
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
            f"{folder} holds {len(found)} files named {pattern}. A model's folder holds one "
            f"checkpoint as .safetensors, or one .onnx file with an {_ENCODER}.",
            "invalid_model",
        )
    return found[0]


def _fingerprint(settings: str, *files: Path) -> str:
    digests = [_digest(file, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(" ".join([settings, *digests]).encode()).hexdigest()[:12]


@cache
def _digest(file: Path, _changed: int) -> str:
    return weights.sha256_of(file)
