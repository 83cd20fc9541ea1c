import numpy as np
import pytest

from leafwise.errors import InputError
from leafwise.evaluation.protocols import divide, parse_protocol

SPECIES = np.repeat([0, 1, 2, 3], [20, 9, 4, 1])


def splits(protocol, seed=1, species=SPECIES, groups=None):
    groups = np.arange(len(species)) if groups is None else groups
    return list(divide(parse_protocol(protocol), species, groups, seed))


def counts(rows):
    return np.bincount(SPECIES[rows], minlength=4).tolist()


@pytest.mark.parametrize(
    ("protocol", "trained", "tested"),
    [("split:4:10", [4, 4, 4, 1], [10, 5, 0, 0]), ("half", [10, 5, 2, 1], [10, 4, 2, 0])],
)
def test_each_species_gives_its_share(protocol, trained, tested):
    [(train, test)] = splits(protocol)
    assert (counts(train), counts(test)) == (trained, tested)


def test_folds_test_every_photo_once_and_spread_each_species():
    folds = splits("cv:4")
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(SPECIES)))
    assert all(len(train) + len(test) == len(SPECIES) for train, test in folds)
    assert np.ptp([counts(test) for _, test in folds], axis=0).tolist() == [0, 1, 0, 1]


def test_a_seed_fixes_the_split():
    first, again, other = (splits("half", seed)[0][0].tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("protocol", ["half", "split:5:5", "cv:3"])
def test_no_group_is_divided_even_if_it_spans_species(protocol):
    for seed in range(1, 11):
        groups = np.random.default_rng(seed).integers(0, 12, len(SPECIES))
        for train, test in splits(protocol, seed, groups=groups):
            assert len(train) and len(test)
            assert not set(groups[train]) & set(groups[test])


def test_halves_test_a_species_of_two_unequal_plants():
    for seed in range(1, 11):
        [(train, test)] = splits("half", seed, np.zeros(9, int), np.repeat([0, 1], [1, 8]))
        assert {len(train), len(test)} == {1, 8}


@pytest.mark.parametrize("text", ["", "split:25", "split:0:5", "split:a:b", "cv:1", "cv", "cv:-2"])
def test_a_wrong_protocol_is_told_the_right_ones(text):
    with pytest.raises(InputError, match="split:TRAIN:TEST"):
        parse_protocol(text)


@pytest.mark.parametrize(("protocol", "words"), [("split:25:50", "has 20"), ("cv:99", "are 34")])
def test_too_few_photos_are_counted_in_the_error(protocol, words):
    with pytest.raises(InputError, match=words):
        splits(protocol)
