"""A library's own weights against shipped ones, on five folds of wild-trees.

    LEAFWISE_MODEL=ID python -m benchmarks.own_weights [PHOTOS_A_SPECIES]

The model is given another id, so that it has no shipped weights, and another model's sum as its
prior. A species that is missing from the library is missing from the starter too.
"""

import sys
from dataclasses import replace
from unittest import mock

import numpy as np

from benchmarks.described_sets import describe
from leafwise.computing.splits import folds
from leafwise.index.fitted import fit_index
from leafwise.index.own_weights import with_own_weights
from leafwise.index.references import Names
from leafwise.index.weights import stored
from leafwise.models.starter import shipped_vectors

LENDERS = {"standard": "large", "dinov2-small": "dinov2-base"}  # in the place of a model's own sum


def main(most):
    described = describe("wild-trees")
    wild, names = described.references("wild-trees"), described.library.photos.species_names
    photos, model = described.library.queries(wild.rows, screened=False), wild.model
    numbers, starter = {name.lower(): at for at, name in enumerate(names)}, shipped_vectors(model)
    others = {numbers.setdefault(t.partition("\t")[0], len(numbers)): v for t, v in starter.items()}
    others = {species: vector for species, vector in others.items() if species >= len(names)}
    genus_of = {at: name.split()[0] for name, at in numbers.items()}
    lender = stored()[LENDERS.get(model.id, model.id)]
    lent = {kind: leads | lender.get(kind, {}) for kind, leads in stored()[model.id].items()}
    found = {"shipped": [], "prior": [], "own": []}

    def named(library):
        own = wild.names.take(np.isin(wild.names.species, library.species))
        species = np.array([*own.species, *others], np.int64)
        vectors = np.array([*own.vectors, *others.values()])
        return replace(library, names=Names(species, vectors, species >= len(names)))

    def ask(title, index, places):
        for at in places:
            answer, truth = index.answer([photos[at]], 5, genus_of=genus_of), wild.species[at]
            given = [each.species for each in answer.candidates]
            held, sure = truth in index.references.species, answer.verdict == "confident"
            wrong_genus = answer.genus not in (None, genus_of[truth])
            found[title].append((held, given[0] == truth, truth in given, sure, wrong_genus))

    for train, test in folds(wild.species, wild.groups, 5, 1):
        turns = np.tril(wild.species[train] == wild.species[train, None], -1).sum(axis=1)
        library = wild.take(train[turns < most])
        for gone in ([], *(np.unique(wild.species)[third::3] for third in range(3))):
            index = fit_index(named(library.take(~np.isin(library.species, gone))))
            asked = test[np.isin(wild.species[test], gone)] if len(gone) else test
            ask("shipped", index, asked)
            unknown = replace(index.references, model=replace(model, id="unknown"))
            with mock.patch.dict(stored(), {model.id: lent}):
                ask("prior", index := replace(index, references=unknown), asked)
                ask("own", with_own_weights(index, genus_of), asked)
    for title, rows in found.items():
        held, right, in_five, sure, wrong_genus = np.array(rows).T
        print(
            f"{title}: {right[held].mean():.1%} / {in_five[held].mean():.1%}; confident "
            f"{sure[held].mean():.1%}, {(sure & right).sum()} of {sure[held].sum()} right. "
            f"Missing: confident {sure[~held].mean():.1%}, "
            f"wrong genus {wrong_genus[~held].mean():.1%}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else sys.maxsize)
