"""The JSON files beside an operator's own weights, as far as Leafwise can build what they say."""

import json
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from leafwise.errors import InputError
from leafwise.models.catalogue import CLIP_MEAN, CLIP_STD
from leafwise.models.networks.specs import Colours

Config = TypeVar("Config", bound=BaseModel)


class _Strict(BaseModel):
    """A setting that is not known may change the network, so it is refused."""

    model_config = ConfigDict(extra="forbid")


class Encoder(_Strict):
    """Pixels run from 0 to 1 before `mean` and `std`."""

    size: int = Field(ge=14, le=1024)
    mean: Colours
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    axes: Literal["NCHW", "NHWC"] = "NCHW"
    output: str | None = None


class _Heads(BaseModel):
    num_attention_heads: PositiveInt | None = None


class Transformers(_Heads):
    model_type: str = ""
    vision_config: _Heads = _Heads()
    text_config: _Heads = _Heads()


class Tokenizer(BaseModel):
    pad_token: str


class _OpenClipTower(_Strict):
    """A setting that nothing reads is told by the tensors too, or matters only in training."""

    layers: int = 0
    width: int = 0
    mlp_ratio: float = 0


class _OpenClipImage(_OpenClipTower):
    head_width: PositiveInt = 64
    image_size: int = 0
    patch_size: int = 0
    patch_dropout: float = 0
    timm_model_name: str | None = Field(None, pattern=r"^vit_(base|large|so400m)_patch\d+_siglip_")
    timm_model_pretrained: bool = False
    timm_pool: Literal["map"] = "map"
    timm_proj: Literal["none"] = "none"


class _OpenClipText(_OpenClipTower):
    heads: PositiveInt = 8
    context_length: int = 0
    vocab_size: int = 0


class SiglipText(_OpenClipText):
    no_causal_mask: Literal[True]
    pool_type: Literal["last"]
    proj_bias: Literal[True]
    hf_tokenizer_name: str = ""
    tokenizer_kwargs: Any = None
    norm_kwargs: Any = None
    act_kwargs: Any = None


class _OpenClipModel(_Strict):
    embed_dim: PositiveInt
    vision_cfg: _OpenClipImage
    text_cfg: _OpenClipText | SiglipText
    quick_gelu: bool = False
    custom_text: bool = False
    init_logit_bias: float | None = None


class _Preprocessing(BaseModel):
    mean: Colours = CLIP_MEAN
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = CLIP_STD


class OpenClip(BaseModel):
    model_cfg: _OpenClipModel
    preprocess_cfg: _Preprocessing = _Preprocessing()


def read(path: Path, shape: type[Config]) -> Config:
    try:
        return shape.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path} cannot be used. {faults}.", "invalid_model") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}.", "invalid_model") from error
