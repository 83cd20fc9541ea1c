"""The baseline: what a user would write with Pillow, transformers and scikit-learn.

    python plain_script.py LEAVES SPECIES DINOV2 PIXELS [SIGLIP]

It needs torch, torchvision and transformers, so `identification_speed` runs it apart.
It reads a photo's path from each line of standard input, and answers with each stage's CPU seconds.
"""

import json
import sys
import time

import numpy as np
import torch
from PIL import Image, ImageOps
from sklearn.neighbors import KNeighborsClassifier
from transformers import AutoImageProcessor, AutoModel, SiglipVisionModel


def main(leaves, species, dinov2, pixels, siglip=None):
    torch.set_num_threads(1)
    sizes = {"size": {"shortest_edge": int(pixels) * 8 // 7}, "crop_size": int(pixels)}
    processors = [AutoImageProcessor.from_pretrained(dinov2, **sizes)]
    models = [AutoModel.from_pretrained(dinov2).eval()]
    if siglip:
        processors.append(AutoImageProcessor.from_pretrained(siglip))
        models.append(SiglipVisionModel.from_pretrained(siglip).eval())
    # The time of a search does not depend on the library's values, or on the names'.
    leaves, species, random = int(leaves), int(species), np.random.default_rng(0)
    library = random.normal(size=(leaves, models[0].config.hidden_size)).astype(np.float32)
    names = random.normal(size=(species, models[-1].config.hidden_size)).astype(np.float32)
    classifier = KNeighborsClassifier(5).fit(library, np.arange(leaves) % species)
    for line in sys.stdin:
        marks = [time.process_time()]
        image = ImageOps.exif_transpose(Image.open(line.strip())).convert("RGB")
        marks.append(time.process_time())
        inputs = [processor(images=image, return_tensors="pt") for processor in processors]
        marks.append(time.process_time())
        with torch.inference_mode():
            pairs = zip(models, inputs, strict=True)
            seen, *for_names = (model(**each).pooler_output.numpy() for model, each in pairs)
        marks.append(time.process_time())
        np.argsort(-classifier.predict_proba(seen)[0] - sum(names @ each[0] for each in for_names))
        marks.append(time.process_time())
        stages = zip(("decode", "resize", "embed", "rank"), np.diff(marks), strict=True)
        print(json.dumps(dict(stages, all=marks[-1] - marks[0])), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
