"""Libraries that are mixed, uneven, large or mislabelled."""

from dataclasses import replace

import numpy as np

from benchmarks.recognition.sets import (
    FIELD,
    KEW,
    LAB,
    REGIONAL,
    WILD,
    WILD_LEAVES,
    hits,
    index_of,
    photos_of,
    rates,
    sets,
    wild_folds,
)
from leafwise.index.audit import find_suspects
from leafwise.index.checks import compare_libraries
from leafwise.index.fitted import fit_index
from leafwise.models.layout import EMBEDDED


def sides():
    """Leaves on paper and plants outdoors in one library, against each part alone."""
    field, wild = photos_of(FIELD), sets().references(WILD)
    for names in ([LAB], [LAB, REGIONAL]):
        alone, both = (rates(hits(index_of(*each), field)) for each in (names, [*names, WILD]))
        print(f"field photos, {' + '.join(names)}: {alone}; with {WILD}: {both}")
    paper = sets().references(LAB, REGIONAL)
    alone = rates(*(hits(fit_index(train), test) for train, test in wild_folds()))
    both = rates(*(hits(fit_index(paper.joined(train)), test) for train, test in wild_folds()))
    print(f"{WILD}, five folds: {alone}; with lab + regional: {both}")

    shared = np.intersect1d(wild.species, paper.species)
    for title, photos, lacking, other in (
        ("field photos of species known only outdoors", field, paper, wild),
        # Those species' photos outdoors are left out, and wild-leaves is among them.
        ("wild leaves of species known only on paper", photos_of(WILD_LEAVES), wild, paper),
    ):
        found = []
        for half in (shared[::2], shared[1::2]):
            index = fit_index(other.joined(lacking.take(~np.isin(lacking.species, half))))
            found.append(hits(index, [pair for pair in photos if pair[0] in half]))
        print(f"{title}: {rates(*found)}")


def shortlist():
    """What the shortcuts for large libraries lose on wild-trees, against the exact regression."""
    model = sets().library.model
    tuned = model.tuning.outdoors
    for title, species, neighbours in (
        ("all species and photos", 10_000, 10_000),
        ("as shipped", tuned.shortlist, tuned.kernel.neighbours),
        ("a shortlist of a sixth of the species", 8, tuned.kernel.neighbours),
    ):
        outdoors = replace(
            tuned, shortlist=species, kernel=replace(tuned.kernel, neighbours=neighbours)
        )
        trial = replace(model, tuning=replace(model.tuning, outdoors=outdoors))
        found = (hits(fit_index(replace(train, model=trial)), test) for train, test in wild_folds())
        print(f"{title}: {rates(*found)}")


def audit():
    """With 5% of labels made wrong, how many of those are in the audit's first 10%; five draws."""
    for name in (FIELD, WILD):
        library, caught = sets().references(name), []
        species, labels = np.unique(library.species, return_inverse=True)
        for random in map(np.random.default_rng, range(10, 15)):
            wrong = random.permutation(len(library)) < 0.05 * len(library)
            shift = wrong * random.integers(1, len(species), len(library))
            suspects = find_suspects(
                replace(library, species=species[(labels + shift) % len(species)])
            )
            first = [each.specimen for each in suspects[: len(library) // 10]]
            caught.append(np.isin(library.specimens[wrong], first).mean())
        listed = len(find_suspects(library)) / len(library)
        print(f"{name}: {np.mean(caught):.3f}; with no label changed, {listed:.3f} are listed")


def mixed():
    """Libraries that hold some species less well than others, and answers without the model."""
    photos, references = photos_of(FIELD), sets().references(LAB, REGIONAL, KEW)
    is_kew = np.isin(references.rows, sets().rows(KEW))
    is_regional = np.isin(references.rows, sets().rows(REGIONAL))
    in_kew = np.isin(references.species, references.species[is_kew])
    index = fit_index(references.take(is_kew | ~in_kew))
    own = [pair for pair in photos if pair[0] in references.species[is_kew]]
    print(f"species held only as silhouettes, among Leafsnap's photos: {rates(hits(index, own))}")

    thirds = np.unique(sets().references(LAB, REGIONAL, KEW, FIELD).species)[::3]
    third = np.isin(references.species, thirds)
    halves = [[pair for pair in photos if (pair[0] in thirds) == own] for own in (True, False)]
    index = fit_index(references.take(~is_kew & (third | ~is_regional)))
    for label, half in zip(("with", "without"), halves, strict=True):
        alone = rates(hits(index_of(LAB), half))
        mixed = rates(hits(index, half))
        print(f"regional leaves for a third; species {label}: {mixed}, from {alone}")

    lab = sets().references(LAB)
    order = np.argsort(lab.species, kind="stable")
    turn = np.arange(len(lab)) - np.searchsorted(lab.species[order], lab.species[order])
    index = fit_index(lab.take(order[(turn < 2) | ~np.isin(lab.species[order], thirds)]))
    those, others = (rates(hits(index, half)) for half in halves)
    print(f"a third cut to 2 lab leaves; those: {those}, the others: {others}")
    index = fit_index(lab.take(order[turn == 0]))
    print(f"one lab leaf a species: {rates(hits(index, photos))}")

    def unembedded(photo):
        vector = photo.vector.copy()
        vector[EMBEDDED] = 0
        return replace(photo, vector=vector, embedded=False)

    bare = [(species, photo and unembedded(photo)) for species, photo in photos]
    for names in ([LAB], [LAB, REGIONAL]):
        print(f"outline alone, {' + '.join(names)}: {rates(hits(index_of(*names), bare))}")


def refit_checks():
    """Good additions must pass the check before a refit, and shuffled labels must not."""
    both = sets().references(LAB, REGIONAL)
    regional = np.isin(both.rows, sets().rows(REGIONAL))
    first = np.isin(np.arange(len(both)), len(both) - 1 - np.unique(both.species[::-1], True)[1])
    shuffled = both.species.copy()
    shuffled[regional] = np.random.default_rng(0).permutation(shuffled[regional])
    lab_shuffled = both.species.copy()
    lab_shuffled[~regional] = np.random.default_rng(0).permutation(lab_shuffled[~regional])
    changes = {
        "starter, adding lab": ([KEW], sets().references(KEW, LAB)),
        "lab, adding 1 regional leaf a species": ([LAB], both.take(~regional | first)),
        "lab, adding 3": ([LAB], both),
        "lab + regional, adding the starter": (
            [LAB, REGIONAL],
            sets().references(LAB, REGIONAL, KEW),
        ),
        "lab, adding regional with shuffled labels": ([LAB], replace(both, species=shuffled)),
        "regional, adding lab with shuffled labels": (
            [REGIONAL],
            replace(both, species=lab_shuffled),
        ),
    }
    for label, (old, new) in changes.items():
        comparison = compare_libraries(sets().references(*old), new)
        print(f"{label}: {'held back' if comparison.worse else 'passes'}. {comparison.reason}")
