"""Compute again the vectors that ship with the starter's names.

python -m benchmarks.starter_vectors standard large
"""

import sys

import numpy as np

from leafwise.leafsets import read_checklist
from leafwise.models.lookup import find_model
from leafwise.models.networks.loading import load_text_tower
from leafwise.models.species_names import name_text, species_vector
from leafwise.models.starter import CHECKLIST, vectors_file
from leafwise.settings import Settings

# A photo shows no plant if one of THINGS fits it better than all of PLANTS and every species.
PLANTS = (
    "a photo of a plant.",
    "a photo of a tree.",
    "a photo of a shrub.",
    "a photo of a leaf.",
    "a photo of a leaf on a sheet of paper.",
    "a photo of a leaf in a hand.",
    "a silhouette of a leaf.",
    "a drawing of a leaf.",
    "a photo of conifer needles.",
    "a photo of a pine needle on a sheet of paper.",
    "a photo of a twig with buds.",
    "a photo of flowers.",
    "a photo of the fruit or seeds of a tree.",
    "a photo of the bark of a tree.",
    "a herbarium specimen.",
)
THINGS = (
    "a photo of an animal.",
    "a photo of a dog.",
    "a photo of a cat.",
    "a photo of a person.",
    "a photo of a room.",
    "a photo of furniture.",
    "a photo of a vehicle.",
    "a photo of a building.",
    "a photo of a shop.",
    "a photo of a meal.",
    "a photo of clothes or shoes.",
    "a photo of a machine or a tool.",
    "a photo of a household object.",
    "a screenshot or a page of text.",
)


def starter_texts():
    taxa, _ = read_checklist(CHECKLIST)
    return [name_text(taxon.name, taxon.common_names["en"][0]) for taxon in taxa]


def write(network, tower):
    texts = starter_texts()
    groups = {
        "species": [species_vector(tower, text) for text in texts],
        "plants": [tower.embed(caption) for caption in PLANTS],
        "things": [tower.embed(caption) for caption in THINGS],
    }
    vectors = {
        name: (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float16)
        for name, rows in groups.items()
    }
    np.savez_compressed(vectors_file(network), texts=texts, **vectors)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        network = find_model(name, Settings()).names
        write(network, load_text_tower(network, Settings()))
