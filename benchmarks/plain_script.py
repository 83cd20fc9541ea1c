"""The baseline: what a user would write with Pillow, transformers and scikit-learn.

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
from transformers import AutoModel, BitImageProcessor


def main(name, leaves, species):
    torch.set_num_threads(1)
    processor = BitImageProcessor.from_pretrained(name)
    model = AutoModel.from_pretrained(name).eval()
    # The time of a nearest-neighbour search does not depend on the library's values.
    library = (
        np.random.default_rng(0).normal(size=(leaves, model.config.hidden_size)).astype(np.float32)
    )
    classifier = KNeighborsClassifier(5).fit(library, np.arange(leaves) % species)
    for line in sys.stdin:
        marks = [time.process_time()]
        image = ImageOps.exif_transpose(Image.open(line.strip())).convert("RGB")
        marks.append(time.process_time())
        inputs = processor(images=image, return_tensors="pt")
        marks.append(time.process_time())
        with torch.inference_mode():
            embedding = model(**inputs).pooler_output.numpy()
        marks.append(time.process_time())
        np.argsort(-classifier.predict_proba(embedding)[0])
        marks.append(time.process_time())
        stages = zip(("decode", "resize", "embed", "rank"), np.diff(marks), strict=True)
        print(json.dumps(dict(stages)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
