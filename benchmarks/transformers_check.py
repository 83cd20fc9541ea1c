"""Compare the ONNX graph's tokens with those of transformers, on drawn leaves.

python -m benchmarks.transformers_check --torch-python PYTHON [--model ID]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise.models.backbones.checkpoints import read_checkpoint
from leafwise.models.backbones.dinov2 import Dinov2Embedder, build
from leafwise.models.backbones.loading import load_embedder
from leafwise.models.backbones.weights import checked_weights
from leafwise.models.lookup import find_model
from leafwise.settings import Settings

REFERENCE = """
import sys, numpy, torch, transformers
path, model = sys.argv[1:]
processor = transformers.BitImageProcessor.from_pretrained(model)
pictures = list(numpy.load(path))
inputs = processor(pictures, do_resize=False, do_center_crop=False, return_tensors="pt")
with torch.inference_mode():
    output = transformers.AutoModel.from_pretrained(model)(**inputs)
numpy.save(path, output.last_hidden_state.numpy())
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--torch-python", required=True, help="an interpreter that has torch")
    parser.add_argument("--model", default="dinov2-small", help="an id, or OWNER/NAME on the hub")
    options, settings = parser.parse_args(), Settings()
    backbone = find_model(options.model, settings).backbone
    repository = getattr(backbone.weights, "repository", options.model)
    pictures = np.array([cv2.resize(draw_leaf(shape)[0], (252, 252)) for shape in SHAPES])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pictures.npy"
        np.save(path, pictures)
        command = [options.torch_python, "-c", REFERENCE, path, repository]
        subprocess.run(command, check=True)
        expected = np.load(path)

    expected = np.concatenate([expected[:, :1], expected[:, -18 * 18 :]], axis=1)  # no registers
    checkpoint = read_checkpoint(checked_weights(backbone.weights, settings, download=True))
    exact = Dinov2Embedder(build(checkpoint, backbone.heads, None))
    for name, embedder in (("float32", exact), ("int8", load_embedder(backbone, settings))):
        tokens = [embedder.embed(picture, np.ones((18, 18), bool)) for picture in pictures]
        found = np.array([np.vstack([each.picture, each.last]) for each in tokens])
        lengths = np.linalg.norm(found, axis=2) * np.linalg.norm(expected, axis=2)
        cosines = (found * expected).sum(axis=2) / lengths
        print(
            f"{name}: largest difference {np.abs(found - expected).max():.2g}; mean cosine "
            f"{cosines[:, 0].mean():.4f} (class token), {cosines[:, 1:].mean():.4f} (patches)"
        )


if __name__ == "__main__":
    main()
