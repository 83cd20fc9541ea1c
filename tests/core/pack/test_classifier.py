"""The library's part of a pack, on made-up descriptors."""

import numpy as np
import pytest
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from leafwise.index.fitted import fit_index
from leafwise.index.references import References
from leafwise.index.scorers.metric import RANK
from leafwise.models.descriptor import EMBEDDED, KIND, Kind
from leafwise.pack.classifier import Classifier
from leafwise.pack.describing import Described
from leafwise.pack.graph_builder import FLOAT, Graph
from leafwise.pack.packing import MODEL

SPECIES = 12
LAYOUT = MODEL.layout


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def library(each, seed, kind=Kind.UNTRACED):
    """Species that overlap, so that a fair share of answers are wrong."""
    species = np.repeat(np.arange(SPECIES), each)
    centres = np.random.default_rng(0).normal(size=(SPECIES, LAYOUT.width))
    noise = np.random.default_rng(seed).normal(size=(len(species), LAYOUT.width))
    scenes = 1 + 0.2 * centres[species] + noise
    matrix = np.zeros((len(species), LAYOUT.size), np.float16)
    matrix[:, KIND], matrix[:, EMBEDDED] = kind, 1
    matrix[:, LAYOUT.scene] = scenes / np.sqrt((scenes**2).mean(axis=1, keepdims=True))
    ids = np.arange(len(species))
    return References(MODEL, matrix, ids, ids, species, ids, ids % 2, ids < 0)


def scores_of(classifier, tests):
    """And the size of the library's file."""
    graph = Graph()
    vector, no = graph.input("vector", FLOAT, [LAYOUT.size]), graph.constant(False)
    scores, _ = classifier.answer(Described(vector, no, no))
    session = graph.session(graph.model(scores=(scores, ["species"])))
    found = [session.run(None, {"vector": row})[0] for row in tests.matrix.astype(np.float32)]
    return np.array(found), len(graph.files["library.bin"])


def test_the_graph_ranks_as_the_index_does_and_favours_a_regions_own_species():
    known, tests = library(10, 1), library(5, 2)
    plain, _ = scores_of(Classifier.fit(known), tests)
    index = fit_index(known)
    served = [softmax(index.rank(photo).logits) for photo in tests.matrix]
    np.testing.assert_allclose(plain, served, atol=0.02)
    listed, _ = scores_of(Classifier.fit(known, listed=[0]), tests)
    assert listed[:, 0] / listed[:, 1] == pytest.approx(3 * plain[:, 0] / plain[:, 1], rel=1e-3)


def test_more_photos_make_a_pack_better_and_no_larger():
    tests = library(15, 2)
    few, many = (scores_of(Classifier.fit(library(n, 1), budget=30_000), tests) for n in (6, 30))
    metric = 400 * RANK + 4000
    assert many[1] < 30_000 + metric < 400 * 30 * SPECIES
    right = [np.mean(scores.argmax(axis=1) == tests.species) for scores, _ in (few, many)]
    assert right[1] > right[0] + 0.1


def test_silhouettes_are_left_out_beside_photos():
    known = library(3, 1)
    known.matrix[known.species < 4, KIND] = Kind.SILHOUETTE
    assert Classifier.fit(known).species.tolist() == list(range(4, SPECIES))
