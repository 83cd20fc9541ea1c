"""Random checkpoints laid out as BioCLIP 2 and PlantCLEF are, and what their own libraries give.

    python stand_ins.py bioclip-2|plantclef-2024 FOLDER [PHOTO...]

It needs torch, open_clip, timm and transformers, so `reference_check` runs it apart. Without
photos it makes the tiny ones of tests/core/models/checkpoints.
"""

import gzip
import json
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import open_clip
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

TEXTS = [
    "a photo of Quercus robur.",
    "a photo of Platanus × hispanica with common name London plane.",
    "a photo of Acer platanoides 'Globosum' with common name Père David's maple, no. 12.",
    "a photo of " * 40,
]
CLASSES = ["Quercus robur L.", "Ginkgo biloba L.", "Sophora japonica L.", "Acer negundo L."]
CLASSES += ["Platanus × hispanica Mill. ex Münchh.", "Leucanthemum maximum (Ramond) DC."]
TINY_MERGES = "#version\np h\nph o\nt o</w>\npho to</w>\no f</w>\nq u"


def randomised(model):
    """A new network gives all pictures much the same vector, which would hide a fault."""
    with torch.no_grad():
        for name, each in model.eval().named_parameters():
            if each.ndim > 1 and "embed" not in name.replace("patch_embed", ""):
                each.normal_(0, each[0].numel() ** -0.5)
            else:
                each.normal_(float(name.endswith(("weight", "gamma")) and each.ndim == 1), 0.1)
    return model


def bioclip(folder, photos, tiny):
    config = open_clip.get_model_config("ViT-L-14")
    tokenizer = open_clip.SimpleTokenizer()
    if tiny:
        with NamedTemporaryFile() as file:
            Path(file.name).write_bytes(gzip.compress(TINY_MERGES.encode()))
            tokenizer = open_clip.SimpleTokenizer(file.name)
        config["embed_dim"] = 12
        config["vision_cfg"] |= {"layers": 3, "width": 24, "head_width": 12, "mlp_ratio": 2}
        config["text_cfg"] |= {"layers": 3, "width": 16, "heads": 2, "mlp_ratio": 2}
        config["text_cfg"]["vocab_size"] = tokenizer.vocab_size
    model = randomised(open_clip.CLIP(**config))
    save_file(model.state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    # The repository's tokenizer.json is open_clip's vocabulary as transformers writes it.
    special = {"<start_of_text>": "<|startoftext|>", "<end_of_text>": "<|endoftext|>"}
    words = {special.get(word, word): at for word, at in tokenizer.encoder.items()}
    saved = transformers.CLIPTokenizer(words, list(tokenizer.bpe_ranks)).backend_tokenizer
    saved.save(str(folder / "tokenizer.json"), pretty=False)

    prepare = open_clip.image_transform(224, is_train=False, resize_mode="squash")
    pixels, ids = torch.stack([prepare(each) for each in photos]), tokenizer(TEXTS)
    found = {"vectors": model.encode_image(pixels), "text_vectors": model.encode_text(ids)}
    return {"texts": TEXTS, "ids": ids, **found}


def plantclef(folder, photos, tiny):
    sizes = {"embed_dim": 16, "num_heads": 2, "depth": 3, "mlp_ratio": 2, "img_size": 140}
    others = range(0 if tiny else 7806 - len(CLASSES))
    classes = CLASSES + [f"Species {number}" for number in others]
    model = timm.create_model(
        "vit_base_patch14_reg4_dinov2",
        num_classes=len(classes),
        dynamic_img_size=True,
        **(sizes if tiny else {}),
    )
    save_file(randomised(model).state_dict(), folder / "model.safetensors")
    (folder / "species_id_mapping.txt").write_text("\n".join(classes), "utf-8")

    settings = timm.data.resolve_data_config({"input_size": (3, 336, 336)}, model=model)
    prepare = timm.data.create_transform(**settings)
    tokens = model.forward_features(torch.stack([prepare(each) for each in photos]))
    vectors = model.forward_head(tokens, pre_logits=True)
    return {"vectors": vectors, "logits": model.forward_head(tokens)}


def main(name, folder, *paths):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    blotches = np.random.default_rng(0).integers(0, 256, (2, 4, 5, 3), np.uint8)
    photos = [Image.open(path).convert("RGB") for path in paths]
    photos = photos or [Image.fromarray(each).resize((40, 32)) for each in blotches]
    make = {"bioclip-2": bioclip, "plantclef-2024": plantclef}[name]
    if make is plantclef:  # timm crops to the middle square, where Leafwise keeps the frame
        photos = [each.crop((0, 0, *[min(each.size)] * 2)) for each in photos]
    Path(folder).mkdir(exist_ok=True)
    with torch.no_grad():
        found = make(Path(folder), photos, tiny=not paths)
    found |= {f"photo{at}": np.array(each) for at, each in enumerate(photos)}
    np.savez_compressed(Path(folder, "expected.npz"), **found)


if __name__ == "__main__":
    main(*sys.argv[1:])
