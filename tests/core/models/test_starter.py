"""The names that ship, and their vectors."""

import numpy as np
import pytest

from leafwise.leafsets import read_checklist
from leafwise.models.catalogue import CATALOGUE, SMALL
from leafwise.models.lookup import find_model
from leafwise.models.species_names import NameEncoder, name_texts, starter_texts
from leafwise.models.starter import CHECKLIST, shipped_vectors
from leafwise.settings import Settings


@pytest.mark.parametrize("model", CATALOGUE[:2], ids=lambda m: m.id)
def test_every_name_of_the_list_answers_with_no_network(model, tmp_path):
    taxa, skipped = read_checklist(CHECKLIST)
    texts = [text for (text,) in starter_texts(model.names).values()]
    assert not skipped and len(set(texts)) == 600 and all(taxon.family for taxon in taxa)

    vectors = NameEncoder(model, Settings(cache=tmp_path), download=False).encode(texts)

    assert vectors.shape == (600, model.names.width) and len(np.unique(vectors, axis=0)) == 600
    np.testing.assert_allclose(np.linalg.norm(vectors.astype(float), axis=1), 1, atol=1e-3)


def test_a_model_without_names_has_no_vectors():
    assert not shipped_vectors(SMALL)


def test_a_classifier_is_asked_for_a_name_then_its_synonyms_then_its_species():
    network = find_model("plantclef-2024", Settings()).names
    texts = name_texts(network, "Acer platanoides 'Globosum'", "Maple", ["Acer globosum Hort."])
    assert texts == ["acer platanoides globosum", "acer globosum", "acer platanoides"]
    assert "quercus petraea" not in name_texts(network, "Quercus petraea × robur", None)
