"""Makes tiny random checkpoints with transformers and timm, and records what they give.

It needs torch, transformers and timm, which the tests do not: python make.py
"""

import json
from pathlib import Path

import numpy as np
import timm
import tokenizers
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


def make_siglip():
    torch.manual_seed(0)
    sizes = dict(hidden_size=16, num_attention_heads=2, num_hidden_layers=3, intermediate_size=32)  # noqa: C408
    words = ["<pad>", "<eos>", "<unk>", "a", "photo", "of", "quercus"]
    config = transformers.SiglipConfig(
        text_config=sizes | {"vocab_size": len(words), "max_position_embeddings": 8},
        vision_config=sizes | {"image_size": 3 * PATCH, "patch_size": PATCH},
    )
    model = transformers.SiglipModel(config).eval()
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>")
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="$A <eos>", special_tokens=[("<eos>", 1)]
    )
    tokenizer.enable_padding(length=8, pad_token="<pad>")
    picture = np.random.default_rng(0).integers(0, 256, (3 * PATCH, 3 * PATCH, 3), np.uint8)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(0, 0.3)
        found = model(
            input_ids=torch.tensor([[3, 4, 5, 6, 1, 0, 0, 0], [3, 4, 5, 3, 4, 5, 3, 1]]),
            pixel_values=torch.tensor(picture / 127.5 - 1).float().permute(2, 0, 1)[None],
        )
    (folder := FOLDER / "siglip").mkdir(exist_ok=True)
    save_file(model.state_dict(), folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (image,), (text, long_text) = found.image_embeds.numpy(), found.text_embeds.numpy()
    np.savez(folder / "vectors.npz", picture=picture, image=image, text=text, long_text=long_text)


def main():
    make_siglip()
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
