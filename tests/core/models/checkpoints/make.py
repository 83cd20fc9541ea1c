"""Makes tiny random DINOv2 checkpoints with transformers and timm, and records their tokens.

It needs torch, transformers and timm, which the tests do not: python make.py
"""

import json
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from safetensors.torch import save_file

FOLDER = Path(__file__).parent
PATCH, TRAINED_SIDE, GRID = 4, 6, (3, 5)


def from_transformers(kind, **options):
    config = getattr(transformers, f"{kind}Config")(
        hidden_size=16,
        num_attention_heads=2,
        num_hidden_layers=3,
        mlp_ratio=2,
        patch_size=PATCH,
        image_size=PATCH * TRAINED_SIDE,
        **options,
    )
    model = getattr(transformers, f"{kind}Model")(config)
    return model, lambda pixels: model(pixels).last_hidden_state


def from_timm(name):
    model = timm.create_model(
        name,
        embed_dim=16,
        num_heads=1,
        depth=3,
        mlp_ratio=2,
        patch_size=PATCH,
        img_size=PATCH * TRAINED_SIDE,
        dynamic_img_size=True,
        num_classes=5,
    )
    return model, model.forward_features


def main():
    torch.manual_seed(0)
    picture = np.random.default_rng(0).integers(0, 256, (*np.multiply(GRID, PATCH), 3), np.uint8)
    pixels = (picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    pixels = torch.tensor(pixels).float().permute(2, 0, 1)[None]
    recorded = {"picture": picture}
    for name, (model, run) in {
        "transformers": from_transformers("Dinov2"),
        "transformers-registers": from_transformers("Dinov2WithRegisters", num_register_tokens=4),
        "timm": from_timm("vit_small_patch14_dinov2"),
        "timm-registers": from_timm("vit_small_patch14_reg4_dinov2"),
    }.items():
        with torch.no_grad():
            for parameter in model.eval().parameters():
                parameter.normal_(0, 0.3)
            recorded[name] = run(pixels)[0].numpy()
        (FOLDER / name).mkdir(exist_ok=True)
        if name.startswith("timm"):
            save_file(model.state_dict(), FOLDER / name / "model.safetensors")
        else:
            model.save_pretrained(FOLDER / name)
            (FOLDER / name / "config.json").write_text(json.dumps({"num_attention_heads": 2}))
    np.savez_compressed(FOLDER / "tokens.npz", **recorded)


if __name__ == "__main__":
    main()
