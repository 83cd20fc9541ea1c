"""Libraries with wrong labels."""

from dataclasses import replace

import numpy as np

from benchmarks.recognition.sets import FIELD, LAB, REGIONAL, WILD, sets
from leafwise.index.audit import find_suspects
from leafwise.index.checks import compare_libraries


def audit():
    """With 5% of labels made wrong, how many of those are in the audit's first 10%; five draws."""
    for name in (FIELD, WILD):
        library, caught = sets().library(name), []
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


def refit_checks():
    """Good additions must pass the check before a refit, and shuffled labels must not."""
    both = sets().library(LAB, REGIONAL)
    regional = np.isin(both.rows, sets().rows(REGIONAL))
    first = np.isin(np.arange(len(both)), len(both) - 1 - np.unique(both.species[::-1], True)[1])
    shuffled = both.species.copy()
    shuffled[regional] = np.random.default_rng(0).permutation(shuffled[regional])
    lab_shuffled = both.species.copy()
    lab_shuffled[~regional] = np.random.default_rng(0).permutation(lab_shuffled[~regional])
    changes = {
        "lab, adding 1 regional leaf a species": ([LAB], both.take(~regional | first)),
        "lab, adding 3": ([LAB], both),
        "lab, adding wild-trees": ([LAB], sets().library(LAB, WILD)),
        "lab, adding regional with shuffled labels": ([LAB], replace(both, species=shuffled)),
        "regional, adding lab with shuffled labels": (
            [REGIONAL],
            replace(both, species=lab_shuffled),
        ),
    }
    for label, (old, new) in changes.items():
        comparison = compare_libraries(sets().library(*old), new)
        print(f"{label}: {'held back' if comparison.worse else 'passes'}. {comparison.reason}")
