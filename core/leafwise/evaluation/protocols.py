"""Ways to divide photos into training and test. A group is never divided."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leafwise.arrays import Ints
from leafwise.computing.splits import folds, lined_up, random_keys
from leafwise.errors import InputError

SEEDS = 10  # the paper averages the runs of seeds 1 to 10 (§7.2)


@dataclass(frozen=True)
class Protocol:
    kind: str  # "loo", "half", "split" or "cv"
    numbers: tuple[int, ...] = ()

    def __str__(self) -> str:
        return ":".join([self.kind, *map(str, self.numbers)])


def parse_protocol(text: str) -> Protocol:
    plain = text.strip().lower()
    if re.fullmatch(r"loo|half|split(:[0-9]{1,9}){2}|cv:[0-9]{1,9}", plain):
        kind, *numbers = plain.split(":")
        protocol = Protocol(kind, tuple(map(int, numbers)))
        if all(count >= (2 if kind == "cv" else 1) for count in protocol.numbers):
            return protocol
    raise InputError(
        f"{text!r} is not a protocol. Use loo, half, split:TRAIN:TEST (photos a species, at least "
        "1 each) or cv:K (at least 2 folds).",
        "invalid_protocol",
    )


def divide(
    protocol: Protocol, species: Ints, groups: Ints, seed: int
) -> Iterator[tuple[Ints, Ints]]:
    """The (training, test) positions of one run of a random protocol."""
    if protocol.kind == "cv":
        yield from folds(species, groups, protocol.numbers[0], seed)
        return
    counts = np.bincount(species)
    if protocol.kind == "half":
        quotas = np.stack([counts / 2, counts], axis=1)
    else:
        quotas = np.tile(protocol.numbers, (len(counts), 1))
    heads, members = lined_up(species, groups, random_keys(groups, seed))
    group_species = species[heads]
    taken = np.zeros(quotas.shape)
    sides = np.full(len(heads), -1)
    for group, size in enumerate(np.bincount(members)):
        kind = group_species[group]
        for side in (0, 1):
            # A group joins a side if that brings the side nearer to its quota.
            if not taken[kind, side] or taken[kind, side] + size / 2 <= quotas[kind, side]:
                taken[kind, side] += size
                sides[group] = side
                break
    if not (sides == 1).any():
        raise InputError(
            f"{protocol} leaves nothing to test: the largest species has {counts.max()} photos "
            f"in {np.bincount(group_species).max()} groups, and all go to training.",
            "too_few_photos",
        )
    yield np.flatnonzero(sides[members] == 0), np.flatnonzero(sides[members] == 1)
