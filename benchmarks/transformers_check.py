"""Compare the ONNX graph's tokens with those of transformers, on drawn leaves.

python -m benchmarks.transformers_check --torch-python PYTHON
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from leafwise.models.dinov2_graph import build_network, trained_positions
from leafwise.models.embedder import Embedder, load_embedder
from safetensors.numpy import load

from leafwise.drawing import SHAPES, draw_leaf
from leafwise.models import weights
from leafwise.settings import Settings

REFERENCE = """
import sys, numpy, torch, transformers
path, model, revision = sys.argv[1:]
processor = transformers.BitImageProcessor.from_pretrained(model, revision=revision)
pictures = list(numpy.load(path))
inputs = processor(pictures, do_resize=False, do_center_crop=False, return_tensors="pt")
with torch.inference_mode():
    output = transformers.AutoModel.from_pretrained(model, revision=revision)(**inputs)
numpy.save(path, output.last_hidden_state.numpy())
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--torch-python", required=True, help="an interpreter that has torch")
    python = parser.parse_args().torch_python
    pictures = np.array([cv2.resize(draw_leaf(shape)[0], (252, 252)) for shape in SHAPES])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pictures.npy"
        np.save(path, pictures)
        command = [python, "-c", REFERENCE, path, weights.REPOSITORY, weights.REVISION]
        subprocess.run(command, check=True)
        expected = np.load(path)

    shipped = load_embedder(Settings())
    tensors = load(weights.read_weights(Settings(), download=True))
    exact = Embedder(build_network(tensors, [12], quantised=False), trained_positions(tensors))
    for name, embedder in (("float32", exact), ("int8", shipped)):
        found = np.array([embedder.tokens(p, np.ones((18, 18), bool), [12])[0] for p in pictures])
        lengths = np.linalg.norm(found, axis=2) * np.linalg.norm(expected, axis=2)
        cosines = (found * expected).sum(axis=2) / lengths
        print(
            f"{name}: largest difference {np.abs(found - expected).max():.2g}; mean cosine "
            f"{cosines[:, 0].mean():.4f} (class token), {cosines[:, 1:].mean():.4f} (patches)"
        )


if __name__ == "__main__":
    main()
