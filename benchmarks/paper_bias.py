"""Measure again what `leafwise.models.paper_bias` ships, for a new version of a model.

python -m benchmarks.paper_bias

Entries that exist are kept, since stored descriptors depend on them.
"""

import numpy as np

from leafwise.imaging import Photo
from leafwise.imaging.drawing import SHAPES, draw_leaf
from leafwise.models.backbones.loading import load_embedder
from leafwise.models.catalogue import CATALOGUE
from leafwise.models.extractor import Extractor
from leafwise.models.paper_bias import FILE
from leafwise.settings import Settings


def mean_close_up(model):
    extractor = Extractor(model, load_embedder(model.backbone, Settings()))
    pictures = [draw_leaf(shape, seed, 320)[0] for shape in SHAPES for seed in range(2)]
    looks = [extractor.look(Photo(each, None, *each.shape[1::-1])) for each in pictures]
    rows = np.array([look.description.vector[model.layout.close_up] for look in looks], np.float32)
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).mean(axis=0)


def main():
    with np.load(FILE) as stored:
        shipped = dict(stored)
    new = [model for model in CATALOGUE if model.sees_scenes and model.version not in shipped]
    np.savez(FILE, **shipped, **{model.version: mean_close_up(model) for model in new})
    print(f"Added {', '.join(model.version for model in new) or 'nothing'}.")


if __name__ == "__main__":
    main()
