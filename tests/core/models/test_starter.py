"""The names that ship, and their vectors."""

import numpy as np
import pytest

from leafwise.leafsets import read_checklist
from leafwise.models.catalogue import CATALOGUE, DEFAULT, SMALL
from leafwise.models.species_names import NameEncoder, name_text, starter_text
from leafwise.models.starter import CHECKLIST, shipped_vectors
from leafwise.settings import Settings


@pytest.mark.parametrize("model", [each for each in CATALOGUE if each.names], ids=lambda m: m.id)
def test_every_name_of_the_list_answers_with_no_network(model, tmp_path):
    taxa, skipped = read_checklist(CHECKLIST)
    texts = [name_text(taxon.name, taxon.common_names["en"][0]) for taxon in taxa]
    assert not skipped and len(set(texts)) == 600 and all(taxon.family for taxon in taxa)

    vectors = NameEncoder(model, Settings(cache=tmp_path), download=False).encode(texts)

    assert vectors.shape == (600, model.names.width) and len(np.unique(vectors, axis=0)) == 600
    np.testing.assert_allclose(np.linalg.norm(vectors.astype(float), axis=1), 1, atol=1e-3)


def test_a_species_borrows_its_english_name_from_the_starter_alone():
    assert starter_text(DEFAULT.names, "Quercus robur") in shipped_vectors(DEFAULT)
    assert starter_text(DEFAULT.names, "Quercus rob") == name_text("Quercus rob", None)
    assert not shipped_vectors(SMALL)
