"""Species that are known by name, on photos whose vector is that of a shipped name."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import null_space

from leafwise.index.checks import score_library
from leafwise.index.fitted import fit_index
from leafwise.index.references import Names
from leafwise.models.catalogue import DEFAULT
from leafwise.models.descriptor import HEADER, Kind
from leafwise.models.starter import shipped
from tests.support.descriptors import described, library

LAYOUT = DEFAULT.layout
VECTORS = shipped(DEFAULT.names).species
UNNAMED = null_space(VECTORS)
OWN = np.arange(0, 400, 20)


def outdoors(species, seed=0):
    rows, random = np.zeros((len(species), LAYOUT.size)), np.random.default_rng([seed, 1])
    for row, one in zip(rows, species, strict=True):
        look = np.random.default_rng(one).normal(size=LAYOUT.width)
        row[LAYOUT.scene] = look + 0.5 * random.normal(size=LAYOUT.width)
        # A photo and a name that fit each other have a cosine of about 0.2.
        noise = UNNAMED @ random.normal(size=UNNAMED.shape[1])
        row[LAYOUT.names] = 0.2 * VECTORS[one] + noise / np.linalg.norm(noise)
    rows[:, HEADER] = Kind.UNTRACED, 1, 0
    return rows.astype(np.float16)


def holding(photographed, listed=(), starter=False):
    species = np.repeat(np.asarray(photographed, int), 3)
    own = np.union1d(photographed, listed).astype(np.int64)
    named = np.arange(len(VECTORS)) if starter else own
    names = Names(named, VECTORS[named], ~np.isin(named, own))
    return replace(library(species, outdoors(species)), model=DEFAULT, names=names)


def ask(index, species):
    return index.answer([described(outdoors([species], 5)[0])], 5, genus_of={})


@pytest.mark.parametrize("photographed", [OWN[:0], OWN[:1], OWN[:10]], ids=len)
def test_a_listed_species_answers_by_name_beside_any_photos(photographed):
    answer = ask(fit_index(holding(photographed, OWN)), OWN[-1])
    best = answer.candidates[0]
    assert (best.species, best.known_by, best.similar) == (OWN[-1], "name", [])
    assert answer.verdict != "unknown_species"


def test_a_species_with_photos_shows_them():
    best = ask(fit_index(holding(OWN[:10], OWN)), OWN[1]).candidates[0]
    assert (best.species, best.known_by, sorted(best.similar)) == (OWN[1], "photos", [3, 4, 5])


def test_one_imported_species_does_not_silence_the_starter():
    index = fit_index(holding(OWN[:1], starter=True))
    assert [ask(index, one).candidates[0].species for one in OWN[:4]] == OWN[:4].tolist()


def test_the_starter_has_no_part_in_a_librarys_figures():
    assert score_library(holding(OWN, starter=True)) == score_library(holding(OWN))
