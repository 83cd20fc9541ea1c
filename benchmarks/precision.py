"""What int8 costs in accuracy: a model beside its float32 twin, on five folds of wild-trees.

LEAFWISE_MODEL=standard python -m benchmarks.precision
"""

from dataclasses import replace

import numpy as np

from benchmarks.described_sets import describe
from leafwise.computing.splits import folds
from leafwise.index.fitted import fit_index
from leafwise.models.lookup import find_model
from leafwise.settings import Settings


def in_float32(model):
    def exact(tower):
        return replace(tower, name=f"{tower.name}-float32", precision="float32")

    names = model.names and replace(model.names, image=exact(model.names.image))
    return replace(model, backbone=exact(model.backbone), names=names)


def outcomes(model):
    """For each photo, whether the first species is right and whether the verdict is confident."""
    photos, found = describe("wild-trees", model=model), []
    library, genus_of = photos.references("wild-trees"), photos.library.photos.genus_names
    for train, test in folds(library.species, library.groups, 5, 1):
        index = fit_index(library.take(train))
        queries = photos.library.queries(library.rows[test], screened=False)
        for photo, truth in zip(queries, library.species[test], strict=True):
            answer = index.answer([photo], 1, genus_of=dict(enumerate(genus_of)))
            found.append((answer.candidates[0].species == truth, answer.verdict == "confident"))
    return np.array(found).T


def main():
    model = find_model(Settings().model, Settings())
    results = {"int8": outcomes(model), "float32": outcomes(in_float32(model))}
    for title, (right, sure) in results.items():
        print(
            f"{model.id} in {title}: top-1 {right.mean():.1%}; confident on {sure.mean():.1%}, "
            f"{right[sure].mean():.1%} right"
        )
    gains = 100 * np.subtract(*(right.astype(float) for right, _ in results.values()))
    print(f"int8 less float32: {gains.mean():+.1f} ± {gains.std() / len(gains) ** 0.5:.1f} points")


if __name__ == "__main__":
    main()
